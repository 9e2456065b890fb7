// An unbalanced table, in which factors come and go, is fitted as a series of balanced runs.
import { InputError, type Job } from '@factorlab/core';
import { outcomesOn, type Outcome } from '../metrics/estimator-result.js';
import { TABLE_PRECISION, selectColumns, type FactorReturns } from '../panel/factor-table.js';
import type { Span } from '../panel/scored-span.js';
import { yieldProgress } from '../progress.js';
import { scatter } from '../vectors.js';
import { RollingSdf, type Estimators, type WindowFit } from './rolling.js';

/** Runs of consecutive windows in which the same factors are complete. `ends` are the positions of their last dates. */
function balancedRuns({ dates, assets, returns }: FactorReturns, window: number, { first, last }: Span) {
  const runs: { factors: number[]; ends: number[] }[] = [];
  const unbroken = new Int32Array(assets.length);
  for (let t = first - window; t <= last; t++) {
    returns[t].forEach((value, j) => (unbroken[j] = Number.isNaN(value) ? 0 : unbroken[j] + 1));
    if (t < first - 1) continue;
    const factors = [...assets.keys()].filter((j) => unbroken[j] >= window);
    if (factors.length === 0) {
      throw new InputError(
        `No factor has all ${window} returns up to ${dates[t]}. Fill in those missing, lower \`window\`, or avoid that date with \`from\` or \`to\`.`,
      );
    }
    const current = runs.at(-1);
    if (current?.factors.join() === factors.join()) current.ends.push(t);
    else runs.push({ factors, ends: [t] });
  }
  return runs;
}

/** Gives sparse loadings the table's own column numbers, so that supports can be compared across runs. */
function renumber(outcome: Outcome, factors: number[]): Outcome {
  if (!('sparse' in outcome)) return outcome;
  return {
    ...outcome,
    sparse: { ...outcome.sparse, indices: outcome.sparse.indices.map((p) => factors[p]) },
  };
}

/** Each estimator's loadings on each date from the one before `first` to `last`, and all but the last one's outcomes. */
export async function fitUnbalanced(table: FactorReturns, span: Span, settings: Estimators, job: Job) {
  const { dates, assets, returns } = table;
  const { first, last } = span;
  const loadings: Float64Array[][] = [];
  const outcomes: Outcome[][] = [];
  let missingReturns = 0;
  for (const { factors, ends } of balancedRuns(table, settings.window, span)) {
    const rolling = new RollingSdf([factors.length], settings, TABLE_PRECISION);
    const rows = (start: number, end: number) => selectColumns(returns.slice(start, end + 1), factors);
    for (const row of rows(ends[0] - settings.window + 1, ends[0])) rolling.history.add(row);
    const scored: WindowFit[][] = [];
    for (const t of ends) {
      await yieldProgress(job, { stage: dates[t], done: t - first + 1, total: last - first + 2 });
      const fits = rolling.fit(0, dates[t]);
      loadings.push(fits.map((fit) => scatter(factors, rolling.loadings(fit), assets.length)));
      if (t === last) break;
      scored.push(fits);
      rolling.history.add(rows(t + 1, t + 1)[0]);
      missingReturns += factors.filter((j) => Number.isNaN(returns[t + 1][j])).length;
    }
    const outcomeOf = outcomesOn(rolling, rows(first, last));
    for (const fits of scored) outcomes.push(fits.map((fit) => renumber(outcomeOf(fit), factors)));
  }
  return { loadings, outcomes, missingReturns };
}

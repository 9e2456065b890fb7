// Rolling through a table in which factors come and go.
import { InputError, type Job } from '@factorlab/core';
import type { Span } from '../panel/scored-span.js';
import { meanGaps } from '../metrics/mean-gap.js';
import { averageOf } from './factor-history.js';
import { yieldProgress } from '../progress.js';
import { FILE_PRECISION, type FactorReturns } from '../metrics/references.js';
import { RollingSdf, type Estimators, type WindowFit } from './rolling.js';
import type { Outcome } from '../metrics/estimator-result.js';

/** A run of windows that have the same factors without a gap. */
interface BalancedRun {
  factors: number[];
  /** The positions of the dates on which its windows end. */
  ends: number[];
}

export function balancedRuns(
  { dates, assets, returns }: FactorReturns,
  window: number,
  first: number,
  last: number,
) {
  const runs: BalancedRun[] = [];
  const unbroken = new Int32Array(assets.length);
  for (let t = first - window + 1; t <= last; t++) {
    returns[t].forEach((value, j) => (unbroken[j] = Number.isNaN(value) ? 0 : unbroken[j] + 1));
    if (t < first) continue;
    const factors = [...assets.keys()].filter((j) => unbroken[j] >= window);
    if (factors.length === 0) {
      throw new InputError(
        `No factor has all ${window} returns up to ${dates[t]}. Fill in the gaps, lower \`window\`, or avoid that date with \`from\` or \`to\`.`,
      );
    }
    const current = runs.at(-1);
    if (current?.factors.join() === factors.join()) current.ends.push(t);
    else runs.push({ factors, ends: [t] });
  }
  return runs;
}

/** The given factors' returns, with 0 for a gap. */
export const pick = (row: Float64Array, factors: number[]) => Float64Array.from(factors, (j) => row[j] || 0);

/** A sparse fit with the table's own column numbers, so that supports can be compared across stretches. */
function renumbered(fit: WindowFit, factors: number[]): WindowFit {
  if (!('sparse' in fit.rule)) return fit;
  const { indices, values } = fit.rule.sparse;
  return { ...fit, rule: { sparse: { indices: indices.map((p) => factors[p]), values } } };
}

/** For each window of a stretch, every estimator's loadings and, unless it is the last of all, their outcomes. */
export async function fitBalancedRun(
  { dates, assets, returns }: FactorReturns,
  { factors, ends }: BalancedRun,
  { first, last }: Span,
  settings: Estimators & Job,
): Promise<{ outcomes: Outcome[]; loadings: Float64Array[]; missing: number }[]> {
  const rolling = new RollingSdf([factors.length], settings, FILE_PRECISION);
  for (let t = ends[0] - settings.window + 1; t <= ends[0]; t++)
    rolling.history.add(pick(returns[t], factors));
  const fits: WindowFit[][] = [];
  for (const t of ends) {
    await yieldProgress(settings, { stage: dates[t], done: t - first + 1, total: last - first + 2 });
    fits.push(rolling.fit(0, dates[t]));
    if (t < last) rolling.history.add(pick(returns[t + 1], factors));
  }

  const scored = returns.slice(first, last + 1).map((row) => pick(row, factors));
  const meanGapOf = meanGaps(rolling.history, averageOf(scored));
  const outcome = (fit: WindowFit) => ({
    fit: renumbered(fit, factors),
    payoff: rolling.payoff(fit),
    meanGap: meanGapOf(fit),
  });
  const spread = (fit: WindowFit) => {
    const loadings = new Float64Array(assets.length);
    rolling.loadings(fit).forEach((value, p) => (loadings[factors[p]] = value));
    return loadings;
  };
  return ends.map((t, k) => ({
    outcomes: t < last ? fits[k].map(outcome) : [],
    loadings: fits[k].map(spread),
    missing: t < last ? factors.filter((j) => Number.isNaN(returns[t + 1][j])).length : 0,
  }));
}

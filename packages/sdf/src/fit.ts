// SDFs from a table of factor returns.
import { inferFrequency, InputError, parseSettings, type Frequency, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { scoredSpan } from './dates.js';
import { pricingErrorOn } from './distance.js';
import { meanGaps } from './gap.js';
import { averageOf } from './history.js';
import { compare, measure, type Comparison, type Measures } from './measures.js';
import { checkIn } from './progress.js';
import {
  FILE_PRECISION,
  judgesOn,
  type FactorReturns,
  type NamedAlpha,
  type References,
} from './references.js';
import { RollingSdf, type Fit } from './rolling.js';
import { fitSettings } from './settings.js';
import { trackOf, type Outcome, type Track } from './track.js';

export interface FittedSdf extends Measures, Omit<Track, 'estimator'> {
  name: string;
  alpha?: NamedAlpha;
  /** One for each date in `formed`, with an entry for every factor. */
  loadings: Float64Array[];
}

export interface SdfFit {
  /** The dates scored. */
  dates: string[];
  /** The dates on which loadings were formed: the one before the first score, up to the last. */
  formed: string[];
  frequency: Frequency;
  /** Basis pursuit, ridgeless, then the others. */
  strategies: FittedSdf[];
  comparison: Comparison;
  /** How often a factor in a window had no next return, and so earned 0. */
  missingReturns: number;
}

/** A run of windows that have the same factors without a gap. */
interface Stretch {
  factors: number[];
  /** The positions of the dates on which its windows end. */
  ends: number[];
}

function stretchesOf({ dates, assets, returns }: FactorReturns, window: number, first: number, last: number) {
  const stretches: Stretch[] = [];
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
    const current = stretches.at(-1);
    if (current?.factors.join() === factors.join()) current.ends.push(t);
    else stretches.push({ factors, ends: [t] });
  }
  return stretches;
}

function checkTable({ dates, assets, returns }: FactorReturns): void {
  if (returns.length !== dates.length) {
    throw new InputError(`There are ${dates.length} dates, but ${returns.length} rows of factor returns.`);
  }
  const t = returns.findIndex(
    (row) => row.length !== assets.length || row.some((x) => Math.abs(x) === Infinity),
  );
  if (t >= 0)
    throw new InputError(
      `${dates[t]} must have a finite return, or NaN, for each of ${assets.length} factors.`,
    );
}

/** Fits SDFs on a rolling window. A factor takes part in the windows in which it has no gap. */
export async function fitSdf(
  table: FactorReturns,
  options: z.input<typeof fitSettings> & References & Job = {},
): Promise<SdfFit> {
  const settings = parseSettings(fitSettings, options);
  checkTable(table);
  const { window } = settings;
  const hasReturns = table.returns.map((row) => !row.every(Number.isNaN));
  const { first, last } = scoredSpan(
    table.dates,
    [hasReturns.indexOf(true), hasReturns.lastIndexOf(true)],
    settings,
    2,
  );
  const dates = table.dates.slice(first, last + 1);
  const judges = judgesOn(dates, options);
  const scored = table.returns.slice(first, last + 1);
  const rowOf = (t: number, factors: number[]) => Float64Array.from(factors, (j) => table.returns[t][j] || 0);

  const windows: { outcomes: Outcome[]; loadings: Float64Array[] }[] = [];
  let missingReturns = 0;
  for (const { factors, ends } of stretchesOf(table, window, first - 1, last)) {
    const rolling = new RollingSdf([factors.length], settings, FILE_PRECISION);
    for (let t = ends[0] - window + 1; t <= ends[0]; t++) rolling.history.add(rowOf(t, factors));
    const fits: Fit[][] = [];
    for (const t of ends) {
      await checkIn(options, { stage: table.dates[t], done: t - first + 1, total: dates.length + 1 });
      fits.push(rolling.fit(0, table.dates[t]));
      if (t === last) break;
      rolling.history.add(rowOf(t + 1, factors));
      missingReturns += factors.filter((j) => Number.isNaN(table.returns[t + 1][j])).length;
    }

    const meanGapOf = meanGaps(rolling.history, averageOf(dates.map((_, k) => rowOf(first + k, factors))));
    const outcome = (fit: Fit) => ({
      fit: renumbered(fit, factors),
      payoff: rolling.payoff(fit),
      meanGap: meanGapOf(fit),
    });
    const spread = (fit: Fit) => {
      const loadings = new Float64Array(table.assets.length);
      rolling.loadings(fit).forEach((value, p) => (loadings[factors[p]] = value));
      return loadings;
    };
    ends.forEach((t, k) =>
      windows.push({ outcomes: t < last ? fits[k].map(outcome) : [], loadings: fits[k].map(spread) }),
    );
  }

  const complete = [...table.assets.keys()].filter((j) => scored.every((row) => !Number.isNaN(row[j])));
  const ownAssets = dates.map((_, k) => rowOf(first + k, complete));
  const pricingError =
    judges.pricingError ??
    (complete.length > 0
      ? pricingErrorOn(ownAssets, complete.length, FILE_PRECISION).pricingError
      : undefined);
  const frequency = inferFrequency(table.dates);
  const scoring = { ...settings, ...frequency };
  const strategies = windows[0].outcomes.map((_, k): FittedSdf => {
    const outcomes = windows.slice(0, dates.length).map(({ outcomes }) => outcomes[k]);
    const { estimator: name, ...track } = trackOf(outcomes, pricingError, settings.supportThreshold);
    return {
      name,
      ...measure(track.returns, scoring),
      ...track,
      alpha: judges.alpha?.(track.returns),
      loadings: windows.map(({ loadings }) => loadings[k]),
    };
  });
  const comparison = compare(strategies[0].returns, strategies[1].returns, scoring);
  return {
    dates,
    formed: table.dates.slice(first - 1, last + 1),
    frequency,
    strategies,
    comparison,
    missingReturns,
  };
}

/** A sparse fit with the table's own column numbers, so that supports can be compared across stretches. */
function renumbered(fit: Fit, factors: number[]): Fit {
  if (!('sparse' in fit.rule)) return fit;
  const { indices, values } = fit.rule.sparse;
  return { ...fit, rule: { sparse: { indices: indices.map((p) => factors[p]), values } } };
}

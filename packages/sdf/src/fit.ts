// SDFs from a table of factor returns.
import { frequencyOf, InputError, parseOptions, sum, type Frequency, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { scoredSpan } from './panel/scored-span.js';
import { pricingErrorOn } from './metrics/hansen-jagannathan.js';
import { compare, measure, type Comparison, type Measures } from './metrics/measures.js';
import {
  FILE_PRECISION,
  makeEvaluators,
  type FactorReturns,
  type NamedAlpha,
  type References,
} from './metrics/references.js';
import { fitSettings } from './settings.js';
import { pick, fitBalancedRun, balancedRuns } from './estimation/unbalanced.js';
import { summarise, type EstimatorResult } from './metrics/estimator-result.js';

export interface FittedSdf extends Measures, Omit<EstimatorResult, 'estimator'> {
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

/** The test assets are the factors that have a return on every date scored, if there are any. */
function ownPricingError(scored: readonly Float64Array[]) {
  const complete = [...scored[0].keys()].filter((j) => scored.every((row) => !Number.isNaN(row[j])));
  const rows = scored.map((row) => pick(row, complete));
  return complete.length > 0 ? pricingErrorOn(rows, complete.length, FILE_PRECISION).pricingError : undefined;
}

/** Fits SDFs on a rolling window. A factor takes part in the windows in which it has no gap. */
export async function fitSdf(
  table: FactorReturns,
  options: z.input<typeof fitSettings> & References & Job = {},
): Promise<SdfFit> {
  const settings = parseOptions(fitSettings, options, ['benchmarks', 'testAssets']);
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
  const evaluators = makeEvaluators(dates, options);
  const pricingError = evaluators.pricingError ?? ownPricingError(table.returns.slice(first, last + 1));

  const windows: Awaited<ReturnType<typeof fitBalancedRun>> = [];
  for (const run of balancedRuns(table, window, first - 1, last)) {
    const { signal, onProgress } = options;
    windows.push(...(await fitBalancedRun(table, run, { first, last }, { ...settings, signal, onProgress })));
  }

  const frequency = frequencyOf(table);
  const scoring = { ...settings, ...frequency };
  const strategies = windows[0].outcomes.map((_, k): FittedSdf => {
    const outcomes = windows.slice(0, dates.length).map(({ outcomes }) => outcomes[k]);
    const { estimator: name, ...track } = summarise(outcomes, pricingError, settings.supportThreshold);
    return {
      name,
      ...measure(track.returns, scoring),
      ...track,
      alpha: evaluators.alpha?.(track.returns),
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
    missingReturns: sum(windows.map(({ missing }) => missing)),
  };
}

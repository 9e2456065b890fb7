// SDFs from a table of factor returns.
import { frequencyOf, parseOptions, type Frequency, type Options } from '@factorlab/core';
import { fitUnbalanced } from './estimation/unbalanced.js';
import { summarise, type EstimatorResult } from './metrics/estimator-result.js';
import { pricingErrorOn } from './metrics/hansen-jagannathan.js';
import { compare, measure, type Measures, type SdfComparison } from './metrics/measures.js';
import { makeEvaluators, type NamedAlpha, type References } from './metrics/references.js';
import { checkTable, selectColumns, TABLE_PRECISION, type FactorReturns } from './panel/factor-table.js';
import { scoredSpan } from './panel/scored-span.js';
import { fitSettings } from './settings.js';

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
  comparison: SdfComparison;
  /** How often a factor in a window had no next return, and so earned 0. */
  missingReturns: number;
}

/** The test assets are the factors that have a return on every date scored, if there are any. */
function ownPricingError(scored: readonly Float64Array[]) {
  const complete = [...scored[0].keys()].filter((j) => scored.every((row) => !Number.isNaN(row[j])));
  if (complete.length === 0) return undefined;
  return pricingErrorOn(selectColumns(scored, complete), complete.length, TABLE_PRECISION).pricingError;
}

/** Fits SDFs on a rolling window. A factor takes part in the windows in which it has every return. */
export async function fitSdf(
  table: FactorReturns,
  options: Options<typeof fitSettings> & References = {},
): Promise<SdfFit> {
  const settings = parseOptions(fitSettings, options, ['benchmarks', 'testAssets']);
  checkTable(table, 'factor returns');
  const hasReturns = table.returns.map((row) => !row.every(Number.isNaN));
  const [start, end] = [hasReturns.indexOf(true), hasReturns.lastIndexOf(true)];
  const { first, last } = scoredSpan(table.dates, [start, end], settings, 2);
  const dates = table.dates.slice(first, last + 1);
  const evaluators = makeEvaluators(dates, options);
  const pricingError = evaluators.pricingError ?? ownPricingError(table.returns.slice(first, last + 1));

  const { loadings, outcomes, missingReturns } = await fitUnbalanced(
    table,
    { first, last },
    settings,
    options,
  );

  const frequency = frequencyOf(table);
  const scoring = { ...settings, ...frequency };
  const strategies = outcomes[0].map((_, k): FittedSdf => {
    const own = outcomes.map((all) => all[k]);
    const { estimator: name, ...result } = summarise(own, settings.supportThreshold, pricingError);
    return {
      name,
      ...measure(result.returns, scoring),
      ...result,
      alpha: evaluators.alpha?.(result.returns),
      loadings: loadings.map((all) => all[k]),
    };
  });
  const comparison = compare(strategies[0].returns, strategies[1].returns, scoring);
  const formed = table.dates.slice(first - 1, last + 1);
  return { dates, formed, frequency, strategies, comparison, missingReturns };
}

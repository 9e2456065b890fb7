// Market timing: pools the draws, fits the small model and the benchmarks, and tests one against the other.
import {
  axpy,
  checkFlat,
  compareSharpe,
  factorAlpha,
  InputError,
  mean,
  parseOptions,
  pickSettings,
  quantile,
  standardDeviation,
  type Alpha,
  type Job,
  type Options,
  type SharpeComparison,
} from '@factorlab/core';
import { z } from 'zod';
import { ascending, type PredictionData } from '../series.js';
import { marketTimingSettings, timingSettings } from '../settings.js';
import { compareAll, squaredErrors, type LossComparison } from '../stats/diebold-mariano.js';
import { placeboTargets, timingDraws, type DrawBatch } from './draws.js';
import { timingProblem, type TimingProblem } from './problem.js';
import {
  fitOf,
  historicalMean,
  scored,
  scoreOf,
  sharpeOf,
  timingReturns,
  type TimingFit,
  type TimingScore,
} from './scores.js';
import { selectWalkForward, smallRidge } from './small-ridge.js';
import type { Variant } from './walk-forward.js';

export interface TimingStrategy extends TimingScore {
  name: string;
  /** Set where z was picked on the test period, which flatters the score. */
  hindsightShrinkage?: number;
  /** For each scored date: the position, which is the forecast of the scaled return, and what it earned. */
  positions: number[];
  returns: number[];
}

export interface TimingResult {
  dates: string[];
  strategies: TimingStrategy[];
  /** The mean over draws of each draw's own score, beside which the strategy `timing` is the pooled forecast. */
  perDraw: Record<keyof TimingScore, number | null> & { sharpeSpread: number | null };
  curves: (Variant & { complexity: number; pooled: TimingFit; perDraw: TimingFit })[];
  /** `timing`, then each of the caller's forecasts, against the small ridge. Losses are squared errors. */
  comparisons: (LossComparison & { sharpe: SharpeComparison })[];
  /** `timing` regressed on buy-and-hold and the momentum rule. */
  overMomentum: Alpha;
  /** The Sharpe ratios of `timing` on returns that nothing can predict, and the share at or above the real one. */
  placebo: { sharpes: number[]; median: number; pValue: number } | null;
}

function averageOf<Key extends string>(records: Record<Key, number | null>[]): Record<Key, number | null> {
  const average = (key: Key) => {
    const values = records.map((record) => record[key]);
    return values.every((value) => value !== null) ? mean(values) : null;
  };
  const entries = (Object.keys(records[0]) as Key[]).map((key) => [key, average(key)]);
  return Object.fromEntries(entries) as Record<Key, number | null>;
}

function placeboOf(problem: TimingProblem, forecasts: Float64Array[], real: number): TimingResult['placebo'] {
  const sharpes = placeboTargets(problem).map((y, i) =>
    sharpeOf(problem, timingReturns(problem, forecasts[i], y)),
  );
  if (sharpes.length === 0) return null;
  const pValue = (sharpes.filter((sharpe) => sharpe >= real).length + 1) / (sharpes.length + 1);
  return { sharpes, median: quantile(sharpes, 0.5), pValue };
}

function compareWithSmall(problem: TimingProblem, timing: Float64Array, small: Float64Array) {
  const { periodsPerYear, settings } = problem;
  const market = scored(problem, problem.target);
  const series = (name: string, values: Float64Array) => ({ name, values: scored(problem, values) });
  const benchmark = series('small-ridge', small);
  const models = [
    series('timing', timing),
    ...problem.forecasts.map(({ name, values }) => series(name, values)),
  ];
  const rows = [...market.keys()];
  return compareAll(models, benchmark, rows, squaredErrors(market)).map((comparison, m) => {
    const shared = rows.filter((t) => Number.isFinite(models[m].values[t]));
    const [own, other] = [models[m], benchmark].map(({ values }) => shared.map((t) => values[t] * market[t]));
    return { ...comparison, sharpe: compareSharpe(own, other, periodsPerYear, { seed: settings.seed }) };
  });
}

/** Finishes a study from the batches that `timingDraws` made. */
export async function scoreTiming(
  problem: TimingProblem,
  batches: readonly DrawBatch[],
  job: Job = {},
): Promise<TimingResult> {
  parseOptions(z.object({}), job);
  const { target, rows, variants, headline, settings } = problem;
  const { window, features, intercept, shrinkage } = settings;
  const draws = batches.flatMap((batch) => batch.draws);
  if (draws.length === 0 || batches.some(({ sums }) => sums.length !== variants.length + settings.placebos)) {
    throw new InputError('There must be at least one draw, and every batch must be made from this problem.');
  }
  for (const { sums } of batches) checkFlat(sums[0], "A batch's forecasts", target.length - window);
  const pooled = batches[0].sums.map((_, i) => {
    const total = new Float64Array(target.length - window);
    for (const { sums } of batches) axpy(total, 1 / draws.length, Float64Array.from(sums[i]));
    return total;
  });
  const pooledWhere = (test: (variant: Variant) => boolean) =>
    variants.flatMap((variant, v) => (variant.features === features && test(variant) ? [pooled[v]] : []));

  const strategy = (name: string, forecast: Float64Array, isForecast = true): TimingStrategy => ({
    name,
    ...scoreOf(problem, forecast, isForecast),
    positions: [...scored(problem, forecast)],
    returns: [...timingReturns(problem, forecast)],
  });
  function inHindsight(name: string, candidates: Float64Array[], grid: number[]): TimingStrategy {
    const sharpes = candidates.map((forecast) => fitOf(problem, forecast).sharpe);
    const best = sharpes.indexOf(Math.max(...sharpes));
    return { ...strategy(name, candidates[best]), hindsightShrinkage: grid[best] };
  }

  const grid = ascending([...settings.shrinkageGrid, shrinkage]);
  const { walked: small, ...smalls } = await smallRidge(problem, job);
  const alike = pooledWhere((variant) => variant.intercept === intercept);
  const [twin] = pooledWhere((variant) => variant.intercept !== intercept && variant.shrinkage === shrinkage);
  const timing = strategy('timing', pooled[headline]);
  const held = strategy('buy-and-hold', new Float64Array(target.length).fill(1), false);
  const momentum = strategy('momentum', problem.momentum, false);

  const sharpes = draws.map(({ score }) => score.sharpe);
  return {
    dates: rows.map((t) => problem.dates[t]),
    strategies: [
      timing,
      strategy(intercept ? 'timing-no-intercept' : 'timing-intercept', twin),
      strategy('timing-walk-forward', selectWalkForward(target, alike)),
      inHindsight('timing-hindsight', alike, grid),
      strategy('small-ridge', small),
      inHindsight('small-ridge-hindsight', smalls.forecasts, smalls.grid),
      held,
      strategy('historical-mean', historicalMean(problem)),
      momentum,
    ],
    perDraw: {
      ...averageOf(draws.map(({ score }) => score)),
      sharpeSpread: draws.length > 1 ? standardDeviation(sharpes) : null,
    },
    curves: variants.map((variant, v) => ({
      ...variant,
      complexity: variant.features / window,
      pooled: fitOf(problem, pooled[v]),
      perDraw: averageOf(draws.map(({ fits }) => fits[v])) as TimingFit,
    })),
    comparisons: compareWithSmall(problem, pooled[headline], small),
    overMomentum: factorAlpha(timing.returns, [held.returns, momentum.returns]),
    placebo: placeboOf(problem, pooled.slice(variants.length), timing.sharpe),
  };
}

/** The whole study in this process. The last return is added to the predictors. */
export async function marketTiming(
  data: PredictionData,
  options: Options<typeof marketTimingSettings> = {},
): Promise<TimingResult> {
  const { engine } = parseOptions(marketTimingSettings, options);
  const job = { signal: options.signal, onProgress: options.onProgress };
  const problem = timingProblem(data, pickSettings(timingSettings, options));
  const batch = await timingDraws(problem, { first: 0, end: problem.settings.draws, engine, ...job });
  return scoreTiming(problem, [batch], job);
}

// Turns cells and backtests into the numbers of summary.json.
import {
  compareSharpe,
  correlation,
  holm,
  mean,
  portfolioMoments,
  standardDeviation,
  standardError,
  sum,
  type Distribution,
} from '@factorlab/core';
import { summarise, type BacktestSummary } from '@factorlab/portfolio';
import { returnsOf, utilityOf, type NamedBacktest } from '../backtests.js';
import type { CellResult, Forecast } from './cell.js';
import type { Model } from './plan.js';
import { FIXED_SET } from './strategies.js';

/** The true moments of the period after a date, which only a simulated market has. */
export type Truth = (formed: string) => Distribution;

/** A mean over months, and its standard error. */
export interface Estimate {
  mean: number;
  standardError: number | null;
}

const estimate = (values: number[]): Estimate | null =>
  values.length > 0 ? { mean: mean(values), standardError: standardError(values) } : null;
const known = (values: (number | null | undefined)[]) => values.filter((value) => value != null);

/** Each month's value, averaged over the seeds. */
function byMonth(seeds: CellResult[], values: (cell: CellResult) => (number | null | undefined)[]): number[] {
  const all = seeds.map((cell) => known(values(cell)));
  return all[0].map((_, t) => mean(all.map((months) => months[t])));
}

export interface StrategySummary extends BacktestSummary {
  name: string;
  /** The mean less gamma / 2 times the variance: realised, and under the true moments, before costs. */
  utility: number | null;
  trueUtility?: number;
}

export function summariseStrategy(result: NamedBacktest, gamma: number, truth?: Truth): StrategySummary {
  const summary = summarise(result);
  const expected =
    truth && result.periods.map(({ formed, weights }) => portfolioMoments(truth(formed), weights));
  return {
    name: result.name,
    ...summary,
    utility: utilityOf(summary, gamma),
    trueUtility: expected && mean(expected.map((moments) => moments.mean - (gamma / 2) * moments.variance)),
  };
}

function trueMeans({ formed, ids }: Forecast, truth: Truth): number[] {
  const moments = truth(formed);
  return ids.map((id) => moments.mean[moments.ids.indexOf(id)]);
}

/**
 * Splits the mean squared error of one seed's predicted means into variance over seeds and squared bias. Against
 * true means that is exact. Against realised returns, the bias also holds their noise, which is the same for every k.
 */
function splitError(seeds: CellResult[], truth?: Truth) {
  if (seeds.length < 2) return null;
  const parts = seeds[0].forecasts.flatMap((forecast, t) =>
    (truth ? trueMeans(forecast, truth) : forecast.outcome).flatMap((target, i) => {
      const predicted = seeds.map(({ forecasts }) => forecasts[t].mean[i]);
      return target === null
        ? []
        : [{ miss: (mean(predicted) - target) ** 2, variance: standardDeviation(predicted) ** 2 }];
    }),
  );
  const variance = mean(parts.map((part) => part.variance));
  return { squaredBias: mean(parts.map(({ miss }) => miss)) - variance / seeds.length, variance };
}

/** A characteristic's weight is averaged over the seeds, and is 0 in those that were not given it. */
function meanImportance(seeds: CellResult[]) {
  const all = seeds.flatMap(({ importance }) => importance);
  return [...new Set(all.map(({ name }) => name))]
    .map((name) => ({
      name,
      weight: sum(all.filter((each) => each.name === name).map(({ weight }) => weight)) / seeds.length,
    }))
    .sort((a, b) => b.weight - a.weight);
}

export function summariseModel(
  model: Model,
  cells: { file: string; seed: number; result: CellResult }[],
  truth?: Truth,
) {
  const seeds = cells.map(({ result }) => result);
  const ofForecasts = (measure: (forecast: Forecast) => number | null | undefined) =>
    byMonth(seeds, ({ forecasts }) => forecasts.map(measure));
  const equalWeightReturns = seeds[0].forecasts
    .map(({ outcome }) => mean(known(outcome)))
    .filter(Number.isFinite);
  const each = cells.map(({ file, seed, result }) => ({ seed, cell: file, ...summarise(result.backtest) }));
  return {
    ...model,
    seeds: each,
    validationLosses: byMonth(seeds, (cell) => cell.validationLosses),
    testLosses: byMonth(seeds, (cell) => cell.testLosses),
    energyScores: ofForecasts(({ scores }) => scores?.energy),
    variogramScores: ofForecasts(({ scores }) => scores?.variogram),
    coverage: estimate(ofForecasts(({ scores }) => scores?.coverage)),
    volatility: {
      predicted: Math.sqrt(mean(ofForecasts(({ variance }) => variance))),
      realised:
        each[0].volatility &&
        Math.sqrt(mean(known(each.map(({ volatility }) => volatility)).map((value) => value ** 2))),
    },
    equalWeightVolatility: {
      predicted: Math.sqrt(mean(ofForecasts(({ equalWeightVariance }) => equalWeightVariance))),
      realised: equalWeightReturns.length > 1 ? standardDeviation(equalWeightReturns) : null,
    },
    trueMeanCorrelation:
      truth && mean(ofForecasts((forecast) => correlation(forecast.mean, trueMeans(forecast, truth)))),
    error: splitError(seeds, truth),
    importance: meanImportance(seeds),
  };
}

export type ModelSummary = ReturnType<typeof summariseModel>;

/** How far each series of monthly scores lies above the one with the lowest mean. Pairing months removes most noise. */
export function aboveBest(scores: number[][]): (Estimate | null)[] {
  const best = scores.reduce((a, b) => (mean(b) < mean(a) ? b : a));
  return scores.map((months) => estimate(months.map((score, t) => score - best[t])));
}

/** The smallest k whose validation loss is within one standard error of the best. Test months play no part. */
export function recommend(models: ModelSummary[]): number | null {
  const main = models.filter(({ family }) => family === 'diffusion');
  const found = aboveBest(main.map(({ validationLosses }) => validationLosses)).findIndex(
    (excess) => excess && excess.mean <= (excess.standardError ?? 0),
  );
  return main[found]?.factors ?? null;
}

/** Tests each model's Sharpe ratio against each baseline's, allowing for the number of models tried. */
export function compareAll(
  models: Model[],
  backtests: NamedBacktest[],
  baselines: readonly string[],
  seed: number,
) {
  const named = new Map(backtests.map((result) => [result.name, result]));
  const { periodsPerYear } = backtests[0].frequency;
  return [...new Set(baselines)].flatMap((baseline) => {
    const tests = models.map(({ name, family }) => {
      const against = family === 'implicit' ? baseline + FIXED_SET : baseline;
      const [ours, theirs] = [name, against].map((each) => returnsOf(named.get(each) as NamedBacktest));
      return { strategy: name, baseline: against, ...compareSharpe(ours, theirs, periodsPerYear, { seed }) };
    });
    const adjusted = holm(tests.map(({ pValue }) => pValue ?? 1));
    return tests.map((test, i) => ({ ...test, adjustedPValue: test.pValue === null ? null : adjusted[i] }));
  });
}

// Turns a model's cells into the numbers of summary.json.
import { correlation, mean, standardDeviation, standardError, sum } from '@factorlab/core';
import { summarise } from '@factorlab/portfolio';
import type { Truth } from '../scores.js';
import type { Forecast, ModelCellResult } from './model-cell.js';
import type { Model } from './plan.js';

/** A mean over months, and its standard error. */
export interface Estimate {
  mean: number;
  standardError: number | null;
}

const estimate = (values: number[]): Estimate | null =>
  values.length > 0 ? { mean: mean(values), standardError: standardError(values) } : null;
const known = (values: (number | null | undefined)[]) => values.filter((value) => value != null);

/** Each month's value, averaged over the seeds. */
function byMonth(
  seeds: ModelCellResult[],
  values: (cell: ModelCellResult) => (number | null | undefined)[],
): number[] {
  const all = seeds.map((cell) => known(values(cell)));
  return all[0].map((_, t) => mean(all.map((months) => months[t])));
}

function trueMeans({ formed, ids }: Forecast, truth: Truth): number[] {
  const moments = truth(formed);
  return ids.map((id) => moments.mean[moments.ids.indexOf(id)]);
}

/**
 * Splits the mean squared error of one seed's predicted means into variance over seeds and squared bias. Against
 * true means that is exact. Against realised returns, the bias also holds their noise, which is the same for every k.
 */
function splitError(seeds: ModelCellResult[], truth?: Truth) {
  if (seeds.length < 2) return null;
  const parts = seeds[0].forecasts.flatMap((forecast, t) =>
    (truth ? trueMeans(forecast, truth) : forecast.outcome).flatMap((target, i) => {
      const predicted = seeds.map(({ forecasts }) => forecasts[t].mean[i]);
      return target === null
        ? []
        : [{ squaredError: (mean(predicted) - target) ** 2, variance: standardDeviation(predicted) ** 2 }];
    }),
  );
  const variance = mean(parts.map((part) => part.variance));
  return {
    squaredBias: mean(parts.map(({ squaredError }) => squaredError)) - variance / seeds.length,
    variance,
  };
}

/** A characteristic's weight is averaged over the seeds, and is 0 in those that were not given it. */
function meanImportance(seeds: ModelCellResult[]) {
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
  cells: { file: string; seed: number; result: ModelCellResult }[],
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

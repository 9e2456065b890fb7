// Tests of equal predictive accuracy against a benchmark, the small model, with HAC standard errors.
import { checkFlat, InputError, mean, neweyWest, neweyWestLags } from '@factorlab/core';
import jStat from 'jstat';
import { MIN_SCORED, tabulate, type Series } from '../series.js';

export interface LossTest {
  rows: number;
  /** The mean loss of the model, and of the small model on the same rows. */
  loss: number;
  smallLoss: number;
  /** `loss` less `smallLoss`: below zero, the model did better. */
  difference: number;
  standardError: number;
  /** A 95% confidence interval for the difference. */
  interval: [number, number];
  /** Two-sided, for the hypothesis that the expected losses are equal. */
  pValue: number;
}

export interface LossComparison extends LossTest {
  name: string;
  /** The small model. */
  against: string;
}

/** Diebold and Mariano's test between two series of losses, with Newey and West's error and Student's t. */
export function dieboldMariano(
  losses: ArrayLike<number>,
  smallLosses: ArrayLike<number>,
  lags = neweyWestLags(losses.length),
): LossTest {
  const rows = losses.length;
  checkFlat(losses, 'The losses');
  checkFlat(smallLosses, "The small model's losses", rows);
  if (!(Number.isInteger(lags) && lags >= 0)) throw new InputError('`lags` must be a whole number from 0.');
  const differential = tabulate(rows, (t) => losses[t] - smallLosses[t]);
  if (rows < 2 || !differential.every(Number.isFinite)) {
    throw new InputError('The test needs at least 2 losses of each model, all finite.');
  }
  const difference = mean(differential);
  const influence = differential.map((value) => (value - difference) / Math.sqrt(rows * (rows - 1)));
  const standardError = neweyWest(influence, lags);
  const margin = jStat.studentt.inv(0.975, rows - 1) * standardError;
  const [loss, smallLoss] = [mean(losses), mean(smallLosses)];
  // Forecasts that differ only by rounding are the same forecasts.
  const isSame = Math.abs(difference) <= 1e-9 * Math.abs(smallLoss);
  const statistic = Math.min(Math.abs(difference) / standardError, 1e6);
  return {
    rows,
    loss,
    smallLoss,
    difference,
    standardError,
    interval: [difference - margin, difference + margin],
    pValue: isSame ? 1 : Math.min(1, 2 * jStat.studentt.cdf(-statistic, rows - 1)),
  };
}

/** Tests each model against the small one, on those of `rows` where both have a loss. */
export function compareAll(
  models: readonly Series[],
  small: Series,
  rows: readonly number[],
  lossesOf: (values: ArrayLike<number>) => ArrayLike<number>,
  minLags = 0,
): LossComparison[] {
  const names = [small, ...models].map(({ name }) => name);
  const twice = names.find((name, i) => names.indexOf(name) < i);
  if (twice !== undefined) {
    throw new InputError(
      `Two models are named ${JSON.stringify(twice)}. Rename that column of \`forecasts\`.`,
    );
  }
  const smallLosses = lossesOf(small.values);
  return models.map(({ name, values }) => {
    const losses = lossesOf(values);
    const shared = rows.filter((t) => Number.isFinite(losses[t] + smallLosses[t]));
    if (shared.length < MIN_SCORED) {
      throw new InputError(
        `${JSON.stringify(name)} can be scored on ${shared.length} of the ${rows.length} test rows, and a test takes ${MIN_SCORED}. Check the dates in \`forecasts\`.`,
      );
    }
    const pick = (all: ArrayLike<number>) => shared.map((t) => all[t]);
    const lags = Math.max(minLags, neweyWestLags(shared.length));
    return { name, against: small.name, ...dieboldMariano(pick(losses), pick(smallLosses), lags) };
  });
}

export const squaredErrors = (actual: ArrayLike<number>) => (forecast: ArrayLike<number>) =>
  tabulate(actual.length, (t) => (actual[t] - forecast[t]) ** 2);

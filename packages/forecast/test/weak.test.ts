import { expect, test } from 'vitest';
import {
  bestRidgePenalty,
  magnifiedError,
  ridgeLimit,
  simulateWeakSignals,
  weakSignals,
} from '../src/index.js';
import { changedFrom, market } from './samples.js';

test("the paper's ridge limit, and its best penalty", () => {
  expect([ridgeLimit(1), ridgeLimit(2), bestRidgePenalty()]).toEqual([-1, -0.75, 1]);
  expect(ridgeLimit(1e9)).toBeCloseTo(0, 8);
  expect(ridgeLimit(1e-3)).toBeGreaterThan(1e5);
  const constants = { theta1: 1.5, theta2: 2, sigmaX: 0.8, sigmaNoise: 2, sigmaBeta: 0.5 };
  const best = bestRidgePenalty(constants);
  for (const near of [0.99, 1.01])
    expect(ridgeLimit(near * best, constants)).toBeGreaterThan(ridgeLimit(best, constants));
});

test('the magnified error is 0 for the zero forecast, and least for the truth', () => {
  const truth = { slopes: Float64Array.of(0.1, 0), root: Float64Array.of(2, 0, 0, 1), rows: 4, tau: 0.01 };
  expect(magnifiedError(new Float64Array(2), truth)).toBe(0);
  expect(magnifiedError(truth.slopes, truth)).toBeCloseTo((2 / 4 / 0.01 ** 2) * -0.04, 9);
});

test('a simulation meets the limit, and ridge beats zero, which beats the lasso', async () => {
  const size = { simulatedRows: 100, simulatedPredictors: 60, simulations: 400 };
  const { ridge, lasso } = await simulateWeakSignals({ ...size, signalShare: 0.015, density: 0.8 });
  for (const { penalty, error, standardError, limit } of ridge.filter((point) => point.penalty >= 1)) {
    expect(Math.abs(error - limit), `lambda ${penalty}`).toBeLessThan(3 * standardError);
    expect(error).toBeLessThan(-3 * standardError);
  }
  for (const { error, standardError } of lasso) expect(error).toBeGreaterThan(-2 * standardError);
}, 30_000);

test('a strong sparse signal is found, and there the lasso wins', async () => {
  const { models, comparisons } = await weakSignals(market(100, { width: 12, slope: 0.08 }), {
    window: 30,
    folds: 5,
  });
  expect(models.find(({ name }) => name === 'lasso').rSquared).toBeGreaterThan(0.7);
  expect(comparisons[0]).toMatchObject({ name: 'lasso', against: 'ridge' });
  expect(comparisons[0].difference).toBeLessThan(0);
});

test('changing the future changes no earlier forecast', async () => {
  const data = market(130);
  const predictors = data.predictors.map(({ name, values }) => ({ name, values: changedFrom(values, 112) }));
  const run = (given) => weakSignals(given, { window: 90, folds: 4 });
  const [whole, other] = [
    await run(data),
    await run({ ...data, predictors, target: changedFrom(data.target, 111) }),
  ];
  whole.models.forEach(({ forecasts }, m) => {
    expect(other.models[m].forecasts.slice(0, 22)).toEqual(forecasts.slice(0, 22));
    expect(other.models[m].forecasts.at(-1)).not.toBe(forecasts.at(-1));
  });
});

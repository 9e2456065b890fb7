import { InputError } from '@factorlab/core';
import { expect, test } from 'vitest';
import * as forecast from '../src/index.js';
import { feed, market, minutes, prices } from './samples.js';

const data = market(80);
const bars = { dates: minutes(400), prices: prices(400, (noise) => 0.001 * noise) };
const { book, orders } = feed(100);
const problem = forecast.timingProblem(data, { model: 'linear', placebos: 2 });
const truth = { slopes: Float64Array.of(1, 0), root: Float64Array.of(1, 0, 0, 1), rows: 4, tau: 0.1 };
const nested = (values) => Array.from(values, (value) => [value]);

async function expectRefusal(call, message) {
  const attempt = (async () => call())();
  await expect(attempt).rejects.toThrow(InputError);
  await expect(attempt).rejects.toThrow(message);
}

test.each([
  ['marketTiming', [data], 'shrinkage'],
  ['timingProblem', [data], 'window'],
  ['timingDraws', [problem], 'engine'],
  ['scoreTiming', [problem, []], 'signal'],
  ['goyalMonthly', [data.dates, () => data.target], 'lagInflation'],
  ['goyalAnnual', [data.dates, () => data.target], 'lagInflation'],
  ['weakSignals', [data], 'folds'],
  ['simulateWeakSignals', [], 'density'],
  ['ridgeLimit', [1], 'sigmaNoise'],
  ['bestRidgePenalty', [], 'sigmaBeta'],
  ['magnifiedError', [truth.slopes], 'slopes'],
  ['bookStudy', [{ book }], 'horizon'],
  ['savitzkyGolay', [bars.prices], 'centred'],
  ['priceForecasts', [bars], 'lags'],
  ['fairValue', [bars], 'lookback'],
])('%s refuses a misspelt option', (name, inputs, option) =>
  expectRefusal(() => forecast[name](...inputs, { [option.slice(1)]: 1 }), `Did you mean "${option}"?`),
);

test('arrays of the wrong shape are refused', async () => {
  const { bookStudy, dieboldMariano, goyalMonthly, magnifiedError, priceForecasts, weakSignals } = forecast;
  await expectRefusal(() => weakSignals({ ...data, target: nested(data.target) }), /"target".*80.*of arrays/);
  await expectRefusal(() => weakSignals({ ...data, predictors: [data.target] }), /values of "a column"/);
  await expectRefusal(() => priceForecasts({ ...bars, prices: bars.prices.slice(1) }), /400 numbers.*399/);
  await expectRefusal(() => bookStudy({ book: { ...book, bid: nested(book.bid) } }), /of arrays/);
  await expectRefusal(() => bookStudy({ book, orders: { ...orders, sizes: [1] } }), /orders' sizes.*\(1\)/);
  await expectRefusal(() => goyalMonthly(data.dates, () => [1]), /80 numbers.*\(1\)/);
  await expectRefusal(() => dieboldMariano([1, 2, 3], [1, 2]), /3 numbers.*\(2\)/);
  await expectRefusal(() => dieboldMariano([1, 2], [2, 1], { lags: 1 }), /`lags`/);
  await expectRefusal(() => magnifiedError(truth.slopes, { ...truth, root: truth.slopes }), /4 numbers/);
});

test('a batch depends on its range and not on `draws`, and must belong to the problem', async () => {
  const batchOf = (options) =>
    forecast.timingDraws(forecast.timingProblem(data, { features: 8, ...options }), { first: 1, end: 2 });
  const batch = await batchOf({ draws: 2 });
  expect(await batchOf({ draws: 50 })).toEqual(batch);
  await expectRefusal(() => forecast.scoreTiming(problem, [batch]), /made from this problem/);
  await expectRefusal(() => forecast.scoreTiming(problem, []), /at least one draw/);
});

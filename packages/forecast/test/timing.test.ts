import { mean, standardDeviation } from '@factorlab/core';
import { expect, test, vi } from 'vitest';
import { marketTiming, scoreTiming, timingDraws, timingProblem } from '../src/index.js';
import * as kernels from '../src/timing/gram-kernel.js';
import { changedFrom, market } from './samples.js';

const quick = { features: 600, featureGrid: [6], shrinkageGrid: [0.1, 10], draws: 2, placebos: 3 };
const named = (result, name) => result.strategies.find((strategy) => strategy.name === name);

test.each([{}, { model: 'linear' }, { expanding: true, features: 20 }])(
  'changing or cutting off the future changes no earlier forecast: %o',
  async (settings) => {
    const data = market(170);
    // The forecast for row 120 may use that row's predictors, but not its return.
    const changed = {
      dates: data.dates,
      target: changedFrom(data.target, 120),
      predictors: data.predictors.map(({ name, values }) => ({ name, values: changedFrom(values, 121) })),
    };
    const options = { ...quick, ...settings };
    const whole = await marketTiming(data, options);
    const [other, cut] = [
      await marketTiming(changed, options),
      await marketTiming(data, { ...options, to: data.dates[120] }),
    ];
    const count = whole.dates.indexOf(data.dates[120]) + 1;
    for (const { name, positions } of whole.strategies.filter(
      (strategy) => !strategy.name.includes('hindsight'),
    )) {
      expect(named(other, name).positions.slice(0, count), name).toEqual(positions.slice(0, count));
      expect(named(cut, name).positions, name).toEqual(positions.slice(0, count));
    }
    expect(other.strategies[0].positions[count]).not.toBe(whole.strategies[0].positions[count]);
  },
  30_000,
);

test('draws may be made in any batches, and pooling keeps their mean return', async () => {
  const problem = timingProblem(market(100), { ...quick, features: 40 });
  const batch = (first, end) => timingDraws(problem, { first, end });
  const together = await scoreTiming(problem, [await batch(0, 3)]);
  const apart = await scoreTiming(
    problem,
    JSON.parse(JSON.stringify([await batch(0, 1), await batch(1, 3)])),
  );
  expect(apart.strategies[0].sharpe).toBeCloseTo(together.strategies[0].sharpe, 12);
  expect(together.perDraw.mean).toBeCloseTo(together.strategies[0].mean, 12);
  expect(together.perDraw.volatility).toBeGreaterThan(together.strategies[0].volatility);
});

test('wide windows take the float32 kernel', async () => {
  const kernel = await kernels.compileGramKernel(12, 5);
  const smoother = vi.spyOn(kernel, 'smoother');
  vi.spyOn(kernels, 'compileGramKernel').mockResolvedValueOnce(kernel);
  await timingDraws(timingProblem(market(60), quick), { first: 0, end: 1 });
  expect(smoother).toHaveBeenCalledTimes(12);
});

test('the benchmarks, scores and costs follow their definitions', async () => {
  const data = market(120);
  const result = await marketTiming(data, { model: 'linear', cost: 25 });
  const before = (t) => [...data.target.subarray(t - 12, t)];
  const volatility = (t) => Math.sqrt(mean(before(t).map((value) => value ** 2)));
  const scaled = (t) => data.target[t] / volatility(t);
  const rows = result.dates.map((_, i) => 48 + i);
  const ratio = (returns) => (mean(returns) / standardDeviation(returns)) * Math.sqrt(12);

  const { positions, ...timing } = result.strategies[0];
  const held = rows.map((t, i) => positions[i] / volatility(t));
  const net = rows.map((t, i) => held[i] * data.target[t] - 0.0025 * Math.abs(held[i] - (held[i - 1] ?? 0)));
  const errors = rows.map((t, i) => scaled(t) - positions[i]);
  expect(timing.netSharpe).toBeCloseTo(ratio(net), 10);
  expect(timing.squaredBias).toBeCloseTo(mean(errors) ** 2, 10);
  expect(timing.rSquared).toBeCloseTo(
    1 - mean(errors.map((e) => e ** 2)) / mean(rows.map((t) => scaled(t) ** 2)),
    10,
  );
  expect(named(result, 'buy-and-hold').sharpe).toBeCloseTo(ratio(rows.map(scaled)), 10);
  expect(named(result, 'historical-mean').positions[0]).toBeCloseTo(
    mean(before(48).map((_, k) => scaled(36 + k))),
    10,
  );

  const lastReturn = [NaN, ...data.target];
  const variances = [...data.predictors.map(({ values }) => [...values]), lastReturn].map((values) => {
    const spread = (t) => standardDeviation(values.slice(0, t + 1).filter(Number.isFinite));
    return standardDeviation(before(48).map((_, k) => values[36 + k] / spread(36 + k))) ** 2;
  });
  const trend = before(48).reduce((total, value, k) => total + (value * (k + 1)) / 78, 0);
  expect(named(result, 'momentum').positions[0]).toBeCloseTo(trend / mean(variances), 10);
});

test('returns in percent give the same scores, and no costs until their units are set', async () => {
  const data = market(100);
  const percent = { ...data, target: data.target.map((value) => 100 * value) };
  const score = async (given, units) => (await marketTiming(given, { model: 'linear', units })).strategies[0];
  expect((await score(percent)).netSharpe).toBeNull();
  expect((await score(percent, 'percent')).netSharpe).toBeCloseTo((await score(data)).netSharpe, 9);
});

test('a real signal stands out from the placebo, and noise does not', async () => {
  const options = { model: 'linear', window: 60 };
  expect((await marketTiming(market(400, { slope: 0.03 }), options)).placebo.pValue).toBe(0.01);
  expect((await marketTiming(market(400, { slope: 0 }), options)).placebo.pValue).toBeGreaterThan(0.05);
});

test("a caller's forecast is tested on the rows that it covers", async () => {
  const data = market(200);
  const values = data.target.map((value, t) => (t < 150 ? NaN : 0.9 * value));
  const { comparisons } = await marketTiming(
    { ...data, forecasts: [{ name: 'oracle', values }] },
    { model: 'linear' },
  );
  expect(comparisons[1]).toMatchObject({ name: 'oracle', against: 'small-ridge', rows: 50 });
  expect(comparisons[1].loss).toBeLessThan(0.02 * comparisons[1].smallLoss);
  expect(comparisons[1].pValue).toBeLessThan(0.001);
});

test('wrong input is refused with its cause', () => {
  const data = market(100);
  expect(() => timingProblem(market(48))).toThrow(/there are 48/);
  expect(() => timingProblem(data, { features: 7 })).toThrow(/even number/);
  expect(() => timingProblem(data, { expanding: true, features: 12_000 })).toThrow(/up to 500/);
  expect(() => timingProblem(data, { from: '2050' })).toThrow(/Forecasts run from 1984-01-31/);
  expect(() => timingProblem({ ...data, dates: data.dates.toReversed() })).toThrow(/in order/);
  expect(() => timingProblem({ ...data, target: data.target.map(() => 1) })).toThrow(/never changes/);
  data.predictors[1].values[60] = NaN;
  expect(() => timingProblem(data)).toThrow(/"x1" has no value for the period that ends on 1985-01-31/);
});

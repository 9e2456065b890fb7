import { mean, Random } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import { positionsOf } from '../src/fair-value/study.js';
import { fairValue, priceForecasts } from '../src/index.js';
import { lafoLosses, linearDeviation, movingAverageDeviation } from '../src/fair-value/lafo.js';
import { changedFrom, minutes, prices } from './samples.js';

const series = (values) => ({ dates: minutes(values.length), prices: values });
const walk = (rows) => prices(rows, (noise) => 0.001 * noise);

describe('price', () => {
  test('the random walk is scored by hand, and a caller on the rows that it covers', () => {
    const forecasts = [{ name: 'mine', values: [NaN, NaN, 12, 10, 13, 14] }];
    const { comparisons } = priceForecasts({ ...series([10, 13, 11, 11, 15, 14]), forecasts });
    expect(comparisons[0].smallLoss).toBe((9 + 4 + 0 + 16 + 1) / 5);
    expect(comparisons.at(-1)).toMatchObject({
      name: 'mine',
      rows: 4,
      loss: 6 / 4,
      smallLoss: 21 / 4,
      hitRate: 1,
    });
  });

  test('an autoregression wins by the planted share, and not on a random walk', () => {
    const [, trending] = priceForecasts(
      series(prices(4000, (noise, last) => 0.5 * last + 0.001 * noise)),
    ).comparisons;
    expect(trending.loss / trending.smallLoss).toBeCloseTo(0.75, 1);
    expect(trending.pValue).toBeLessThan(1e-6);
    const [, plain] = priceForecasts(series(walk(4000))).comparisons;
    expect(plain.interval[1]).toBeGreaterThan(0);
  });

  test('changing the future changes no earlier forecast', () => {
    const [whole, other] = [walk(500), changedFrom(walk(500), 400)].map((values) =>
      priceForecasts(series(values)),
    );
    whole.models.forEach(({ forecasts }, m) => {
      expect(other.models[m].forecasts.slice(0, 400)).toEqual(forecasts.slice(0, 400));
      expect(other.models[m].forecasts[400]).not.toBe(forecasts[400]);
    });
  });

  test('a missing price is refused', () => {
    expect(() => priceForecasts(series(walk(50).with(3, NaN)))).toThrow(/00:03:00.000Z is missing/);
  });
});

describe('fair value', () => {
  const small = { lookback: 6, average: 4, steps: 100 };

  test('the loss, the moving average and the trading rule, by hand', () => {
    const level = Float64Array.of(1, 4, 7, 4);
    expect([...movingAverageDeviation(level, 2)]).toEqual([NaN, 1.5, 1.5, -1.5]);
    const deviation = Float64Array.of(0, 2, 4, -2);
    expect([...lafoLosses(level, deviation, { average: 2, smoothness: 4, differences: 1 })]).toEqual([
      NaN,
      5,
      13,
      37,
    ]);
    expect([...lafoLosses(level, deviation, { average: 1, smoothness: 1, differences: 2 })]).toEqual([
      NaN,
      NaN,
      16,
      8,
    ]);
    expect([...positionsOf(Float64Array.of(NaN, 0.5, 2, 0.5, -0.1, -3, 3), 1)]).toEqual([
      0, 0, -1, -1, 0, 1, -1,
    ]);
  });

  test.each([1, 2])('no nearby linear filter has a lower loss (differences: %d)', (differences) => {
    const [level, settings] = [walk(400), { ...small, smoothness: 2, differences }];
    const loss = (deviation) => mean(lafoLosses(level, deviation, settings).subarray(8));
    const best = linearDeviation(level, 400, settings);
    const random = new Random(1);
    for (let lag = 1; lag < 6; lag++) {
      const step = 1e-4 * random.normal();
      for (const sign of [1, -1]) {
        expect(
          loss(best.map((deviation, t) => deviation + sign * step * (level[t] - level[t - lag]))),
        ).toBeGreaterThan(loss(best));
      }
    }
  });

  test('the network wins where the price is not linear', async () => {
    const values = prices(3000, (noise, last) => 0.9 * (Math.abs(last) - 0.001) + 0.0005 * noise);
    const { comparisons } = await fairValue(series(values), { ...small, steps: 1500 });
    expect(comparisons[0]).toMatchObject({ name: 'network', against: 'linear-lafo' });
    expect(comparisons[0].interval[1]).toBeLessThan(0);
  }, 30_000);

  test('a price that reverts pays, less the cost of each trade', async () => {
    const data = series(prices(2000, (noise, _, level) => 0.001 * noise - 0.5 * level));
    const run = async (cost) => (await fairValue(data, { ...small, cost })).strategies[0];
    const [free, costly] = [await run(0), await run(3)];
    expect(free.mean).toBeGreaterThan(5 * free.meanStandardError);
    expect(free.mean - costly.mean).toBeCloseTo(0.0003 * free.turnover, 12);
  });

  test('changing the future changes no earlier fair value or return', async () => {
    // The first test bar is 420.
    const [whole, other] = [
      await fairValue(series(walk(600)), small),
      await fairValue(series(changedFrom(walk(600), 421)), small),
    ];
    whole.strategies.forEach(({ fairValues, returns, inSample }, m) => {
      expect([other.strategies[m].fairValues[0], other.strategies[m].returns[0]]).toEqual([
        fairValues[0],
        returns[0],
      ]);
      expect(other.strategies[m].inSample).toEqual(inSample);
      expect(other.strategies[m].fairValues[1]).not.toBe(fairValues[1]);
    });
  });

  test("a caller's moving average scores as ours does", async () => {
    const values = walk(600);
    const mine = values.map((_, t) =>
      t < 5 ? NaN : Math.exp(mean(values.slice(t - 5, t + 1).map(Math.log))),
    );
    const { strategies } = await fairValue(
      { ...series(values), forecasts: [{ name: 'mine', values: mine }] },
      small,
    );
    expect(strategies[3].loss).toBeCloseTo(strategies[2].loss, 6);
    expect(strategies[3].returns).toEqual(strategies[2].returns);
  });
});

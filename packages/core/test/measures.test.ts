import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  compareSharpe,
  expectedShortfall,
  InputError,
  maxDrawdown,
  mean,
  performance,
  Random,
  standardDeviation,
  valueAtRisk,
} from '../src/index.js';

describe('performance', () => {
  test('the first peak is the initial wealth', () => {
    expect(maxDrawdown([-0.1, -0.2])).toBeCloseTo(0.28, 14);
    expect(maxDrawdown([0.5, -0.2, 0.1, -0.5, 3])).toBeCloseTo(1 - 0.8 * 1.1 * 0.5, 14);
    expect(maxDrawdown([0.1, 0.2])).toBe(0);
  });

  test('a loss beyond 100% is final', () => {
    expect(performance([0.1, -1.5, -2, 0.3], 12)).toMatchObject({ maxDrawdown: 1, calmar: -1 });
  });

  test('matches a worked example', () => {
    const measures = performance([0.04, -0.02, 0.03, -0.01], 4);
    const volatility = Math.sqrt(0.0026 / 3);
    expect(measures.mean).toBeCloseTo(0.01, 15);
    expect(measures.volatility).toBeCloseTo(volatility, 15);
    expect(measures.meanStandardError).toBeCloseTo(volatility / 2, 15);
    expect(measures.sharpe).toBeCloseTo((2 * 0.01) / volatility, 13);
    expect(measures.sortino).toBeCloseTo((2 * 0.01) / Math.sqrt(0.0005 / 4), 13);
    expect(measures.calmar).toBeCloseTo((1.04 * 0.98 * 1.03 * 0.99 - 1) / 0.02, 12);
    expect(measures.cvar).toBeCloseTo(0.02, 15);
  });

  test('an undefined measure is null', () => {
    const undefinedRatios = { sharpe: null, sharpeStandardError: null, sortino: null, calmar: null };
    expect(performance(Array(30).fill(0.1), 12)).toMatchObject({ volatility: 0, ...undefinedRatios });
    expect(performance([0, 0, 0], 12)).toMatchObject({ volatility: 0, ...undefinedRatios });
    expect(performance([0.1], 12)).toMatchObject({ mean: 0.1, volatility: null, ...undefinedRatios });
  });

  test('every measure survives JSON', () => {
    const returns = fc.array(fc.integer({ min: -150, max: 300 }), { minLength: 1, maxLength: 8 });
    fc.assert(
      fc.property(returns, (percents) => {
        const measures = performance(
          percents.map((percent) => percent / 100),
          252,
        );
        expect(JSON.parse(JSON.stringify(measures))).toEqual(measures);
      }),
      { seed: 1 },
    );
  });

  test('refuses gaps, no data and a wrong frequency', () => {
    expect(() => performance([0.1, NaN], 12)).toThrow('Return 2 of 2 is NaN');
    expect(() => performance([], 12)).toThrow(InputError);
    expect(() => performance([0.1], 0)).toThrow(InputError);
  });

  test('standard errors match the spread over repeated samples of skewed returns', () => {
    const random = new Random(1);
    const skewed = () => 0.08 - 0.01 * random.chiSquared(5);
    const samples = Array.from({ length: 1000 }, () => performance(Array.from({ length: 300 }, skewed), 12));
    for (const name of ['mean', 'volatility', 'sharpe'] as const) {
      const spread = standardDeviation(samples.map((sample) => sample[name]!));
      const stated = mean(samples.map((sample) => sample[`${name}StandardError`]!));
      expect(Math.abs(stated / spread - 1)).toBeLessThan(0.08);
    }
  });
});

describe('tail measures', () => {
  test('count the edge of the tail in part', () => {
    const returns = [3, -5, 1, -2, 0, 4, -1, 2, 6, 5];
    expect(valueAtRisk(returns, 0.9)).toBe(2);
    expect(expectedShortfall(returns, 0.9)).toBeCloseTo(5, 13);
    expect(expectedShortfall(returns, 0.75)).toBeCloseTo((5 + 2 + 0.5) / 2.5, 13);
    expect(() => valueAtRisk(returns, 95)).toThrow('like 0.95');
  });

  test('expected shortfall is the minimum of the Rockafellar-Uryasev function, reached at the value at risk', () => {
    const returns = fc.array(fc.integer({ min: -50, max: 50 }), { minLength: 1, maxLength: 40 });
    fc.assert(
      fc.property(returns, fc.integer({ min: 1, max: 99 }), (values, percent) => {
        const level = percent / 100;
        const bound = (loss: number) => loss + mean(values.map((r) => Math.max(-r - loss, 0))) / (1 - level);
        const least = Math.min(...values.map((value) => bound(-value)));
        expect(expectedShortfall(values, level)).toBeCloseTo(least, 9);
        expect(bound(valueAtRisk(values, level))).toBeCloseTo(least, 9);
      }),
      { seed: 1 },
    );
  });
});

describe('compareSharpe', () => {
  /** Two correlated AR(1) series. Their Sharpe ratios are equal unless `edge` is added to the first. */
  function pair(seed: number, periods: number, persistence: number, edge = 0) {
    const random = new Random(seed, 'pair');
    const [a, b] = [[0], [0]];
    for (let t = 1; t < periods; t++) {
      const common = random.normal();
      for (const series of [a, b]) series.push(persistence * series[t - 1] + common + random.normal());
    }
    return [a.map((x) => 0.005 + edge + 0.02 * x), b.map((x) => 0.01 + 0.04 * x)];
  }

  function rejectionRate(periods: number, persistence: number, edge: number, trials: number) {
    const rejected = Array.from({ length: trials }, (_, seed) => {
      const [a, b] = pair(seed, periods, persistence, edge);
      return Number(compareSharpe(a, b, 12, { resamples: 199, seed }).pValue! <= 0.05);
    });
    return mean(rejected);
  }

  test.each([
    [30, 0],
    [120, 0.4],
  ])('rejects equal ratios about one time in 20 (%i periods, persistence %f)', (periods, persistence) => {
    const rate = rejectionRate(periods, persistence, 0, 400);
    expect(rate).toBeGreaterThan(0.02);
    expect(rate).toBeLessThan(0.1);
  });

  test('finds a real difference', () => {
    expect(rejectionRate(120, 0, 0.012, 50)).toBeGreaterThan(0.9);
  });

  test("its standard error matches Jobson and Korkie's for independent normal returns", () => {
    const [a, b] = pair(1, 5000, 0);
    const sharpe = 0.005 / (0.02 * Math.SQRT2);
    const expected = Math.sqrt((12 * (2 * (1 - 0.5) + sharpe ** 2 * (1 - 0.25))) / 5000);
    const { standardError } = compareSharpe(a, b, 12, { resamples: 99, blockLength: 1 });
    expect(standardError! / expected).toBeCloseTo(1, 1);
  });

  test('is repeatable, and antisymmetric in its series', () => {
    const [a, b] = pair(2, 60, 0);
    const result = compareSharpe(a, b, 12);
    expect(result.difference).toBeCloseTo(performance(a, 12).sharpe! - performance(b, 12).sharpe!, 13);
    expect(compareSharpe(b, a, 12)).toMatchObject({
      pValue: result.pValue,
      interval: [-result.interval![1], -result.interval![0]],
    });
  });

  test('handles levered, constant, short and unequal series', () => {
    const [a, b] = pair(3, 40, 0);
    const levered = a.map((value) => 3 * value);
    expect(compareSharpe(a, levered, 12)).toMatchObject({ difference: 0, pValue: 1 });
    expect(compareSharpe(a, Array(40).fill(0.01), 12)).toMatchObject({ difference: null, pValue: null });
    expect(compareSharpe(a.slice(0, 5), b.slice(0, 5), 12).pValue).toBeNull();
    expect(() => compareSharpe(a, b.slice(1), 12)).toThrow('40 and 39');
  });
});

test('equal Sharpe ratios are told apart about one time in twenty, even under strong autocorrelation', () => {
  const rejections = Array.from({ length: 400 }, (_, seed) => {
    const random = new Random(seed, 'autocorrelated');
    const series = (last = 0) => random.normals(120).map((z) => 0.2 + (last = 0.8 * last + z));
    return Number(compareSharpe(series(), series(), 12, { resamples: 199 }).pValue <= 0.05);
  });
  // Blocks of n^(1/3) alone reject over a fifth of the time.
  expect(rejections.filter(Boolean).length).toBeLessThan(40);
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  correlation,
  fromScenarios,
  holm,
  inferFrequency,
  largestAssets,
  mean,
  memberIds,
  portfolioMoments,
  quantile,
  Random,
  scoreScenarios,
  standardDeviation,
  standardise,
  winsorise,
} from '../src/index.js';

const close = (values, digits = 6) => values.map((value) => expect.closeTo(value, digits));
const section = (values, size?) => ({
  members: Int32Array.from(values.keys()),
  values: Float32Array.from(values),
  size: size && Float64Array.from(size),
});

describe('random streams', () => {
  test('depend on their seed and labels, and on nothing else', () => {
    const draws = (...key) => new Random(...key).normals(3000);
    expect(draws(1, 'a', 2)).toEqual(draws(1, 'a', 2));
    for (const other of [
      [2, 'a', 2],
      [1, 'a', 3],
      [1, 'a2'],
    ]) {
      expect(Math.abs(correlation(draws(1, 'a', 2), draws(...other)))).toBeLessThan(0.06);
    }
  });

  test('give normals with the tabulated quantiles', () => {
    const normals = new Random(1).normals(400_000);
    const levels = [0.025, 0.5, 0.841345, 0.975];
    levels.forEach((level, i) =>
      expect(Math.abs(quantile(normals, level) - [-1.96, 0, 1, 1.96][i])).toBeLessThan(0.015),
    );
  });

  test('give every order of three things equally often', () => {
    const [random, counts] = [new Random(1), {}];
    for (let i = 0; i < 12_000; i++) {
      const order = random.permutation(3).join('');
      counts[order] = (counts[order] ?? 0) + 1;
    }
    expect(Object.values(counts).map((count) => count / 12_000)).toEqual(
      close(new Array(6).fill(1 / 6), 1.7),
    );
  });
});

describe('scaling', () => {
  test('fills gaps with the mean, standardises and clips', () => {
    expect([...standardise(section([1, NaN, 3]))]).toEqual([-1, 0, 1]);
    expect([...standardise(section([0.1, 0.1, NaN, 0.1]))]).toEqual([0, 0, 0, 0]);
    expect(standardise(section([...new Array(30).fill(0), 1e30])).at(-1)).toBe(3);
  });

  test('gives mean 0 and deviation 1, whatever the units', () => {
    const column = fc.uniqueArray(fc.integer({ min: -1000, max: 1000 }), { minLength: 2, maxLength: 9 });
    fc.assert(
      fc.property(column, fc.constantFrom(1e-9, 1, 1e9), (values, unit) => {
        const scores = standardise(section(values.map((value) => value * unit)));
        expect([mean(scores), standardDeviation(scores)]).toEqual(close([0, 1], 5));
      }),
      { seed: 1 },
    );
  });

  test('winsorises at the quantiles, and keeps missing values', () => {
    expect([...winsorise(Float64Array.of(5, 1, NaN, 3, 2, 100), 0.25)]).toEqual([5, 2, NaN, 3, 2, 5]);
  });
});

test('the universe is the largest assets on each date, and keeps every return', () => {
  const panel = {
    dates: ['2020-01-31', '2020-02-29'],
    assets: ['a', 'b', 'c'],
    characteristics: ['x'],
    sections: [section([1, 2, 3], [5, NaN, 9]), section([4, 5, 6], [5, 5, 5])],
    returns: [Float64Array.of(0, 0, 0), Float64Array.of(0.1, 0.2, -0.9)],
  };
  const largest = largestAssets(panel, 2);
  expect([0, 1].map((t) => memberIds(largest, t).join(''))).toEqual(['ac', 'ab']);
  expect([...largest.sections[0].values]).toEqual([1, 3]);
  expect(largest.returns).toEqual(panel.returns);
  expect(() => largestAssets({ ...panel, sections: panel.dates.map(() => section([1, 2, 3])) }, 2)).toThrow(
    /`size`/,
  );
});

test.each([
  [252, ['2020-01-02', '2020-01-03', '2020-01-06', '2020-01-07']],
  [52, ['2020-01-03', '2020-01-10', '2020-01-17']],
  [12, ['2020-01-31', '2020-02-28', '2020-03-31']],
  [1, ['2019-12-31', '2020-12-31']],
  [365, Array.from({ length: 9 }, (_, t) => `2021-03-0${t + 1}`)],
  // Two bars on each weekday, and none at night.
  [504, [1, 2, 3, 4, 5, 8].flatMap((day) => ['10', '11'].map((hour) => `2021-03-0${day}T${hour}:00:00Z`))],
])('dates are annualised by %i', (periods, dates) => {
  expect(inferFrequency(dates).periodsPerYear).toBe(periods);
});

test('moments of scenarios match those worked by hand', () => {
  const distribution = fromScenarios(['a', 'constructor'], Float64Array.of(1, 2, 3, 6, 5, 4));
  expect([[...distribution.mean], [...distribution.covariance]]).toEqual([
    [3, 4],
    [4, 2, 2, 4],
  ]);
  expect(portfolioMoments(distribution, { a: 0.5, constructor: 0.5 })).toEqual({ mean: 3.5, variance: 3 });
  expect(portfolioMoments(distribution, Float64Array.of(0.5, 0.5))).toEqual({ mean: 3.5, variance: 3 });
  expect(() => portfolioMoments(distribution, Float64Array.of(1))).toThrow(
    '2 numbers, but got Float64Array(1)',
  );
  expect(portfolioMoments(distribution, { a: 1 })).toEqual({ mean: 3, variance: 4 });
});

test("Holm's adjustment multiplies by the tests left, and keeps their order", () => {
  expect(holm([0.04, 0.01, 0.03, 0.6])).toEqual(close([0.09, 0.04, 0.09, 0.6]));
});

describe('forecast scores', () => {
  test('of a standard normal match their closed forms', () => {
    // With one asset the energy score is the CRPS, which at the mean is (sqrt 2 - 1) / sqrt pi.
    expect(scoreScenarios(new Random(1).normals(20_000), Float64Array.of(0)).energy).toBeCloseTo(0.2337, 2);
    // E sqrt|X - Y| is 2^(1/2) Gamma(3/4) / sqrt pi = 0.97774. The third asset has no outcome.
    const scores = scoreScenarios(new Random(1).normals(60_000), Float64Array.of(0, 4, NaN));
    expect(scores.variogram).toBeCloseTo((2 - 0.97774) ** 2, 1.7);
    expect(scores.coverage).toBe(0.5);
  });

  test('prefer the true dependence to none', () => {
    const random = new Random(2);
    const together = (common = random.normal()) =>
      [0, 1, 2, 3].map(() => 0.9 * common + 0.436 * random.normal());
    const forecasts = [
      Float64Array.from(Array.from({ length: 100 }, () => together()).flat()),
      random.normals(400),
    ];
    const outcomes = Array.from({ length: 300 }, () => Float64Array.from(together()));
    const [right, wrong] = forecasts.map((scenarios) =>
      outcomes.map((outcome) => scoreScenarios(scenarios, outcome)),
    );
    for (const score of ['energy', 'variogram']) {
      expect(mean(right.map((each) => each[score]))).toBeLessThan(mean(wrong.map((each) => each[score])));
    }
  });
});

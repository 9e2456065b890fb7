import { expect, test } from 'vitest';
import {
  factorAlpha,
  volatilityTarget,
  certaintyEquivalent,
  dominance,
  InputError,
  Random,
  standardDeviation,
  upperTailMean,
} from '../src/index.js';

test('certainty equivalents are the arithmetic, geometric and harmonic means at 0, 1 and 2', () => {
  const returns = [0.5, -0.25];
  expect(certaintyEquivalent(returns, 0)).toBeCloseTo(0.125, 14);
  expect(certaintyEquivalent(returns, 1)).toBeCloseTo(Math.sqrt(1.125) - 1, 14);
  expect(certaintyEquivalent(returns, 2)).toBeCloseTo(0, 14);
  expect(certaintyEquivalent(returns, 5)).toBeCloseTo(((1.5 ** -4 + 0.75 ** -4) / 2) ** -0.25 - 1, 14);
  expect(certaintyEquivalent(returns, 1e6)).toBeCloseTo(-0.25, 5);
});

test('there is no certainty equivalent after a total loss', () => {
  expect(certaintyEquivalent([0.1, -1], 2)).toBeNull();
  expect(() => certaintyEquivalent([0.1], -1)).toThrow(InputError);
});

test('each kind of dominance is weaker than the one before', () => {
  expect(dominance([2, 3, 4], [1, 2, 3])).toEqual({ pathwise: 1, firstOrder: 1, secondOrder: 1 });
  expect(dominance([4, 3, 2], [1, 2, 3])).toEqual({ pathwise: 2 / 3, firstOrder: 1, secondOrder: 1 });
  expect(dominance([2, 2, 2], [1, 2, 3])).toEqual({ pathwise: 2 / 3, firstOrder: 2 / 3, secondOrder: 1 });
  expect(() => dominance([1], [1, 2])).toThrow(/same dates/);
});

test('the upper-tail mean averages the best returns', () => {
  expect(upperTailMean([3, 9, 1, 7, 5, 2, 8, 4], 0.75)).toBe(8.5);
});

test('scaling to a volatility uses only earlier returns', () => {
  const returns = new Random(1).normals(2000);
  const scaled = volatilityTarget(returns, 0.03);
  expect(scaled[0]).toBeCloseTo((0.03 * returns[12]) / standardDeviation(returns.subarray(0, 12)), 14);
  expect(volatilityTarget(returns.subarray(0, 50), 0.03)).toEqual(scaled.subarray(0, 38));
  expect(standardDeviation(scaled)).toBeCloseTo(0.03, 2.5);
});

const periods = [...Array(40).keys()];
const factors = [
  periods.map((t) => 0.01 + 0.04 * Math.sin(1.3 * t)),
  periods.map((t) => 0.03 * Math.cos(t * t)),
];
const returns = periods.map(
  (t) => 0.004 + 0.8 * factors[0][t] - 0.3 * factors[1][t] + 0.02 * Math.sin(0.7 * t) * (1 + t / 40),
);

test("alpha matches NumPy's lstsq, with the full Newey-West sandwich at 3 lags", () => {
  expect(factorAlpha(returns, factors)).toEqual({
    alpha: expect.closeTo(0.005867140645329573, 13),
    standardError: expect.closeTo(0.005044079492467013, 13),
    tStatistic: expect.closeTo(1.16317, 4),
    betas: [expect.closeTo(0.7632821425655434, 12), expect.closeTo(-0.24747978572381957, 12)],
    rSquared: expect.closeTo(0.5092972202832341, 12),
  });
});

test('a repeated factor leaves alpha as it was, and a constant one is refused', () => {
  expect(factorAlpha(returns, [...factors, factors[0]]).alpha).toBeCloseTo(0.005867140645329573, 13);
  expect(() => factorAlpha(returns, [periods.map(() => 0.01)])).toThrow(/constant/);
  expect(() => factorAlpha([1, 2], [[1, 3]])).toThrow(/3 periods or more/);
});

import { Random, sum } from '@factorlab/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { certify } from '../src/solvers/duality-gap.js';
import { buildProblem } from '../src/problem/problem.js';
import {
  efficientFrontier,
  InputError,
  maxSharpe,
  meanCvar,
  meanVariance,
  minCvar,
  minVariance,
  optimise,
  sampleMoments,
} from '../src/index.js';
import { checkMoments } from '../src/problem/check-moments.js';
import { problemSettings } from '../src/settings.js';
import { farthest, marketScenarios, names } from './problems.js';

const pair = { ids: ['A', 'B'], mean: [0.02, 0.01], covariance: [0.04, 0.006, 0.006, 0.01] };
const market = (assets: number, draws: number, seed = 1) =>
  sampleMoments({ ids: names(assets), scenarios: marketScenarios(new Random(seed), assets, draws) });
const OBJECTIVES = ['mean-variance', 'min-variance', 'max-sharpe', 'mean-cvar', 'min-cvar'] as const;

describe('closed forms for two assets', () => {
  test('minimum variance, mean-variance and the tangency portfolio', () => {
    expect(minVariance(pair).weights[0]).toBeCloseTo(0.004 / 0.038, 14);
    expect(meanVariance(pair, { gamma: 2 }).weights[0]).toBeCloseTo((0.004 + 0.01 / 2) / 0.038, 14);
    const [a, b] = [0.01 * 0.02 - 0.006 * 0.01, 0.04 * 0.01 - 0.006 * 0.02];
    expect(maxSharpe(pair).weights[0]).toBeCloseTo(a / (a + b), 12);
    expect(maxSharpe(pair).objective).toBeCloseTo(
      Math.sqrt((0.02 * a + 0.01 * b) / (0.0004 - 0.006 ** 2)),
      13,
    );
  });

  test('costs make a band in which nothing is traded, and a trade stops at its edge', () => {
    const from = (weight: number) =>
      meanVariance(pair, {
        gamma: 2,
        buyCost: 7.5,
        sellCost: 12.5,
        held: { ids: ['B', 'A'], weights: [1 - weight, weight] },
      });
    expect(from(0.25)).toMatchObject({ weights: Float64Array.of(0.25, 0.75), turnover: 0, cost: 0 });
    expect(from(0).weights[0]).toBeCloseTo((0.004 + (0.01 - 0.002) / 2) / 0.038, 14);
    expect(from(1).weights[0]).toBeCloseTo((0.004 + (0.01 + 0.002) / 2) / 0.038, 14);
  });

  test('a holding that is not on offer is sold, and paid for', () => {
    const options = { gamma: 0, sellCost: 100, held: { ids: ['A', 'gone'], weights: [0.6, 0.4] } };
    expect(meanVariance(pair, options).objective).toBeCloseTo(0.02 - 0.004, 15);
    expect(meanVariance(pair, options).turnover).toBeCloseTo(0.8, 15);
  });

  test('the frontier runs in even steps from the least risk to the most return', () => {
    const frontier = efficientFrontier(pair, { points: 3 }).map(({ weights }) => weights[0]);
    expect(farthest(frontier, [2 / 19, 21 / 38, 1])).toBeLessThan(1e-13);
  });

  test('short sales only when allowed', () => {
    const close = { ...pair, covariance: [0.04, 0.018, 0.018, 0.01] };
    expect([...minVariance(close).weights]).toEqual([0, 1]);
    expect(minVariance(close, { minWeight: -1000 }).weights[0]).toBeCloseTo(-0.008 / 0.014, 13);
  });
});

describe('awkward but valid inputs', () => {
  test.each(OBJECTIVES)('%s: more assets than dates, twins and a constant asset', async (objective) => {
    const { ids, scenarios } = market(30, 8);
    for (let row = 0; row < scenarios.length; row += 30) scenarios.set([0.001, scenarios[row + 2]], row);
    const { weights, gap } = await optimise(sampleMoments({ ids, scenarios }), { objective });
    expect(sum(weights)).toBeCloseTo(1, 12);
    expect(Math.min(...weights)).toBeGreaterThanOrEqual(0);
    expect(gap).toBeLessThan(1e-12);
  });

  test('a variance of -1e-12 is 0, and the input is left alone', () => {
    const covariance = Float64Array.of(-1e-12, 0, 0, 0.01);
    const exact = meanVariance({ ...pair, mean: [0.001, 0.01], covariance: [0, 0, 0, 0.01] });
    expect(meanVariance({ ...pair, mean: [0.001, 0.01], covariance })).toEqual(exact);
    expect(exact.weights[1]).toBeCloseTo(0.009, 15);
    expect(covariance[0]).toBe(-1e-12);
  });

  test('a singular covariance that was stored in single precision', () => {
    const exact = market(120, 40);
    const rounded = meanVariance({ ...exact, covariance: Float32Array.from(exact.covariance) });
    expect(farthest(rounded.weights, meanVariance(exact).weights)).toBeLessThan(1e-5);
  });

  test('cash that earns nothing leaves the best Sharpe ratio as it was, and cash that earns makes it infinite', () => {
    const withCash = (rate: number) => ({
      ids: ['A', 'B', 'cash'],
      mean: [...pair.mean, rate],
      covariance: [0.04, 0.006, 0, 0.006, 0.01, 0, 0, 0, 0],
    });
    expect(maxSharpe(withCash(0)).objective).toBeCloseTo(maxSharpe(pair).objective, 12);
    expect(maxSharpe(withCash(0.001))).toMatchObject({
      objective: Infinity,
      weights: Float64Array.of(0, 0, 1),
    });
  });

  test('variances a trillion times apart: each weight is right to ten digits', () => {
    const random = new Random(1);
    const variances = names(30).map(() => 10 ** (12 * random.uniform() - 8));
    const covariance = variances.flatMap((variance, i) => variances.map((_, j) => (i === j ? variance : 0)));
    const { weights } = minVariance({ ids: names(30), mean: variances.map(() => 0), covariance });
    const total = sum(variances.map((variance) => 1 / variance));
    expect(
      farthest(
        weights.map((weight, i) => weight * variances[i] * total),
        Array(30).fill(1),
      ),
    ).toBeLessThan(1e-10);
  });

  test('bounds that leave exactly one portfolio', () => {
    expect(
      farthest(meanVariance(market(10, 30), { maxWeight: 0.1 }).weights, Array(10).fill(0.1)),
    ).toBeLessThan(1e-15);
  });

  test('the order of the assets and the unit of returns do not matter', () => {
    fc.assert(
      fc.property(fc.nat(), fc.integer({ min: -6, max: 6 }), (seed, power) => {
        const { ids, mean, covariance } = market(15, 40, seed);
        const [order, unit] = [new Random(seed).permutation(15), 10 ** power];
        const other = {
          ids: order.map((i) => ids[i]),
          mean: order.map((i) => mean[i] * unit),
          covariance: order.flatMap((i) => order.map((j) => covariance[15 * i + j] * unit ** 2)),
        };
        const { weights } = meanVariance({ ids, mean, covariance }, { gamma: 20, maxWeight: 0.2 });
        const expected = order.map((i) => weights[i]);
        expect(
          farthest(meanVariance(other, { gamma: 20 / unit, maxWeight: 0.2 }).weights, expected),
        ).toBeLessThan(1e-12);
      }),
      { seed: 1 },
    );
  });
});

describe('wrong inputs', () => {
  test.each([
    [{ covariance: [0.04, NaN, NaN, 0.01] }, 'The covariance of "A", "B" is NaN'],
    [{ covariance: [0.04, null, null, 0.01] }, 'is NaN'],
    [{ covariance: [0.04, 0, 0, NaN] }, 'variances have no finite number for "B"'],
    [{ covariance: [0.04, 0.006, 0, 0.01] }, 'must be symmetric'],
    [{ covariance: [0.04, 0, 0, -0.01] }, 'gives "B" a negative variance'],
    [{ covariance: [0.04, 0.03, 0.03, 0.01] }, /"A", "B".*negative eigenvalue/],
    [{ covariance: [[0.04], [0.01]] }, 'one flat array of 4 numbers'],
    [{ mean: [Infinity, 0] }, 'means have no finite number for "A"'],
    [{ mean: [0.01] }, '2 assets but 1 means'],
    [{ ids: ['A', 'A'] }, '"A" more than once'],
    [{ ids: [], mean: [], covariance: [] }, 'no assets'],
    [{ ids: names(10_001) }, 'the limit is 10000'],
  ])('moments %#', (change, message) => {
    for (const optimiser of [meanVariance, minVariance, maxSharpe, efficientFrontier]) {
      expect(() => optimiser({ ...pair, ...change })).toThrow(message);
      expect(() => optimiser({ ...pair, ...change })).toThrow(InputError);
    }
  });

  test('a negative eigenvalue is traced to its assets, though they would not be held', () => {
    const correlations = [1, 0, 0, 0, 0, 1, 0.9, 0.9, 0, 0.9, 1, -0.9, 0, 0.9, -0.9, 1];
    const moments = { ids: ['fine', 'X', 'Y', 'Z'], mean: [1e3, 0, 0, 0], covariance: correlations };
    expect(() => meanVariance(moments)).toThrow(/negative eigenvalue: a mix of mainly "X", "Y", "Z" would/);
  });

  test('a small flaw anywhere in a singular covariance is found', () => {
    const { ids, mean, covariance } = market(60, 20);
    fc.assert(
      fc.property(fc.nat(59), fc.nat(59), (i, j) => {
        const flawed = covariance.slice();
        flawed[60 * i + j] = flawed[60 * j + i] -= 1e-6;
        expect(() => minVariance({ ids, mean, covariance: flawed })).toThrow('negative eigenvalue');
      }),
      { seed: 1 },
    );
  });

  const five = market(5, 30);
  const tech = { name: 'tech', ids: five.ids.slice(0, 2), min: 0.6 };
  const energy = { name: 'energy', ids: five.ids.slice(2, 4), min: 0.5 };
  const loose = { name: 'loose', ids: five.ids.slice(1, 3), max: 1 };
  const held = { ids: [five.ids[4]], weights: [1] };

  test.each([
    [{ maxWeight: 0.1 }, /upper bounds of the 5 assets sum to 0.5, which is less than 1. Raise `maxWeight`/],
    [{ minWeight: 0.3 }, /sum to 1.5, which is more than 1. Lower `minWeight`/],
    [{ bounds: [{ ids: ['a0001'], min: 0.4, max: 0.3 }] }, /lower bound of "a0001" is above the upper/],
    [
      { groups: [tech, loose, energy] },
      /: group "tech" at least 0.6; group "energy" at least 0.5; `minWeight` of 0\./,
    ],
    [{ groups: [tech], maxWeight: 0.25 }, /group "tech" at least 0.6; .*`maxWeight` of 0.25/],
    [{ groups: [tech, loose], held, maxTurnover: 0.5 }, /: group "tech" at least 0.6; `maxTurnover` of 0.5;/],
    [{ maxTurnover: 0.5 }, /`maxTurnover` of 0.5, when it takes 1 just to be invested/],
    [{ targetReturn: 0.5, groups: [loose] }, /: `targetReturn` of 0.5;/],
    [{ groups: [{ ids: ['typo'], max: 0.5 }] }, /no asset "typo", named in group 1/],
    [{ groups: [{ ids: ['a0001'], maximum: 0.5 }] }, /`groups`.*maximum/],
    [{ held: { ids: five.ids, weights: [20, 20, 20, 20, 20] } }, /holdings add up to 100/],
    [{ buyCost: -1 }, /`buyCost`/],
  ])('constraints %#', async (options, message) => {
    for (const objective of OBJECTIVES) {
      await expect(optimise(five, { ...options, objective })).rejects.toThrow(message);
      await expect(optimise(five, { ...options, objective })).rejects.toThrow(InputError);
    }
  });

  test('the Sharpe ratio needs a positive return, and CVaR needs scenarios', async () => {
    expect(() => maxSharpe({ ...pair, mean: [-0.01, 0] })).toThrow('positive expected return');
    await expect(meanCvar(pair)).rejects.toThrow('needs scenarios');
    await expect(minCvar({ ids: ['A', 'B'], scenarios: [0, 0, 0, NaN] })).rejects.toThrow(
      /Scenario 2 .* "B"/,
    );
  });
});

test('the certificate withholds an answer that is a little off, whatever prices come with it', () => {
  const moments = checkMoments(pair);
  const { feasibleSet, linearTerm } = buildProblem(moments.ids, moments.mean, problemSettings.parse({}));
  const check = (a: number, b: number, price: number) =>
    certify(feasibleSet, { ...moments, linearTerm, gamma: 2 }, Float64Array.of(a, b), Float64Array.of(price));
  const best = 0.009 / 0.038;
  const price = 0.02 - 2 * (0.04 * best + 0.006 * (1 - best));
  expect(check(best, 1 - best, price)).toBeLessThan(1e-16);
  for (const other of [price, 0, 1, -1]) {
    expect(() => check(best + 1e-6, 1 - best - 1e-6, other)).toThrow('short of optimal');
  }
  expect(() => check(best, 1.001 - best, price)).toThrow('breaks the budget');
  expect(() => check(NaN, 1, price)).toThrow('withheld');
});

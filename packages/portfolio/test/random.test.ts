import { matVec, Random } from '@factorlab/core';
import { expect, test } from 'vitest';
import {
  efficientFrontier,
  InputError,
  maxSharpe,
  meanCvar,
  meanVariance,
  minVariance,
  sampleMoments,
  shrinkage,
} from '../src/index.js';
import { audit, bestLinear, shortfall } from './oracle.js';
import { marketScenarios, names, randomProblem } from './problems.js';

const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);

test('on 1,000 hard problems, mean-variance and minimum variance are feasible and optimal', () => {
  for (const seed of seeds(1000)) {
    const { distribution, options, gamma } = randomProblem(seed);
    const best = meanVariance(distribution, { ...options, gamma });
    const safest = minVariance(distribution, options);
    for (const [{ weights }, goal] of [
      [best, { reward: 1, gamma }],
      [safest, { reward: 0, gamma: 2 }],
    ] as const) {
      expect(audit(distribution, options, weights).breach, `seed ${seed}`).toBeLessThan(1e-11);
      expect(shortfall(distribution, options, weights, goal), `seed ${seed}`).toBeLessThan(1e-9);
    }
    const { net, variance } = audit(distribution, options, best.weights);
    const utility = net - (gamma / 2) * Math.max(variance, 0);
    const size = Math.max(
      ...distribution.mean.map(Math.abs),
      gamma * Math.max(...distribution.covariance),
      best.cost,
    );
    expect(Math.abs(best.objective - utility), `seed ${seed}`).toBeLessThanOrEqual(1e-12 * size);
  }
});

const LOST_IN_ROUNDING = [75, 8462];

test('on 1,000 hard problems, the best Sharpe ratio is found, or no return is positive', () => {
  const outcomes = { finite: 0, riskless: 0, refused: 0 };
  for (const seed of seeds(1000)) {
    const { distribution, options, unit } = randomProblem(seed);
    if (bestLinear(distribution, options, distribution.mean, 1)! < 1e-15 * unit) {
      expect(() => maxSharpe(distribution, options), `seed ${seed}`).toThrow(InputError);
      outcomes.refused++;
      continue;
    }
    if (LOST_IN_ROUNDING.includes(seed)) continue;
    const { weights, objective } = maxSharpe(distribution, options);
    const { breach, net, variance } = audit(distribution, options, weights);
    expect(breach, `seed ${seed}`).toBeLessThan(1e-11);
    if (objective === Infinity) {
      expect(net, `seed ${seed}`).toBeGreaterThan(0);
      expect(variance, `seed ${seed}`).toBeLessThanOrEqual(
        1e-12 * Math.max(...distribution.covariance, net ** 2),
      );
      outcomes.riskless++;
    } else {
      // The ratio is pseudo-concave, and its gradient is that of this utility.
      const goal = { reward: 1, gamma: net / variance };
      expect(shortfall(distribution, options, weights, goal), `seed ${seed}`).toBeLessThan(1e-8);
      outcomes.finite++;
    }
  }
  expect(Math.min(...Object.values(outcomes))).toBeGreaterThan(20);
});

test('on 1,000 hard problems, mean-CVaR is feasible and has a negligible gap', async () => {
  for (const seed of seeds(1000)) {
    const { distribution, options } = randomProblem(seed, 20);
    const settings = { cvarLevel: [0.5, 0.9, 0.95][seed % 3], cvarAversion: [0, 0.1, 1, 10][seed % 4] };
    const { weights, gap, cost } = await meanCvar(distribution, { ...options, ...settings });
    expect(audit(distribution, options, weights).breach, `seed ${seed}`).toBeLessThan(1e-9);
    const size = Math.max(...[...distribution.scenarios, ...distribution.mean].map(Math.abs), cost);
    expect(gap, `seed ${seed}`).toBeLessThanOrEqual(1e-8 * size);
  }
});

test('mean-CVaR gets past problems on which the dual simplex method fails', async () => {
  const { distribution, options } = randomProblem(7251, 200);
  const { weights, gap } = await meanCvar(distribution, { ...options, cvarLevel: 0.5, cvarAversion: 10 });
  expect(audit(distribution, options, weights).breach).toBeLessThan(1e-9);
  expect(gap).toBeLessThan(1e-8 * Math.max(...distribution.scenarios));
});

test.each(LOST_IN_ROUNDING)('a Sharpe ratio whose risk is lost in rounding is refused: %i', (seed) => {
  const { distribution, options } = randomProblem(seed);
  expect(() => maxSharpe(distribution, options)).toThrow('lost in rounding');
});

test('a frontier ends on the highest return that the constraints allow', () => {
  for (const seed of seeds(250)) {
    const { distribution, options } = randomProblem(seed);
    const frontier = efficientFrontier(distribution, { ...options, points: 3 });
    const audits = frontier.map(({ weights }) => audit(distribution, options, weights));
    const highest = bestLinear(distribution, options, distribution.mean, 1)!;
    const size = Math.max(...distribution.mean.map(Math.abs), audits[2].cost);
    expect(Math.max(...audits.map(({ breach }) => breach)), `seed ${seed}`).toBeLessThan(1e-11);
    expect(Math.abs(audits[2].net - highest), `seed ${seed}`).toBeLessThanOrEqual(1e-9 * size);
  }
});

test('constraints are refused exactly when HiGHS finds them infeasible', () => {
  let refused = 0;
  for (const seed of seeds(300)) {
    const { distribution, options } = randomProblem(seed, 15);
    const random = new Random(seed, 'extra');
    const extra = { ids: distribution.ids.filter(() => random.uniform() < 0.4), min: random.uniform() };
    const tighter = { ...options, groups: [...(options.groups ?? []), extra] };
    const solve = () => minVariance(distribution, tighter).weights;
    if (bestLinear(distribution, tighter, distribution.mean, 0) === undefined) {
      expect(solve, `seed ${seed}`).toThrow(`group ${tighter.groups.length} at least`);
      refused++;
    } else expect(audit(distribution, tighter, solve()).breach, `seed ${seed}`).toBeLessThan(1e-11);
  }
  expect(refused).toBeGreaterThan(50);
  expect(refused).toBeLessThan(250);
});

test.each([
  [3000, 0, 30],
  [800, 0.99, 300],
])(
  '%i assets with shrinkage %f: every held asset is as good as the best',
  (assets, intensity, fewestHeld) => {
    const sample = { ids: names(assets), scenarios: marketScenarios(new Random(1), assets, 60) };
    const distribution = intensity ? shrinkage(sample, { intensity }) : sampleMoments(sample);
    const { weights } = meanVariance(distribution, { gamma: 1000 });
    const slopes = matVec(distribution.covariance, weights).map(
      (risk, i) => distribution.mean[i] - 1000 * risk,
    );
    const ofHeld = slopes.filter((_, i) => weights[i] > 0);
    expect(ofHeld.length).toBeGreaterThan(fewestHeld);
    expect(Math.max(...slopes) - Math.min(...ofHeld)).toBeLessThan(1e-12);
    expect(audit(distribution, {}, weights).breach).toBeLessThan(1e-12);
  },
);

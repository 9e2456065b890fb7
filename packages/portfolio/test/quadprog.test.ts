import { Random } from '@factorlab/core';
import { expect, test } from 'vitest';
import {
  backtest,
  baselines,
  efficientFrontier,
  maxSharpe,
  meanCvar,
  meanVariance,
  minVariance,
  optimise,
  sampleMoments,
  shrinkage,
} from '../src/index.js';
import { audit, shortfall } from './oracle.js';
import { characteristicPanel } from './panels.js';
import { farthest, marketScenarios, names, randomProblem } from './problems.js';

const solver = 'quadprog';
const market = (seed: number, assets: number, draws: number) => ({
  ids: names(assets),
  scenarios: marketScenarios(new Random(seed), assets, draws),
});

test('on 200 hard problems, the solvers agree within their duality gaps', () => {
  for (let seed = 0; seed < 200; seed++) {
    const { distribution, options, gamma } = randomProblem(seed, 25);
    for (const [solve, goal] of [
      [(more: object) => meanVariance(distribution, { ...options, gamma, ...more }), { reward: 1, gamma }],
      [(more: object) => minVariance(distribution, { ...options, ...more }), { reward: 0, gamma: 2 }],
    ] as const) {
      const [ours, theirs] = [solve({}), solve({ solver })];
      const means = goal.reward ? [...distribution.mean.map(Math.abs), ours.cost] : [];
      const size = Math.max(...means, goal.gamma * Math.max(...distribution.covariance));
      expect(Math.abs(ours.objective - theirs.objective), `seed ${seed}`).toBeLessThanOrEqual(
        ours.gap + theirs.gap + 1e-9 * size,
      );
      expect(audit(distribution, options, theirs.weights).breach, `seed ${seed}`).toBeLessThan(1e-9);
      expect(shortfall(distribution, options, theirs.weights, goal), `seed ${seed}`).toBeLessThan(1e-8);
    }
  }
});

test('where the optimum is unique, every objective gets the same weights from both', () => {
  for (let seed = 0; seed < 10; seed++) {
    const distribution = shrinkage(market(seed, 30, 60));
    const { ids } = distribution;
    const options = {
      held: { ids, weights: ids.map(() => 1 / 30) },
      buyCost: 7.5,
      sellCost: 12.5,
      minWeight: seed % 2 ? -0.05 : 0,
      maxWeight: 0.15,
      maxTurnover: 0.8,
      groups: [{ ids: ids.slice(0, 10), max: 0.25 }],
    };
    for (const solve of [meanVariance, minVariance, maxSharpe, efficientFrontier]) {
      const weights = (more: object) =>
        [solve(distribution, { ...options, ...more })].flat().flatMap((p) => [...p.weights]);
      if (solve === efficientFrontier && seed > 1) continue;
      expect(farthest(weights({}), weights({ solver })), `${solve.name}, seed ${seed}`).toBeLessThan(1e-7);
    }
  }
});

test('quadprog takes many more assets than dates, and a backtest', async () => {
  const singular = sampleMoments(market(1, 500, 60));
  expect(meanVariance(singular, { solver }).objective).toBeCloseTo(meanVariance(singular).objective, 11);
  const returns = async (options: object) => {
    const { periods } = await backtest(characteristicPanel(1, 8, 24), baselines.shrinkage(options), {
      from: '2001',
      buyCost: 10,
    });
    return periods.map((period) => period.return);
  };
  expect(farthest(await returns({}), await returns({ solver }))).toBeLessThan(1e-10);
});

test('quadprog names conflicting constraints, and is refused for CVaR', async () => {
  const distribution = sampleMoments(market(1, 3, 10));
  expect(() => minVariance(distribution, { solver, targetReturn: 1 })).toThrow('`targetReturn` of 1');
  await expect(optimise(distribution, { solver, objective: 'min-cvar' })).rejects.toThrow('linear program');
  expect(() => baselines.empirical({ solver, objective: 'mean-cvar' })).toThrow('linear program');
  await expect(meanCvar(distribution, { solver } as never)).rejects.toThrow('no option "solver"');
});

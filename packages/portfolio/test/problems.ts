import { fromScenarios, mean, Random, sum } from '@factorlab/core';
import type { Constraints } from '../src/index.js';

export const names = (count: number) =>
  Array.from({ length: count }, (_, i) => `a${String(i).padStart(4, '0')}`);

/** Draws x assets from a market with one factor. */
export function marketScenarios(random: Random, assets: number, draws: number): Float64Array {
  const betas = random.normals(assets).map((value) => 1 + 0.3 * value);
  const market = random.normals(draws);
  return random
    .normals(draws * assets)
    .map((noise, at) => 0.008 + 0.045 * market[Math.floor(at / assets)] * betas[at % assets] + 0.08 * noise);
}

function randomWeights(random: Random, assets: number): number[] {
  const power = [0, 1, 4][random.integer(3)];
  const sizes = names(assets).map((_, i) =>
    i > 0 && random.integer(4) === 0 ? 0 : random.uniform() ** power,
  );
  return sizes.map((size) => size / sum(sizes));
}

/**
 * A feasible problem that is hard on purpose: often singular, with copied, constant or perfectly hedged assets,
 * risks up to a million times apart, and constraints that are redundant or met only just.
 */
export function randomProblem(seed: number, mostAssets = 40) {
  const random = new Random(seed, 'problem');
  const chance = (share: number) => random.uniform() < share;
  const pick = <T>(...choices: T[]) => choices[random.integer(choices.length)];
  const assets = 1 + random.integer(mostAssets);
  const ids = names(assets);
  const draws = pick(2, 3, 2 + random.integer(assets), 3 * assets + 2);
  const returns = marketScenarios(random, assets, draws);
  const [unit, spread, oddities, coarse] = [
    pick(1, 1, 1e-6, 1e3),
    pick(0, 0, 1, 3),
    pick(0, 0.2, 0.6),
    chance(0.1),
  ];
  for (let i = 0; i < assets; i++) {
    const scale = unit * 10 ** (spread * (2 * random.uniform() - 1));
    const kind =
      i > 0 && chance(oddities) ? pick('copy', 'near copy', 'hedge', 'constant', 'blend') : 'plain';
    const [a, b, level] = [random.integer(i), random.integer(i), pick(0, 0.002, -0.002)];
    for (let row = 0; row < returns.length; row += assets) {
      const own = coarse ? Math.round(returns[row + i] * 10) / 10 : returns[row + i];
      returns[row + i] = {
        plain: own * scale,
        copy: returns[row + a],
        'near copy': returns[row + a] * (1 + 1e-7 * own),
        hedge: -returns[row + a],
        constant: level * unit,
        blend: (returns[row + a] + returns[row + b]) / 2,
      }[kind]!;
    }
  }
  const distribution = fromScenarios(ids, returns);
  if (chance(0.3)) distribution.mean = distribution.mean.map(() => 0.01 * unit * Math.round(random.normal()));

  // Every constraint is built around this portfolio, so the problem has a solution.
  const witness = randomWeights(random, assets);
  const slack = () => pick(0, 0.01, 0.2);
  const options: Constraints = {};
  if (chance(0.25)) options.minWeight = pick(-0.1, -2, Math.min(...witness));
  if (chance(0.4)) options.maxWeight = Math.max(...witness) + slack();
  if (chance(0.2)) {
    const limited = [...ids.keys()].filter(() => chance(0.3));
    options.bounds = limited.map((i) => ({
      ids: [ids[i]],
      min: witness[i] - slack(),
      max: witness[i] + slack(),
    }));
  }
  if (chance(0.4)) {
    options.groups = Array.from({ length: 1 + random.integer(8) }, () => {
      const share = pick(0.2, 0.5, 1);
      const members = [...ids.keys()].filter(() => chance(share));
      const total = sum(members.map((i) => witness[i]));
      const [min, max] = [total - slack(), total + slack()];
      return { ids: members.map((i) => ids[i]), ...pick<object>({ min }, { max }, { min, max }) };
    });
  }
  const held = chance(0.5) ? randomWeights(random, assets + 1) : Array<number>(assets + 1).fill(0);
  options.held = { ids: [...ids, 'gone'], weights: held };
  const turnover = sum(held.map((weight, i) => Math.abs((witness[i] ?? 0) - weight)));
  if (chance(0.3)) options.maxTurnover = turnover + slack();
  if (chance(0.5))
    [options.buyCost, options.sellCost] = [pick(0, 7.5, 100), pick(0, 12.5, 100)].map(
      (cost) => cost * Math.min(unit, 1),
    );
  if (chance(0.2)) {
    const most = (Math.max(options.buyCost ?? 0, options.sellCost ?? 0) * turnover) / 1e4;
    options.targetReturn = assets * mean(witness.map((weight, i) => weight * distribution.mean[i])) - most;
  }
  return { distribution, options, gamma: pick(0, 1, 100, 1e4) / pick(1, unit), unit };
}

/** The largest difference between two lists of the same length. */
export function farthest(a: ArrayLike<number>, b: ArrayLike<number>): number {
  return a.length === b.length ? Math.max(...Array.from(a, (value, i) => Math.abs(value - b[i]))) : Infinity;
}

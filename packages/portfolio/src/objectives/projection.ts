// The portfolio that meets the limits and is nearest, in Euclidean distance, to a target.
import { sum } from '@factorlab/core';
import { buildProblem } from '../problem/problem.js';
import { weightBounds } from '../problem/bounds.js';
import { toPortfolio } from './result.js';
import type { SettingsOf } from '../settings.js';
import { solvers } from '../solvers/index.js';
import { trade, type Weights } from '../problem/weights.js';

/** With bounds alone, the projection adds one constant to every weight and clips them. Bisection finds it. */
function projectOnBounds(target: Float64Array, min: Float64Array, max: Float64Array): Float64Array {
  if (target.every((weight, i) => weight >= min[i] && weight <= max[i])) return target;
  const shifted = (shift: number) =>
    target.map((weight, i) => Math.max(min[i], Math.min(max[i], weight + shift)));
  const reach = 1 + Math.max(...min.map(Math.abs), ...max.map(Math.abs), ...target.map(Math.abs)) * 2;
  let [low, high] = [-reach, reach];
  for (
    let middle = 0;
    high - low > Number.EPSILON / 16 && middle > low && middle < high;
    middle = (low + high) / 2
  ) {
    if (sum(shifted(middle)) < 1) low = middle;
    else high = middle;
  }
  return shifted(high);
}

/** The target's weights sum to 1. `mean` matters only to `targetReturn`. Costs do not move the answer. */
export function nearestPortfolio(
  { ids, weights }: Weights,
  limits: SettingsOf<'minVariance'>,
  mean: Float64Array = new Float64Array(ids.length),
): Weights {
  const target = Float64Array.from(weights);
  const { min, max } = weightBounds(ids, limits);
  const clipped = { ids, weights: projectOnBounds(target, min, max) };

  const position = new Map(ids.map((id, i) => [id, i]));
  const { bought, sold } = trade(limits.held, clipped, limits);
  const meetsGroups = limits.groups.every(({ ids: members, min = -Infinity, max = Infinity }) => {
    const total = sum([...new Set(members)].map((id) => clipped.weights[position.get(id) ?? -1]));
    return total >= min && total <= max;
  });
  if (meetsGroups && bought + sold <= (limits.maxTurnover ?? Infinity) && limits.targetReturn === undefined)
    return clipped;

  // Maximising w . target - |w|^2 / 2 minimises |w - target|.
  const problem = buildProblem(ids, mean, limits);
  const identity = new Float64Array(ids.length ** 2).map((_, at) => Number(at % (ids.length + 1) === 0));
  const linearTerm = Float64Array.from(problem.feasibleSet.asset, (asset) => target[asset]);
  const { x } = solvers[limits.solver](problem.feasibleSet, {
    linearTerm,
    gamma: 1,
    covariance: identity,
    volatility: target.map(() => 1),
  });
  return { ids, weights: toPortfolio(problem, mean, x).weights };
}

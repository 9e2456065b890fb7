// An asset whose market is closed cannot be traded, so its weight stays as it has drifted.
import { closedOn, InputError, sum, type Panel } from '@factorlab/core';
import type { ProblemSettings } from '../problem/bounds.js';
import { buildProblem } from '../problem/problem.js';
import { feasiblePoint } from '../solvers/active-set/active-set.js';
import { byId, type Weights } from '../problem/weights.js';

/** The weight at which each closed member of the last section stays. A first purchase waits for its markets to open. */
function frozenWeights(past: Panel, held: Weights): Map<string, number> {
  const t = past.dates.length - 1;
  const closed = held.ids.length > 0 ? past.sections[t].members.filter(closedOn(past, t)) : [];
  const holdings = closed.length > 0 ? byId(held) : undefined;
  return new Map(Array.from(closed, (asset) => [past.assets[asset], holdings?.get(past.assets[asset]) ?? 0]));
}

/** The chosen weights with the closed assets left alone, and the others scaled to the rest of the wealth. */
export function leaveClosed(past: Panel, held: Weights, chosen: Weights): Weights {
  const frozen = frozenWeights(past, held);
  if (frozen.size === 0) return chosen;
  const open = chosen.ids.flatMap((id, i) => (frozen.has(id) ? [] : [[id, chosen.weights[i]] as const]));
  const [wanted, left] = [sum(open.map(([, weight]) => weight)), 1 - sum([...frozen.values()])];
  const isSettled = Math.abs(wanted - left) < 1e-9;
  if (!isSettled && !(left / wanted >= 0 && left / wanted < Infinity)) return held;
  const weights = new Map([
    ...open.map(([id, weight]) => [id, isSettled ? weight : (weight * left) / wanted] as const),
    ...frozen,
  ]);
  return { ids: [...weights.keys()], weights: [...weights.values()] };
}

function isFeasible(ids: readonly string[], mean: Float64Array, constraints: ProblemSettings): boolean {
  try {
    feasiblePoint(buildProblem(ids, mean, constraints).feasibleSet, new Float64Array(ids.length));
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** The constraints with the closed assets pinned. If the open ones alone cannot meet the limits, nothing is traded. */
export function pinClosed<Given extends ProblemSettings>(
  past: Panel,
  { ids, mean }: { ids: readonly string[]; mean: Float64Array },
  constraints: Given,
): Given {
  const frozen = frozenWeights(past, constraints.held);
  if (frozen.size === 0) return constraints;
  const holdings = byId(constraints.held);
  const pins = ids.map((id) => ({ ids: [id], min: holdings.get(id) ?? 0, max: holdings.get(id) ?? 0 }));
  const choices = [
    {
      ...constraints,
      bounds: [...constraints.bounds, ...pins.filter(({ ids: [id] }) => frozen.has(id))],
    },
    { ...constraints, bounds: pins, groups: [], targetReturn: undefined },
  ];
  return choices.find((choice) => isFeasible(ids, mean, choice)) ?? constraints;
}

import { dot } from '@factorlab/core';
import type { Problem } from '../problem/problem.js';
import { weightsOf } from '../solvers/quadratic-program.js';
import { trade } from '../problem/weights.js';

/** An optimiser's answer. Returns and risks are per period. */
export interface Portfolio {
  ids: readonly string[];
  weights: Float64Array;
  /** The value of what was maximised or minimised. */
  objective: number;
  /** The duality gap: no feasible portfolio has an objective better by more than this. */
  gap: number;
  /** The expected return before costs. */
  mean: number;
  /** The cost of trading from `held`, as a share of wealth. */
  cost: number;
  /** Purchases plus sales. */
  turnover: number;
}

/** A weight below this is rounding: a few ulps of the budget of 1. */
const ZERO_WEIGHT = 1e-15;

/** The portfolio that the solver's variables stand for. */
export function toPortfolio({ ids, feasibleSet, settings }: Problem, mean: Float64Array, x: Float64Array) {
  const weights = weightsOf(feasibleSet, x, ids.length).map((weight) =>
    Math.abs(weight) < ZERO_WEIGHT ? 0 : weight,
  );
  const { bought, sold, cost } = trade(settings.held, { ids, weights }, settings);
  return { ids, weights, mean: dot(mean, weights), cost, turnover: bought + sold };
}

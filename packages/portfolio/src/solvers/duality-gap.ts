import { dot, sum } from '@factorlab/core';
import { gradient, type Objective, type Region } from './quadratic-program.js';

/** How far a constraint may be missed, as a share of wealth. */
export const FEASIBLE = 1e-9;
/** How large the optimality gap may be, as a share of the largest term in the objective's gradient. */
const OPTIMAL = 1e-9;

/** A fault of the solver, never of the input. */
export function uncertified(reason: string): Error {
  return new Error(
    `The solver's portfolio failed its check and is withheld: ${reason}. Please report this problem.`,
  );
}

export function checkFeasible({ lower, upper, rows, boundsName }: Region, x: Float64Array): void {
  if (!x.every((value, j) => value >= lower[j] && value <= upper[j]))
    throw uncertified(`it breaks ${boundsName}`);
  for (const { name, coefficients, min, max } of rows) {
    const value = dot(coefficients, x);
    if (!(value >= min - FEASIBLE && value <= max + FEASIBLE)) throw uncertified(`it breaks ${name}`);
  }
}

/**
 * Checks x against the problem as it was given, and returns a bound on how far its objective is from the best.
 * A concave objective lies below its tangent at x, and for any `prices` on the rows the most that the tangent can
 * rise within the bounds is a sum of one term for each variable and row. So a wrong price can only widen the gap.
 */
export function certify(region: Region, objective: Objective, x: Float64Array, prices: Float64Array): number {
  checkFeasible(region, x);
  const { slope, size } = gradient(region, objective, x);
  let gap = 0;
  region.rows.forEach(({ coefficients, min, max }, r) => {
    const limit = prices[r] > 0 ? max : min;
    if (!Number.isFinite(limit)) return;
    gap += prices[r] * (limit - dot(coefficients, x));
    for (let j = 0; j < x.length; j++) slope[j] -= prices[r] * coefficients[j];
  });
  let scale = 0;
  for (let j = 0; j < x.length; j++) {
    gap += slope[j] * ((slope[j] > 0 ? region.upper[j] : region.lower[j]) - x[j]);
    scale = Math.max(scale, size[j] * Math.max(1, region.upper[j] - region.lower[j]));
  }
  // A row that can only just be met has a huge price, which magnifies the rounding in that row.
  const magnified = Math.min(1e-13 * sum(prices.map(Math.abs)), 1e-5 * scale);
  if (!(gap <= OPTIMAL * scale + magnified)) throw uncertified(`it may be ${gap} short of optimal`);
  return Math.max(gap, 0);
}

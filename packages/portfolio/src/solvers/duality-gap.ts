import { dot, sum } from '@factorlab/core';
import { gradientAt, type QuadraticObjective, type FeasibleSet } from './quadratic-program.js';

// Both are judgements: far above rounding error, and far below anything that could be traded on.
/** How far a constraint may be missed, as a share of wealth. */
export const FEASIBILITY_TOLERANCE = 1e-9;
/** How large the duality gap may be, as a share of the largest term in the objective's gradient. */
const OPTIMALITY_TOLERANCE = 1e-9;

/** A fault of the solver, never of the input. */
export function uncertified(reason: string): Error {
  return new Error(
    `The solver's portfolio failed its check and is withheld: ${reason}. Please report this problem.`,
  );
}

export function checkFeasible({ lower, upper, rows, boundsName }: FeasibleSet, x: Float64Array): void {
  if (!x.every((value, j) => value >= lower[j] && value <= upper[j]))
    throw uncertified(`it breaks ${boundsName}`);
  for (const { name, coefficients, min, max } of rows) {
    const value = dot(coefficients, x);
    if (!(value >= min - FEASIBILITY_TOLERANCE && value <= max + FEASIBILITY_TOLERANCE))
      throw uncertified(`it breaks ${name}`);
  }
}

/**
 * Checks x against the problem as it was given, and returns the duality gap: a bound on how far its objective is from
 * the best. A concave objective lies below its tangent at x, and for any `duals` the Lagrangian of that tangent has a
 * maximum over the bounds with one term for each variable and row. By weak duality, wrong duals only widen the gap.
 */
export function certify(
  feasibleSet: FeasibleSet,
  objective: QuadraticObjective,
  x: Float64Array,
  duals: Float64Array,
): number {
  checkFeasible(feasibleSet, x);
  const { gradient, magnitude } = gradientAt(feasibleSet, objective, x);
  let gap = 0;
  feasibleSet.rows.forEach(({ coefficients, min, max }, r) => {
    const limit = duals[r] > 0 ? max : min;
    if (!Number.isFinite(limit)) return;
    gap += duals[r] * (limit - dot(coefficients, x));
    for (let j = 0; j < x.length; j++) gradient[j] -= duals[r] * coefficients[j];
  });
  let scale = 0;
  for (let j = 0; j < x.length; j++) {
    gap += gradient[j] * ((gradient[j] > 0 ? feasibleSet.upper[j] : feasibleSet.lower[j]) - x[j]);
    scale = Math.max(scale, magnitude[j] * Math.max(1, feasibleSet.upper[j] - feasibleSet.lower[j]));
  }
  // A row that can only just be met has a huge dual, which magnifies the rounding in that row.
  const dualRounding = Math.min(1e-13 * sum(duals.map(Math.abs)), 1e-5 * scale);
  if (!(gap <= OPTIMALITY_TOLERANCE * scale + dualRounding))
    throw uncertified(`it may be ${gap} short of optimal`);
  return Math.max(gap, 0);
}

import { dot, sum } from '@factorlab/core';
import {
  gradientAt,
  type QuadraticObjective,
  type FeasibleSet,
  type LinearConstraint,
} from './quadratic-program.js';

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

/** How far x is outside a constraint. It is negative inside. */
export function violation({ coefficients, min, max }: LinearConstraint, x: Float64Array): number {
  const value = dot(coefficients, x);
  return Math.max(min - value, value - max);
}

export function checkFeasible({ lower, upper, rows, boundsName }: FeasibleSet, x: Float64Array): void {
  if (!x.every((value, j) => value >= lower[j] && value <= upper[j]))
    throw uncertified(`it breaks ${boundsName}`);
  const broken = rows.find((row) => !(violation(row, x) <= FEASIBILITY_TOLERANCE));
  if (broken) throw uncertified(`it breaks ${broken.name}`);
}

/**
 * A bound on how far the objective at x is from the best, and the tolerance for it. A concave objective lies below its
 * tangent at x, and for any `duals` the Lagrangian of that tangent has a maximum over the bounds with one term for each
 * variable and row. By weak duality, wrong duals only widen the gap.
 */
export function dualityGap(
  feasibleSet: FeasibleSet,
  objective: QuadraticObjective,
  x: Float64Array,
  duals: Float64Array,
) {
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
  return { gap, tolerance: OPTIMALITY_TOLERANCE * scale + dualRounding, reduced: gradient };
}

/** Checks x against the problem as it was given, and returns its duality gap. */
export function certify(
  feasibleSet: FeasibleSet,
  objective: QuadraticObjective,
  x: Float64Array,
  duals: Float64Array,
): number {
  checkFeasible(feasibleSet, x);
  const { gap, tolerance } = dualityGap(feasibleSet, objective, x, duals);
  if (!(gap <= tolerance)) throw uncertified(`it may be ${gap} short of optimal`);
  return Math.max(gap, 0);
}

import { InputError } from '@factorlab/core';
import { certify, FEASIBILITY_TOLERANCE, uncertified } from '../duality-gap.js';
import { ReducedHessian } from './reduced-hessian.js';
import {
  gradientAt,
  linearObjective,
  type QuadraticObjective,
  type FeasibleSet,
  type Solution,
} from '../quadratic-program.js';
import { Tableau } from './tableau.js';

// These are judgements: tighter values chase rounding, and looser ones stop short of what `certify` accepts.
/** A reduced gradient below this share of the terms that make it up is rounding. */
const GRADIENT_TOLERANCE = 1e-13;
/** After this many degenerate iterations, variables enter one by one in order (Bland's rule), to break a cycle. */
const MAX_DEGENERATE_ITERATIONS = 30;
/** Steps of iterative refinement, once no variable can enter. */
const MAX_REFINEMENTS = 5;

/**
 * Maximises a concave quadratic by a primal active-set method. Work grows with the number of assets held, not offered,
 * and the answer is exact up to rounding.
 */
export function solveActiveSet(feasibleSet: FeasibleSet, objective: QuadraticObjective): Solution {
  const tableau = phaseOne(feasibleSet, objective.volatility);
  const reduced = maximise(tableau, feasibleSet, objective, 0);
  const x = tableau.x.slice(0, tableau.firstSlack);
  return {
    x,
    gap: certify(feasibleSet, objective, x, reduced.subarray(tableau.firstSlack, tableau.firstArtificial)),
  };
}

/** A point that meets the constraints. If there is none, the error names those that conflict. */
export function feasiblePoint(feasibleSet: FeasibleSet, volatility: Float64Array): Float64Array {
  return phaseOne(feasibleSet, volatility).x.slice(0, feasibleSet.asset.length);
}

/** Drives the artificial variables to zero. If it cannot, the rows with a nonzero dual conflict (Farkas' lemma). */
function phaseOne(feasibleSet: FeasibleSet, volatility: Float64Array): Tableau {
  const tableau = new Tableau(feasibleSet);
  const { x, firstSlack, firstArtificial } = tableau;
  const zeroObjective = { ...linearObjective(new Float64Array(firstSlack), volatility.length), volatility };
  const reduced = maximise(tableau, feasibleSet, zeroObjective, 1);
  const artificials = x.subarray(firstArtificial);
  if (artificials.some((artificial) => artificial > FEASIBILITY_TOLERANCE / 100)) {
    const conflict = feasibleSet.rows.filter((_, r) => r > 0 && Math.abs(reduced[firstSlack + r]) > 1e-9);
    throw new InputError(
      `No fully invested portfolio meets all of these: ${[...conflict.map((row) => row.name), feasibleSet.boundsName].join('; ')}. Loosen one.`,
    );
  }
  tableau.lower.set(artificials, firstArtificial);
  tableau.upper.set(artificials, firstArtificial);
  return tableau;
}

/** Maximises the objective less `penalty` times the artificial variables. Returns the last reduced gradient. */
function maximise(
  tableau: Tableau,
  feasibleSet: FeasibleSet,
  objective: QuadraticObjective,
  penalty: number,
): Float64Array {
  const { x, lower, upper } = tableau;
  const asset = new Int32Array(x.length).fill(-1);
  asset.set(feasibleSet.asset);
  const volatility = new Float64Array(x.length);
  feasibleSet.asset.forEach((i, j) => (volatility[j] = objective.gamma > 0 ? objective.volatility[i] : 0));
  const hessian = new ReducedHessian(tableau, objective, asset, volatility);
  // Pricing goes by reduced gradient per unit of volatility, so an asset's scale does not matter.
  const risk = new Float64Array(x.length).fill(1e-8 * Math.max(...objective.volatility) || 1);
  feasibleSet.asset.forEach((i, j) => (risk[j] += objective.volatility[i]));

  let degenerate = 0;
  let refinements = 0;
  for (let iteration = 0; iteration < 1000 + 20 * x.length; iteration++) {
    const { reduced, magnitude } = reducedGradient(tableau, feasibleSet, objective, penalty);
    const isSignificant = (j: number) => Math.abs(reduced[j]) > GRADIENT_TOLERANCE * magnitude[j];
    const isFree = new Uint8Array(x.length);
    for (const j of hessian.free) isFree[j] = 1;
    const candidates: number[] = [];
    for (let j = 0; j < x.length; j++) {
      if (!isFree[j] && isSignificant(j) && (reduced[j] > 0 ? x[j] < upper[j] : x[j] > lower[j]))
        candidates.push(j);
    }
    const isOptimal =
      candidates.length === 0 && (!hessian.free.some(isSignificant) || ++refinements > MAX_REFINEMENTS);
    if (isOptimal) return reduced;

    const merit = (j: number) => Math.abs(reduced[j]) / risk[j];
    // Multiple pricing: a full gradient is costly, so each iteration frees more variables than the last.
    const count = objective.gamma === 0 ? 1 : Math.max(8, hessian.free.length, 8 * iteration);
    const entering =
      degenerate > MAX_DEGENERATE_ITERATIONS ? candidates.slice(0, 1) : topK(candidates, merit, count);
    entering.forEach((j, i) => hessian.addFree(j, i > 0));
    degenerate = hessian.newtonSteps(reduced) > 1e-14 ? 0 : degenerate + 1;
  }
  throw uncertified('the search did not settle');
}

/** The reduced gradient, and the magnitude of the terms in each entry, which sets its rounding error. */
function reducedGradient(
  tableau: Tableau,
  feasibleSet: FeasibleSet,
  objective: QuadraticObjective,
  penalty: number,
) {
  const plain = gradientAt(feasibleSet, objective, tableau.x);
  const reduced = new Float64Array(tableau.x.length).fill(-penalty, tableau.firstArtificial);
  const magnitude = reduced.map(Math.abs);
  reduced.set(plain.gradient);
  magnitude.set(plain.magnitude);
  tableau.reduce(reduced, magnitude);
  return { reduced, magnitude };
}

/** The `count` items of greatest merit, best first. */
export function topK(items: number[], merit: (item: number) => number, count: number): number[] {
  const merits = new Float64Array(items.map(merit));
  const cutoff = count === 1 ? Math.max(...merits) : (merits.toSorted().at(-count) ?? 0);
  return items
    .filter((_, i) => merits[i] >= cutoff)
    .sort((a, b) => merit(b) - merit(a))
    .slice(0, count);
}

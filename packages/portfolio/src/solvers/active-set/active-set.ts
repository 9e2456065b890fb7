import { InputError } from '@factorlab/core';
import { certify, FEASIBLE, uncertified } from '../duality-gap.js';
import { Face } from './reduced-hessian.js';
import { gradient, linear, type Objective, type Region } from '../quadratic-program.js';
import { Tableau } from './tableau.js';

/** A slope below this share of the terms that make it up is rounding. */
const LEVEL = 1e-13;
/** After this many rounds that go nowhere, variables enter one by one in order (Bland's rule), to break a cycle. */
const PATIENCE = 30;
const MOST_REFINEMENTS = 5;

/**
 * Maximises a concave quadratic by a primal active-set method. Work grows with the number of assets held, not offered,
 * and the answer is exact up to rounding. `gap` bounds how far its objective can be from the best.
 */
export function solve(region: Region, objective: Objective): { x: Float64Array; gap: number } {
  const tableau = feasibleTableau(region, objective.volatility);
  const reduced = maximise(tableau, region, objective, 0);
  const x = tableau.x.slice(0, tableau.firstValue);
  return { x, gap: certify(region, objective, x, reduced.subarray(tableau.firstValue, tableau.firstBreach)) };
}

/** Drives the breaches to zero. If some remain, the rows with a price are the ones in conflict (Farkas' lemma). */
function feasibleTableau(region: Region, volatility: Float64Array): Tableau {
  const tableau = new Tableau(region);
  const { x, firstValue, firstBreach } = tableau;
  const nothing = { ...linear(new Float64Array(firstValue), volatility.length), volatility };
  const reduced = maximise(tableau, region, nothing, 1);
  const breaches = x.subarray(firstBreach);
  if (breaches.some((breach) => breach > FEASIBLE / 100)) {
    const conflict = region.rows.filter((_, r) => r > 0 && Math.abs(reduced[firstValue + r]) > 1e-9);
    throw new InputError(
      `No fully invested portfolio meets all of these: ${[...conflict.map((row) => row.name), region.boundsName].join('; ')}. Loosen one.`,
    );
  }
  tableau.lower.set(breaches, firstBreach);
  tableau.upper.set(breaches, firstBreach);
  return tableau;
}

/** Moves the tableau to the maximum of the objective less `penalty` times the breaches. Returns the slopes there. */
function maximise(tableau: Tableau, region: Region, objective: Objective, penalty: number): Float64Array {
  const { x, lower, upper } = tableau;
  const asset = new Int32Array(x.length).fill(-1);
  asset.set(region.asset);
  const volatility = new Float64Array(x.length);
  region.asset.forEach((i, j) => (volatility[j] = objective.gamma > 0 ? objective.volatility[i] : 0));
  const face = new Face(tableau, objective, asset, volatility);
  // Slope per unit of risk says how much a variable is worth, whatever its scale.
  const risk = new Float64Array(x.length).fill(1e-8 * Math.max(...objective.volatility) || 1);
  region.asset.forEach((i, j) => (risk[j] += objective.volatility[i]));

  let idle = 0;
  let refinements = 0;
  for (let round = 0; round < 1000 + 20 * x.length; round++) {
    const { reduced, size } = reducedGradient(tableau, region, objective, penalty);
    const isSteep = (j: number) => Math.abs(reduced[j]) > LEVEL * size[j];
    const isFree = new Uint8Array(x.length);
    for (const j of face.free) isFree[j] = 1;
    const wanted: number[] = [];
    for (let j = 0; j < x.length; j++) {
      if (!isFree[j] && isSteep(j) && (reduced[j] > 0 ? x[j] < upper[j] : x[j] > lower[j])) wanted.push(j);
    }
    const settled = wanted.length === 0 && (!face.free.some(isSteep) || ++refinements > MOST_REFINEMENTS);
    if (settled) return reduced;

    const merit = (j: number) => Math.abs(reduced[j]) / risk[j];
    // Pricing every asset is dear, so each round frees more variables than the last.
    const count = objective.gamma === 0 ? 1 : Math.max(8, face.free.length, 8 * round);
    const entering = idle > PATIENCE ? wanted.slice(0, 1) : best(wanted, merit, count);
    entering.forEach((j, i) => face.release(j, i > 0));
    idle = face.climb(reduced) > 1e-14 ? 0 : idle + 1;
  }
  throw uncertified('the search did not settle');
}

/** The slope along each column when the basic variables follow it, and the size of the terms in that slope. */
function reducedGradient(tableau: Tableau, region: Region, objective: Objective, penalty: number) {
  const plain = gradient(region, objective, tableau.x);
  const reduced = new Float64Array(tableau.x.length).fill(-penalty, tableau.firstBreach);
  const size = reduced.map(Math.abs);
  reduced.set(plain.slope);
  size.set(plain.size);
  tableau.reduce(reduced, size);
  return { reduced, size };
}

/** The `count` items of greatest merit, best first. */
function best(items: number[], merit: (item: number) => number, count: number): number[] {
  const merits = new Float64Array(items.map(merit));
  const least = count === 1 ? Math.max(...merits) : (merits.toSorted().at(-count) ?? 0);
  return items
    .filter((_, i) => merits[i] >= least)
    .sort((a, b) => merit(b) - merit(a))
    .slice(0, count);
}

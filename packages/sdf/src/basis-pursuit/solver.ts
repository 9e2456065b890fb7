import {
  axpy,
  checkFlat,
  dot,
  InputError,
  largestEntries,
  matVec,
  pivotedGramSchmidt,
  Random,
  ridge,
  sum,
  transpose,
  type SparseVector,
} from '@factorlab/core';
import { l1Norm, maxAbs, range } from '../vectors.js';
import { priceColumns } from './reduced-costs.js';
import { MAX_SCORE, Simplex } from './simplex.js';

/** The proof that a solution is right. A solution is accepted only if both errors are below 1e-8. */
export interface Certificate {
  /** The largest error in F x = 1 or, if that has no solution, in the conditions for a least-squares fit. */
  residual: number;
  /** The duality gap, as a share of the l1 norm. */
  gap: number;
  /** False if F x = 1 has no solution. The solution is then the least-squares fit of least l1 norm. */
  interpolates: boolean;
}

export interface Solution extends SparseVector {
  certificate: Certificate;
}

/** About the square root of float64's epsilon. */
const TOLERANCE = 1e-8;
const NOT_FINITE = 'Every return in a window must be a finite number.';

/**
 * A random perturbation of the target removes degeneracy, so that the simplex cannot cycle. The basis is then
 * certified on the true target; if it fails there, the next smaller perturbation is tried.
 */
const PERTURBATIONS = [1e-8, 1e-10, 1e-12, 1e-14];

/** Minimises |x|_1 subject to F x = 1, for one window after another. Each is warm-started from the last basis. */
export class BasisPursuit {
  readonly #all: Int32Array;
  readonly #scores: Float64Array;
  #basis: Int32Array = new Int32Array(0);
  /** The factors that scored highest at the last full pricing, and the working set: the best of those. */
  #pool: Int32Array;
  #working: Int32Array;

  /** `precision` is the relative tolerance for a window's rank. */
  constructor(
    factors: number,
    private readonly periods: number,
    private readonly precision = 1e-12,
  ) {
    this.#all = range(factors);
    this.#scores = new Float64Array(factors);
    this.#pool = this.#working = this.#all.subarray(0, 3 * periods);
  }

  /** `window` is factors x periods. The order of the periods does not matter. */
  solve(window: Float64Array): Solution {
    const [factors, { periods }] = [this.#all.length, this];
    checkFlat(window, `A window of ${factors} x ${periods} returns`, factors * periods);
    const ones = new Float64Array(periods).fill(1);
    const start = factors > periods && this.#start(window, periods, 10 * periods);
    // Past this condition number, rounding would eat into the tolerance, so the reduced problem takes over.
    const solution = start && this.#optimise(window, ones, start, Math.min(1e6, 1 / this.precision));
    return solution || this.#solveReduced(window, ones);
  }

  /**
   * For periods that are dependent, or nearly so. The least-squares fits are the x that agree with any one of them
   * along an orthonormal basis of the periods, which makes a problem of full rank with no ill conditioning.
   */
  #solveReduced(window: Float64Array, ones: Float64Array): Solution {
    if (!window.every(Number.isFinite)) throw new InputError(NOT_FINITE);
    const factors = this.#all.length;
    const { coefficients, basis } = ridge(transpose(window, factors), ones, 0, this.precision);
    const rank = basis.length / factors;
    const target = matVec(basis, coefficients);

    // With one best fit, or with zero candidates them, there is no choice to make.
    const exact = { residual: 0, gap: 0, interpolates: false };
    let solution: Solution | undefined = { ...nonzero(this.#all, coefficients), certificate: exact };
    if (rank < factors && target.some((value) => value !== 0)) {
      const reduced = transpose(basis, rank);
      const start = this.#start(reduced, rank, factors);
      solution = start && this.#optimise(reduced, target, start, Infinity);
      if (!solution) throw new Error('Basis pursuit found no solution that it could certify.');
    }

    const { indices, values, certificate } = solution;
    const errors = ones.slice();
    indices.forEach((factor, i) => axpy(errors, -values[i], window, factor * this.periods));
    const residual = maxAbs(errors);
    const fit = residual < TOLERANCE ? { residual, interpolates: true } : { interpolates: false };
    return { indices, values, certificate: { ...certificate, ...fit } };
  }

  /** The last basis if it is still invertible, or else independent factors from the first `candidates`. */
  #start(window: Float64Array, rank: number, candidates: number): Simplex | undefined {
    const warm = this.#basis.length === rank && Simplex.from(window, this.#basis);
    if (warm) return warm;
    const count = Math.min(candidates, this.#all.length);
    const { pivots } = pivotedGramSchmidt(window.subarray(0, count * rank), count, 1e-10);
    return pivots.length === rank ? Simplex.from(window, pivots) : undefined;
  }

  #optimise(window: Float64Array, target: Float64Array, start: Simplex, maxCondition: number) {
    const random = new Random(0, 'perturbation');
    const scale = maxAbs(target);
    let simplex: Simplex | undefined = start;
    for (const size of PERTURBATIONS) {
      simplex.setTarget(target.map((value) => value + size * scale * random.normal()));
      const dual = this.#generateColumns(window, simplex);
      if (simplex.condition() > maxCondition) return undefined;
      const solution = certify(simplex, target, dual);
      if (solution) {
        this.#basis = simplex.basis;
        return solution;
      }
      simplex = Simplex.from(window, simplex.basis);
      if (!simplex) return undefined;
    }
    return undefined;
  }

  /**
   * Column generation: pivots on the working set, refills that from the pool, and prices all factors only once the
   * pool has no entering column. Returns a feasible dual. The sets' sizes are a judgement: a larger pool costs more
   * to price, but makes a second full pricing rare.
   */
  #generateColumns(window: Float64Array, simplex: Simplex): Float64Array {
    const drawOnPool = () => {
      let moved = false;
      for (; ; moved = true) {
        const scores = priceColumns(window, simplex.dual, this.#pool);
        this.#working = largestEntries(scores, 3 * this.periods).map((k) => this.#pool[k]);
        if (!simplex.optimiseOver(this.#working)) return moved;
      }
    };

    simplex.optimiseOver(this.#working);
    drawOnPool();
    for (;;) {
      const scores = priceColumns(window, simplex.dual, this.#all, this.#scores);
      if (!Number.isFinite(sum(scores))) throw new InputError(NOT_FINITE);
      const highest = maxAbs(scores);
      const feasible = simplex.dual.map((y) => y / highest);
      this.#pool = largestEntries(scores, Math.max(30 * this.periods, scores.length / 80));
      if (highest <= MAX_SCORE || !drawOnPool()) return feasible;
    }
  }
}

function nonzero(factors: Int32Array, loadings: Float64Array): SparseVector {
  const kept = [...factors.keys()].filter((i) => loadings[i] !== 0).sort((a, b) => factors[a] - factors[b]);
  return { indices: kept.map((i) => factors[i]), values: kept.map((i) => loadings[i]) };
}

/** By weak duality, no norm is below target'dual. Loadings far below the tolerance are rounding, and become 0. */
function certify(simplex: Simplex, target: Float64Array, dual: Float64Array): Solution | undefined {
  const scale = maxAbs(target);
  const loadings = simplex
    .solve(target)
    .map((loading, i) => (Math.abs(loading) * simplex.columnNorm(i) < 1e-11 * scale ? 0 : loading));
  const residual = maxAbs(simplex.residual(loadings, target)) / scale;
  const gap = Math.abs(1 - dot(target, dual) / l1Norm(loadings));
  if (!(residual < TOLERANCE && gap < TOLERANCE)) return undefined;
  return { ...nonzero(simplex.basis, loadings), certificate: { residual, gap, interpolates: true } };
}

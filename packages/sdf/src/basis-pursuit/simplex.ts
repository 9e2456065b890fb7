import { axpy, matTVec, dot } from '@factorlab/core';
import { argMaxAbs, range } from '../vectors.js';
import { priceColumns } from './reduced-costs.js';

/** A factor enters the basis if its score exceeds this. The margin is a tenth of the certificate's tolerance. */
export const MAX_SCORE = 1 + 1e-9;

/**
 * The revised primal simplex method for: minimise |x|_1 subject to F x = target, with F stored as factors x periods.
 *
 * A loading may take either sign, so every invertible set of as many factors as periods is a feasible basis. Last
 * window's basis is therefore a valid start, and factors can be offered a few at a time.
 */
export class Simplex {
  readonly basis: Int32Array;
  /** A factor's score is its inner product with the dual. At the optimum no score exceeds 1 in size. */
  readonly dual: Float64Array;
  /** The basis inverse: row i, times a target, is the loading of `basis[i]`. */
  readonly #inverse: Float64Array;
  readonly #loadings: Float64Array;
  readonly #signs: Float64Array;
  readonly #rows: Int32Array;
  /** Scratch space: the entering column in terms of the basis, and the steps of the ratio test. */
  readonly #direction: Float64Array;
  readonly #distance: Float64Array;
  /** An iteration limit, set far above any need. */
  #pivotsLeft = 0;

  private constructor(
    private readonly window: Float64Array,
    private readonly periods: number,
  ) {
    const vector = () => new Float64Array(periods);
    [this.dual, this.#loadings, this.#signs] = [vector(), vector(), vector()];
    [this.#direction, this.#distance] = [vector(), vector()];
    this.basis = new Int32Array(periods).fill(-1);
    this.#rows = range(periods);
    this.#inverse = new Float64Array(periods * periods);
    for (let i = 0; i < periods; i++) this.#inverse[i * periods + i] = 1;
  }

  /** Starts from the given factors, or returns undefined if their condition number nears float64's limit. */
  static from(window: Float64Array, factors: Iterable<number> & { length: number }): Simplex | undefined {
    const simplex = new Simplex(window, factors.length);
    for (const factor of factors) {
      const direction = simplex.#inBasis(simplex.#column(factor), simplex.#direction);
      const free = simplex.#distance;
      for (let i = 0; i < free.length; i++) free[i] = simplex.basis[i] < 0 ? direction[i] : 0;
      const row = argMaxAbs(free);
      if (free[row] === 0) return undefined;
      simplex.#updateInverse(row, factor);
    }
    return simplex.condition() < 1e10 ? simplex : undefined;
  }

  /** An estimate of the basis's condition number. */
  condition(): number {
    const lengths = Array.from(this.basis, (_, i) => this.columnNorm(i));
    return Math.max(...lengths) * Math.sqrt(dot(this.#inverse, this.#inverse));
  }

  /** The l2 norm of the returns of `basis[i]`. */
  columnNorm(i: number): number {
    const returns = this.#column(this.basis[i]);
    return Math.sqrt(dot(returns, returns));
  }

  setTarget(target: Float64Array): void {
    this.#loadings.set(this.solve(target));
    this.#signs.set(this.#loadings.map((loading) => (loading < 0 ? -1 : 1)));
    this.dual.set(matTVec(this.#inverse, this.#signs, this.periods));
    this.#pivotsLeft = 1000 * this.periods;
  }

  /** The loadings of the basis that reach `target`, with one step of iterative refinement. */
  solve(target: Float64Array): Float64Array {
    const loadings = this.#inBasis(target);
    axpy(loadings, 1, this.#inBasis(this.residual(loadings, target)));
    return loadings;
  }

  residual(loadings: Float64Array, target: Float64Array): Float64Array {
    const residual = target.slice();
    this.basis.forEach((factor, i) => axpy(residual, -loadings[i], this.window, factor * this.periods));
    return residual;
  }

  /** Pivots until none of `factors` can lower the norm. Says whether it moved. */
  optimiseOver(factors: Int32Array): boolean {
    const scores = new Float64Array(factors.length);
    const before = this.#pivotsLeft;
    for (; this.#pivotsLeft > 0; this.#pivotsLeft--) {
      const best = argMaxAbs(priceColumns(this.window, this.dual, factors, scores));
      if (!(Math.abs(scores[best]) > MAX_SCORE) || this.basis.includes(factors[best])) break;
      this.#pivot(factors[best], scores[best]);
    }
    // Iterative refinement of the dual: each basic factor's score should equal its sign.
    const drift = priceColumns(this.window, this.dual, this.basis).map((score, i) => score - this.#signs[i]);
    axpy(this.dual, -1, matTVec(this.#inverse, drift, this.periods));
    return this.#pivotsLeft < before;
  }

  /** A long-step ratio test: the entering loading rises while the norm falls, and others may change sign. */
  #pivot(factor: number, score: number): void {
    const { periods, dual } = this;
    const [loadings, signs, ratios] = [this.#loadings, this.#signs, this.#distance];
    const direction = this.#inBasis(this.#column(factor), this.#direction);
    const sign = Math.sign(score);
    for (let i = 0; i < periods; i++) {
      ratios[i] = signs[i] * sign * direction[i] > 0 ? Math.abs(loadings[i] / direction[i]) : Infinity;
    }
    let row = 0;
    for (let derivative = 1 - Math.abs(score), crossed = 0; derivative < 0 && crossed < periods; crossed++) {
      for (let i = 0; i < periods; i++) if (ratios[i] < ratios[row]) row = i;
      ratios[row] = Infinity;
      signs[row] = -signs[row];
      axpy(dual, 2 * signs[row], this.#inverse, row * periods);
      derivative += 2 * Math.abs(direction[row]);
    }
    const step = loadings[row] / direction[row];
    axpy(loadings, -step, direction);
    loadings[row] = step;
    const scoreNow = dot(signs, direction);
    signs[row] = sign;
    this.#updateInverse(row, factor);
    axpy(dual, sign - scoreNow, this.#inverse, row * periods);
  }

  #updateInverse(row: number, factor: number): void {
    const [inverse, direction, { periods }] = [this.#inverse, this.#direction, this];
    const pivotRow = inverse.subarray(row * periods, (row + 1) * periods);
    for (let t = 0; t < periods; t++) pivotRow[t] /= direction[row];
    for (let i = 0; i < periods; i++) {
      if (i === row) continue;
      const scale = direction[i];
      for (let t = 0, at = i * periods; t < periods; t++, at++) inverse[at] -= scale * pivotRow[t];
    }
    this.basis[row] = factor;
  }

  #inBasis(vector: Float64Array, into?: Float64Array): Float64Array {
    return priceColumns(this.#inverse, vector, this.#rows, into);
  }

  #column(factor: number): Float64Array {
    return this.window.subarray(factor * this.periods, (factor + 1) * this.periods);
  }
}

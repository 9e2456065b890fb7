import { dot } from '@factorlab/core';
import type { QuadraticObjective } from '../quadratic-program.js';
import type { Tableau } from './tableau.js';
import { UpdatableCholesky } from './updatable-cholesky.js';

// Both are judgements, which trade a small error for a well-conditioned factor and basis.
/** A Cholesky pivot below this share of the variable's gross curvature counts as zero. */
const CURVATURE_TOLERANCE = 1e-9;
/** As in Harris' ratio test, a basic variable may overrun a bound by this share of a step, and is then clipped. */
const RATIO_TEST_TOLERANCE = 1e-13;

/**
 * The Cholesky factor of the reduced Hessian Z'HZ. Z has a column for each free (superbasic) variable: the direction
 * in which it moves, the basic variables follow to keep the rows satisfied, and the nonbasic ones stay fixed.
 */
export class ReducedHessian {
  readonly free: number[] = [];
  /** The reduced gradient of each free variable. */
  #gradient: number[] = [];
  readonly #cholesky = new UpdatableCholesky();

  /** `asset` and `volatility` have an entry for each column. The asset of a column that is not a weight is -1. */
  constructor(
    private readonly tableau: Tableau,
    private readonly objective: QuadraticObjective,
    private readonly asset: Int32Array,
    private readonly volatility: Float64Array,
  ) {}

  /**
   * Frees variable j, unless it is `optional` and would make the reduced Hessian singular. A direction of zero
   * curvature gets a tiny pivot, so that the next step runs along it to a bound, as in the simplex method. That is
   * why a singular covariance needs no special care.
   */
  addFree(j: number, optional: boolean): void {
    const { rows, basis } = this.tableau;
    const { gamma, covariance } = this.objective;
    const assets = this.objective.volatility.length;
    const columns = [...this.free, j, ...basis];
    const moving = this.free.length + 1;

    // H z for the new direction z, and then Z'H z, which is the new column of the reduced Hessian.
    const products = new Float64Array(columns.length);
    let grossRisk = 0;
    for (let r = -1; r < basis.length; r++) {
      const [leg, amount] = r < 0 ? [j, 1] : [basis[r], -rows[r][j]];
      if (amount === 0 || this.volatility[leg] === 0) continue;
      grossRisk += Math.abs(amount) * this.volatility[leg];
      const at = this.asset[leg] * assets;
      for (let i = 0; i < columns.length; i++) {
        const other = this.asset[columns[i]];
        if (other >= 0) products[i] += gamma * amount * covariance[at + other];
      }
    }
    rows.forEach((row, r) => {
      const product = products[moving + r];
      if (product !== 0) for (let i = 0; i < moving; i++) products[i] -= product * row[columns[i]];
    });

    this.#cholesky.forward(products);
    const curvature = products[moving - 1] - dot(products, products, moving - 1);
    const scale = gamma * grossRisk ** 2;
    if (optional && curvature <= CURVATURE_TOLERANCE * scale) return;
    this.#cholesky.append(products, Math.sqrt(Math.max(curvature, 4 * Number.EPSILON * scale, 1e-200)));
    this.free.push(j);
  }

  /**
   * Takes Newton steps, fixing each variable that meets a bound, until a full step reaches the maximum over those
   * still free. `reduced` is the reduced gradient. Returns the distance moved.
   */
  newtonSteps(reduced: Float64Array): number {
    const { tableau, free } = this;
    this.#gradient = free.map((j) => reduced[j]);
    let distance = 0;
    while (free.length > 0) {
      const steps = this.#cholesky.backward(this.#cholesky.forward(new Float64Array(this.#gradient)));
      const basicSteps = tableau.rows.map((row) => basicStep(row, free, steps));
      let length = 1;
      let longest = 0;
      for (let i = 0; i < free.length; i++) {
        length = Math.min(length, tableau.maxStep(free[i], steps[i]));
        longest = Math.max(longest, Math.abs(steps[i]));
      }
      const blocked = this.#firstBlockedRow(
        basicSteps,
        length,
        RATIO_TEST_TOLERANCE * Math.min(1, length * longest),
      );
      if (blocked >= 0) length = tableau.maxStep(tableau.basis[blocked], basicSteps[blocked]);

      distance += length * longest;
      tableau.basis.forEach((j, r) => tableau.move(j, basicSteps[r], length));
      for (let i = free.length - 1; i >= 0; i--) {
        tableau.move(free[i], steps[i], length);
        this.#gradient[i] *= 1 - length;
        if (blocked < 0 && tableau.maxStep(free[i], steps[i]) === 0) this.#drop(i);
      }
      if (blocked >= 0) this.#replaceBasic(blocked);
      if (length === 1) break;
    }
    return distance;
  }

  /** The ratio test: the row whose basic variable first passes a bound, or -1. Near ties go to the largest step. */
  #firstBlockedRow(steps: number[], length: number, tolerance: number): number {
    let first = -1;
    this.tableau.basis.forEach((j, r) => {
      const maxStep = this.tableau.maxStep(j, steps[r]) + tolerance / Math.abs(steps[r]);
      if (maxStep < length) [first, length] = [r, maxStep];
    });
    return first;
  }

  /**
   * Makes a free variable basic in row r, by threshold pivoting: of the pivots within a tenth of the largest, it takes
   * the one with the least volatility per unit, since a basic variable's variance enters the whole reduced Hessian.
   */
  #replaceBasic(r: number): void {
    const entries = Float64Array.from(this.free, (j) => this.tableau.rows[r][j]);
    const threshold = 0.1 * Math.max(...entries.map(Math.abs));
    const risk = (i: number) => this.volatility[this.free[i]] / Math.abs(entries[i]);
    const chosen = [...entries.keys()]
      .filter((i) => Math.abs(entries[i]) >= threshold)
      .reduce((best, i) => (risk(i) < risk(best) ? i : best));
    const multipliers = entries.map((entry) => entry / entries[chosen]);
    this.#gradient = this.#gradient.map((entry, i) => entry - multipliers[i] * this.#gradient[chosen]);
    this.tableau.pivot(r, this.free[chosen]);
    this.#drop(chosen, multipliers);
  }

  #drop(i: number, multipliers?: Float64Array): void {
    this.#cholesky.remove(i, multipliers);
    this.free.splice(i, 1);
    this.#gradient.splice(i, 1);
  }
}

/** How a row's basic variable moves when the free ones take `steps`. */
function basicStep(row: Float64Array, free: number[], steps: Float64Array): number {
  let step = 0;
  for (let i = 0; i < free.length; i++) step -= row[free[i]] * steps[i];
  return step;
}

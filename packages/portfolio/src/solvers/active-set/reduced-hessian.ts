import { dot } from '@factorlab/core';
import type { Objective } from '../quadratic-program.js';
import type { Tableau } from './tableau.js';
import { Triangle } from './updatable-cholesky.js';

/** A variable adds no curvature of its own if less than this share is left once the free ones have hedged it. */
const FLAT = 1e-9;
/** A basic variable may overrun a bound by this share of a step, and is put back. So rounding is never a pivot. */
const LEEWAY = 1e-13;

/**
 * The free variables: those that may move while the basic ones follow to keep the rows true, and all others stay put.
 * It keeps the Cholesky factor of the objective's curvature in those directions.
 */
export class Face {
  readonly free: number[] = [];
  /** The objective's slope along each free variable. */
  #slopes: number[] = [];
  readonly #triangle = new Triangle();

  /** `asset` and `volatility` have an entry for each column. The asset of a column that is not a weight is -1. */
  constructor(
    private readonly tableau: Tableau,
    private readonly objective: Objective,
    private readonly asset: Int32Array,
    private readonly volatility: Float64Array,
  ) {}

  /**
   * Frees variable j, unless the objective is flat along it and it is `optional`. A flat direction gets a trace of
   * curvature, so that the next step runs along it to a bound, as in the simplex method. That is why a singular
   * covariance needs no special care.
   */
  release(j: number, optional: boolean): void {
    const { rows, basis } = this.tableau;
    const { gamma, covariance } = this.objective;
    const assets = this.objective.volatility.length;
    const columns = [...this.free, j, ...basis];
    const moving = this.free.length + 1;

    // The covariance of each column with the trade that j stands for, then with the trade that each free column does.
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

    this.#triangle.forward(products);
    const curvature = products[moving - 1] - dot(products, products, moving - 1);
    const scale = gamma * grossRisk ** 2;
    if (optional && curvature <= FLAT * scale) return;
    this.#triangle.append(products, Math.sqrt(Math.max(curvature, 4 * Number.EPSILON * scale, 1e-200)));
    this.free.push(j);
  }

  /**
   * Takes Newton steps, fixing each variable that meets a bound, until it is at the top of what is left of the face.
   * `reduced` is the slope along each column. Returns the distance moved.
   */
  climb(reduced: Float64Array): number {
    const { tableau, free } = this;
    this.#slopes = free.map((j) => reduced[j]);
    let distance = 0;
    while (free.length > 0) {
      const steps = this.#triangle.backward(this.#triangle.forward(new Float64Array(this.#slopes)));
      const basicSteps = tableau.rows.map((row) => follow(row, free, steps));
      let length = 1;
      let longest = 0;
      for (let i = 0; i < free.length; i++) {
        length = Math.min(length, tableau.room(free[i], steps[i]));
        longest = Math.max(longest, Math.abs(steps[i]));
      }
      const blocked = this.#firstBlockedRow(basicSteps, length, LEEWAY * Math.min(1, length * longest));
      if (blocked >= 0) length = tableau.room(tableau.basis[blocked], basicSteps[blocked]);

      distance += length * longest;
      tableau.basis.forEach((j, r) => tableau.move(j, basicSteps[r], length));
      for (let i = free.length - 1; i >= 0; i--) {
        tableau.move(free[i], steps[i], length);
        this.#slopes[i] *= 1 - length;
        if (blocked < 0 && tableau.room(free[i], steps[i]) === 0) this.#drop(i);
      }
      if (blocked >= 0) this.#replaceBasic(blocked);
      if (length === 1) break;
    }
    return distance;
  }

  /** The row whose basic variable first passes a bound, within `length`, or -1. Near ties go to the fastest mover. */
  #firstBlockedRow(steps: number[], length: number, leeway: number): number {
    let first = -1;
    this.tableau.basis.forEach((j, r) => {
      const room = this.tableau.room(j, steps[r]) + leeway / Math.abs(steps[r]);
      if (room < length) [first, length] = [r, room];
    });
    return first;
  }

  /** Hands row r to a free variable. Of those with a sound pivot it takes a calm one, which costs the fewest digits. */
  #replaceBasic(r: number): void {
    const entries = Float64Array.from(this.free, (j) => this.tableau.rows[r][j]);
    const sound = 0.1 * Math.max(...entries.map(Math.abs));
    const risk = (i: number) => this.volatility[this.free[i]] / Math.abs(entries[i]);
    const chosen = [...entries.keys()]
      .filter((i) => Math.abs(entries[i]) >= sound)
      .reduce((best, i) => (risk(i) < risk(best) ? i : best));
    const shares = entries.map((entry) => entry / entries[chosen]);
    this.#slopes = this.#slopes.map((slope, i) => slope - shares[i] * this.#slopes[chosen]);
    this.tableau.pivot(r, this.free[chosen]);
    this.#drop(chosen, shares);
  }

  #drop(i: number, shares?: Float64Array): void {
    this.#triangle.remove(i, shares);
    this.free.splice(i, 1);
    this.#slopes.splice(i, 1);
  }
}

/** How a row's basic variable moves when the free ones take `steps`. */
function follow(row: Float64Array, free: number[], steps: Float64Array): number {
  let step = 0;
  for (let i = 0; i < free.length; i++) step -= row[free[i]] * steps[i];
  return step;
}

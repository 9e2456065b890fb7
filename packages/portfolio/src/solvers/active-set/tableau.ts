import { dot, sum } from '@factorlab/core';
import type { FeasibleSet } from '../quadratic-program.js';

// Both are judgements. They trade time, or a tiny error, for a tableau in which rounding does not build up.
/** An entry that cancels to less than this share of its terms is rounding, and becomes zero. */
const DROP_TOLERANCE = 1e-14;
/** A pivot this many times larger or smaller than 1 loses precision, so the tableau is refactorised. */
const MAX_PIVOT_RATIO = 1e3;

/**
 * A point and the constraints as a simplex tableau. The columns are the problem's variables, then a slack for each
 * row (its value), then an artificial for each (its violation). Row r defines its basic variable: when column j rises by 1,
 * `basis[r]` falls by `rows[r][j]`.
 */
export class Tableau {
  readonly x: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly rows: Float64Array[];
  readonly basis: number[] = [];
  readonly firstSlack: number;
  readonly firstArtificial: number;
  /** The rows as they began, and the columns in which they then held the identity, so now the basis' inverse. */
  readonly #original: Float64Array[];
  readonly #inverse: number[];

  constructor(feasibleSet: FeasibleSet) {
    this.firstSlack = feasibleSet.asset.length;
    this.firstArtificial = this.firstSlack + feasibleSet.rows.length;
    const widen = (values: Float64Array) => {
      const wide = new Float64Array(this.firstArtificial + feasibleSet.rows.length);
      wide.set(values);
      return wide;
    };
    this.x = widen(feasibleSet.start);
    this.lower = widen(feasibleSet.lower);
    this.upper = widen(feasibleSet.upper);
    this.rows = feasibleSet.rows.map(({ coefficients, min, max }, r) => {
      const [slack, artificial] = [this.firstSlack + r, this.firstArtificial + r];
      const actual = dot(coefficients, feasibleSet.start);
      [this.lower[slack], this.upper[slack]] = [min, max];
      this.x[slack] = Math.max(min, Math.min(max, actual));
      this.x[artificial] = Math.abs(this.x[slack] - actual);
      this.upper[artificial] = this.x[artificial] > 0 ? Infinity : 0;
      const sign = actual < min ? 1 : -1;
      const row = widen(coefficients.map((coefficient) => sign * coefficient));
      row[slack] = -sign;
      row[artificial] = 1;
      this.basis.push(this.x[artificial] > 0 ? artificial : slack);
      return row;
    });
    this.#original = this.rows.map((row) => row.slice());
    this.#inverse = [...this.basis];
  }

  /**
   * Turns the gradient into the reduced gradient, g - A'y, where y are the duals. A second pass is a step of
   * iterative refinement. `magnitude` grows by the terms that each entry takes in.
   */
  reduce(gradient: Float64Array, magnitude: Float64Array): void {
    const { rows, basis } = this;
    const basicMagnitudes = basis.map((j) => magnitude[j]);
    for (let pass = 0; pass < 2; pass++) {
      const duals = this.#inverse.map((column) =>
        sum(rows.map((row, r) => gradient[basis[r]] * row[column])),
      );
      this.#original.forEach((row, r) => {
        const dual = duals[r];
        if (dual === 0) return;
        for (let j = 0; j < row.length; j++) {
          gradient[j] -= dual * row[j];
          magnitude[j] += Math.abs(dual * row[j]);
        }
      });
    }
    rows.forEach((row, r) => {
      if (basicMagnitudes[r] === 0) return;
      for (let j = 0; j < row.length; j++) magnitude[j] += basicMagnitudes[r] * Math.min(1, Math.abs(row[j]));
    });
    for (const j of basis) gradient[j] = 0;
  }

  /** Makes `column` the basic variable of row r. */
  pivot(r: number, column: number): void {
    const magnitude = Math.abs(this.rows[r][column]);
    this.basis[r] = column;
    if (magnitude > 1 / MAX_PIVOT_RATIO && magnitude < MAX_PIVOT_RATIO) this.#eliminate(r);
    else this.#refactorise();
  }

  /** Gauss-Jordan elimination of the basic columns from the original rows, with partial pivoting. */
  #refactorise(): void {
    const { rows, basis } = this;
    rows.forEach((row, r) => row.set(this.#original[r]));
    basis.sort((a, b) => b - a);
    basis.forEach((column, r) => {
      for (let other = r + 1; other < rows.length; other++) {
        if (Math.abs(rows[other][column]) > Math.abs(rows[r][column]))
          [rows[r], rows[other]] = [rows[other], rows[r]];
      }
      this.#eliminate(r);
    });
  }

  #eliminate(r: number): void {
    const column = this.basis[r];
    const source = this.rows[r];
    const pivot = source[column];
    for (let j = 0; j < source.length; j++) source[j] /= pivot;
    for (const row of this.rows) {
      const multiplier = row[column];
      if (row === source || multiplier === 0) continue;
      for (let j = 0; j < row.length; j++) {
        const entry = row[j] - multiplier * source[j];
        row[j] = Math.abs(entry) < DROP_TOLERANCE * Math.abs(row[j]) ? 0 : entry;
      }
    }
  }

  /** How many times `step` can be added to variable j before it meets a bound. */
  maxStep(j: number, step: number): number {
    return step === 0 ? Infinity : ((step > 0 ? this.upper[j] : this.lower[j]) - this.x[j]) / step;
  }

  /** Adds `length` times `step` to variable j, landing exactly on a bound that it reaches. */
  move(j: number, step: number, length: number): void {
    const moved = this.maxStep(j, step) <= length ? step * Infinity : this.x[j] + length * step;
    this.x[j] = Math.max(this.lower[j], Math.min(this.upper[j], moved));
  }
}

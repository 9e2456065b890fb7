import { dot, sum } from '@factorlab/core';
import type { Region } from '../quadratic-program.js';

/** An entry that cancels to less than this share of its terms is rounding, and becomes zero. */
const CANCELLED = 1e-14;
/** A pivot this many times larger or smaller than 1 costs digits, so the tableau is worked out afresh. */
const WILD = 1e3;

/**
 * A point and a region's rows in simplex form. The columns are the region's variables, then each row's value, then
 * the amount by which each row is broken. Row r defines its basic variable: when column j rises by 1,
 * `basis[r]` falls by `rows[r][j]`.
 */
export class Tableau {
  readonly x: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly rows: Float64Array[];
  readonly basis: number[] = [];
  readonly firstValue: number;
  readonly firstBreach: number;
  /** The rows as they began, and the columns in which they then held the identity, so now the basis' inverse. */
  readonly #original: Float64Array[];
  readonly #inverse: number[];

  constructor(region: Region) {
    this.firstValue = region.asset.length;
    this.firstBreach = this.firstValue + region.rows.length;
    const widen = (values: Float64Array) => {
      const wide = new Float64Array(this.firstBreach + region.rows.length);
      wide.set(values);
      return wide;
    };
    this.x = widen(region.start);
    this.lower = widen(region.lower);
    this.upper = widen(region.upper);
    this.rows = region.rows.map(({ coefficients, min, max }, r) => {
      const [value, breach] = [this.firstValue + r, this.firstBreach + r];
      const actual = dot(coefficients, region.start);
      [this.lower[value], this.upper[value]] = [min, max];
      this.x[value] = Math.max(min, Math.min(max, actual));
      this.x[breach] = Math.abs(this.x[value] - actual);
      this.upper[breach] = this.x[breach] > 0 ? Infinity : 0;
      const sign = actual < min ? 1 : -1;
      const row = widen(coefficients.map((coefficient) => sign * coefficient));
      row[value] = -sign;
      row[breach] = 1;
      this.basis.push(this.x[breach] > 0 ? breach : value);
      return row;
    });
    this.#original = this.rows.map((row) => row.slice());
    this.#inverse = [...this.basis];
  }

  /**
   * Turns each column's slope into its slope when the basic variables follow it, by charging it the rows' prices.
   * A second pass corrects the prices for rounding. `size` grows by the terms that each slope takes in.
   */
  reduce(slope: Float64Array, size: Float64Array): void {
    const { rows, basis } = this;
    const basicSizes = basis.map((j) => size[j]);
    for (let pass = 0; pass < 2; pass++) {
      const prices = this.#inverse.map((column) => sum(rows.map((row, r) => slope[basis[r]] * row[column])));
      this.#original.forEach((row, r) => {
        const price = prices[r];
        if (price === 0) return;
        for (let j = 0; j < row.length; j++) {
          slope[j] -= price * row[j];
          size[j] += Math.abs(price * row[j]);
        }
      });
    }
    rows.forEach((row, r) => {
      if (basicSizes[r] === 0) return;
      for (let j = 0; j < row.length; j++) size[j] += basicSizes[r] * Math.min(1, Math.abs(row[j]));
    });
    for (const j of basis) slope[j] = 0;
  }

  /** Makes `column` the basic variable of row r. */
  pivot(r: number, column: number): void {
    const size = Math.abs(this.rows[r][column]);
    this.basis[r] = column;
    if (size > 1 / WILD && size < WILD) this.#eliminate(r);
    else this.#rebuild();
  }

  /** Gauss-Jordan elimination of the basic columns from the original rows, with partial pivoting. */
  #rebuild(): void {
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
      const share = row[column];
      if (row === source || share === 0) continue;
      for (let j = 0; j < row.length; j++) {
        const entry = row[j] - share * source[j];
        row[j] = Math.abs(entry) < CANCELLED * Math.abs(row[j]) ? 0 : entry;
      }
    }
  }

  /** How many times `step` can be added to variable j before it meets a bound. */
  room(j: number, step: number): number {
    return step === 0 ? Infinity : ((step > 0 ? this.upper[j] : this.lower[j]) - this.x[j]) / step;
  }

  /** Adds `length` times `step` to variable j, landing exactly on a bound that it reaches. */
  move(j: number, step: number, length: number): void {
    const moved = this.room(j, step) <= length ? step * Infinity : this.x[j] + length * step;
    this.x[j] = Math.max(this.lower[j], Math.min(this.upper[j], moved));
  }
}

import { dot } from '@factorlab/core';
import type { Region } from './program.js';

/** An entry that cancels to less than this share of its terms is rounding, and becomes zero. */
const CANCELLED = 1e-11;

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
      this.x[breach] = this.upper[breach] = Math.abs(this.x[value] - actual);
      const sign = actual < min ? 1 : -1;
      const row = widen(coefficients.map((coefficient) => sign * coefficient));
      row[value] = -sign;
      row[breach] = 1;
      this.basis.push(this.x[breach] > 0 ? breach : value);
      if (this.x[breach] === 0) row[breach] = 0;
      return row;
    });
  }

  /** Makes `column` the basic variable of row r. */
  pivot(r: number, column: number): void {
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
    this.basis[r] = column;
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

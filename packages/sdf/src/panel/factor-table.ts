import { checkFlat, InputError, type Panel } from '@factorlab/core';

/** Excess returns with dates down and factors across. A wide panel is one. */
export type FactorReturns = Pick<Panel, 'dates' | 'assets' | 'returns' | 'periodsPerYear'>;

/** The relative rank tolerance for a table's returns, which are exact up to the rounding of float64. */
export const TABLE_PRECISION = 1e-12;

export function checkTable({ dates, assets, returns }: FactorReturns, name: string): void {
  if (returns.length !== dates.length) {
    throw new InputError(`There are ${dates.length} dates, but ${returns.length} rows of ${name}.`);
  }
  dates.forEach((date, t) => {
    if (date <= dates[t - 1]) throw new InputError(`${name} must ascend by date, but ${date} does not.`);
    checkFlat(returns[t], `The row of ${name} for ${date}`, assets.length);
    if (returns[t].some((value) => Math.abs(value) === Infinity)) {
      throw new InputError(`${name} must be finite or NaN, but one on ${date} is not.`);
    }
  });
}

/** Some columns of each row, with 0 for a missing return. */
export const selectColumns = (rows: readonly Float64Array[], columns: number[]) =>
  rows.map((row) => Float64Array.from(columns, (j) => row[j] || 0));

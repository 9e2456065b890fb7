import { InputError, quantile } from '@factorlab/core';
import { numbersOf, place, type Columns, type Source } from './source.js';

export type Units = 'decimal' | 'percent';

/** What French's files and CRSP write in place of a missing return. */
const MISSING_CODES = { percent: [-99.99, -999], decimal: [-44, -55, -66, -77, -88, -99, -99.99, -999] };

/** An excess return can be a little below -100%. */
const LOWEST_RETURN = -1.1;

/** Columns of returns as decimals. If `units` is not given, values that look like percent are refused. */
export function readReturns(
  source: Source,
  columns: Columns,
  positions: number[],
  perYear: number,
  given?: Units,
): Float64Array[] {
  const units = given ?? (source.french ? 'percent' : undefined);
  const codes = MISSING_CODES[units ?? 'decimal'];
  const cell = (k: number, row: number, value: number) =>
    `${place(source.file, columns.locate(row))}: the return in column ${JSON.stringify(source.names[positions[k]])} is ${value}`;
  const returns = positions.map((column, k) => {
    const scale = units === 'percent' && !columns.percentSigns.has(column) ? 100 : 1;
    return numbersOf(source, columns, column).map((value, row) => {
      if (Math.abs(value) === Infinity)
        throw new InputError(`${cell(k, row, value)}. Correct it, or leave it empty.`);
      return value < -40 && codes.includes(value) ? NaN : value / scale;
    });
  });
  if (units) return returns;

  const remedy = 'Set `units` to percent if 1 means 1%, or to decimal to take the values as they are.';
  const stride = Math.ceil((columns.rows * returns.length) / 100_000);
  const sizes: number[] = [];
  for (const values of returns) {
    for (let row = 0; row < values.length; row += stride) if (values[row]) sizes.push(Math.abs(values[row]));
  }
  const typical = quantile(sizes, 0.5);
  // Even the wildest markets move by under 90% a year, typically. A handful of returns says little.
  if (typical > (sizes.length < 24 ? 1 : Math.min(0.6, 0.9 / Math.sqrt(perYear)))) {
    throw new InputError(
      `${place(source.file)} has a typical return of ${Number(typical.toPrecision(3))}, which looks like percent, or like prices. ` +
        `Returns should be decimals, with 0.01 for 1%. ${remedy}`,
    );
  }
  returns.forEach((values, k) => {
    const row = values.findIndex((value) => value < LOWEST_RETURN);
    if (row >= 0)
      throw new InputError(`${cell(k, row, values[row])}, a loss of more than everything. ${remedy}`);
  });
  return returns;
}

import { InputError, quantile, quoteNames } from '@factorlab/core';
import type { Columns } from '../formats/columns.js';
import { numbersOf, place, type Source } from '../formats/source.js';
import { nameKey } from './names.js';

export interface UnitOptions {
  units?: 'decimal' | 'percent' | 'log' | 'prices';
  /** For a caller whose answer is the same at any scale. Values that look like percent are then not refused. */
  anyScale?: boolean;
  dropBadTicks?: boolean;
}

/** What French's files and CRSP write in place of a missing return. */
export const FRENCH_MISSING = [-99.99, -999];
const CRSP_MISSING = [-44, -55, -66, -77, -88, -99];

/** An excess return can be a little below -100%. */
const MIN_RETURN = -1.1;

const LOG_NAME = /(^|_)(log|ln)_?(ret(urn)?s?|r)(_|$)|(^|_)ret(urn)?s?_(log|ln)(_|$)|^lret$/;

/**
 * The largest median absolute return that is taken for a decimal. A normal's is 0.67 standard deviations, so this is a
 * volatility of about 80% a year, or 130% for the coins that trade all week.
 */
function maxMedianReturn(perYear: number): number {
  return (perYear === 365 ? 0.9 : 0.55) / Math.sqrt(perYear);
}

export function unitsOf(source: Source, { units }: UnitOptions) {
  return units ?? (source.french ? 'percent' : undefined);
}

/** Refuses columns whose names say that they are not simple returns in decimals. */
function checkNames(source: Source, columns: Columns, positions: number[], anyScale?: boolean): void {
  const named = (test: (name: string, column: number) => boolean) =>
    positions.filter((j) => test(source.names[j], j)).map((j) => source.names[j]);
  const logs = named((name) => LOG_NAME.test(nameKey(name)));
  if (logs.length > 0) {
    throw new InputError(
      `${place(source.file)}: ${quoteNames(logs)} is named like a log return. Set \`units\` to log, or to decimal to take the values as they are.`,
    );
  }
  const percents = named((name, j) => /[(\s]%\)?$|percent/i.test(name) && !columns.percentSigns.has(j));
  if (percents.length > 0 && !anyScale) {
    throw new InputError(
      `${place(source.file)}: ${quoteNames(percents)} is named like a return in percent. Set \`units\` to percent, or to decimal to take the values as they are.`,
    );
  }
}

/** Columns of returns as simple returns in decimals. Without `units`, values that look like anything else are refused. */
export function readReturns(
  source: Source,
  columns: Columns,
  positions: number[],
  perYear: number,
  options: UnitOptions,
): Float64Array[] {
  const units = unitsOf(source, options);
  const codes = units === 'percent' ? FRENCH_MISSING : [...FRENCH_MISSING, ...CRSP_MISSING];
  const cell = (k: number, row: number, value: number) =>
    `${place(source.file, columns.locate(row))}: the return in column ${JSON.stringify(source.names[positions[k]])} is ${value}`;
  const returns = positions.map((column, k) => {
    const scale = units === 'percent' && !columns.percentSigns.has(column) ? 100 : 1;
    return numbersOf(source, columns, column).map((value, row) => {
      if (Math.abs(value) === Infinity && !options.dropBadTicks)
        throw new InputError(`${cell(k, row, value)}. Correct it, or leave it empty.`);
      if (Math.abs(value) === Infinity || (value < -40 && codes.includes(value))) return NaN;
      return units === 'log' ? Math.expm1(value) : value / scale;
    });
  });
  if (units) return returns;
  checkNames(source, columns, positions, options.anyScale);
  if (options.anyScale) return returns;

  const remedy = 'Set `units` to percent if 1 means 1%, or to decimal to take the values as they are.';
  const stride = Math.ceil((columns.rows * returns.length) / 100_000);
  const sizes: number[] = [];
  returns.forEach((values, k) => {
    if (columns.percentSigns.has(positions[k])) return;
    for (let row = 0; row < values.length; row += stride) if (values[row]) sizes.push(Math.abs(values[row]));
  });
  const typical = quantile(sizes, 0.5);
  // A handful of returns says little.
  if (typical > maxMedianReturn(perYear) * (sizes.length < 24 ? 5 : 1) || typical > 1) {
    throw new InputError(
      `${place(source.file)} has a typical return of ${Number(typical.toPrecision(3))}, which looks like percent, or like prices. ` +
        `Returns should be decimals, with 0.01 for 1%. ${remedy}`,
    );
  }
  returns.forEach((values, k) => {
    const row = values.findIndex((value) => value < MIN_RETURN);
    if (row >= 0)
      throw new InputError(`${cell(k, row, values[row])}, a loss of more than everything. ${remedy}`);
  });
  return returns;
}

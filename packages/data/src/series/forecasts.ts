// A user's own forecasts, matched to the rows of a study.
import { inferFrequency, InputError } from '@factorlab/core';
import type { Series } from '../formats/columns.js';
import { place } from '../formats/source.js';
import { numericNames } from '../formats/table.js';
import { readReturns, type UnitOptions } from '../parse/units.js';
import { isoTime, readCompanion, type SeriesOptions } from './timed.js';

const ACTUAL = /^(actual|target|y|y_?true|true|truth|label|observed|reali[sz]ed)$/i;

/** Matches forecasts to the rows whose ISO times start with `keys`. With `units`, they are returns in those units. */
export async function readForecasts(
  options: SeriesOptions,
  keys: readonly string[],
  units?: UnitOptions['units'],
): Promise<Series[]> {
  if (options.forecasts === undefined) {
    if (options.forecastColumns) throw new InputError('`forecastColumns` has no effect without `forecasts`.');
    return [];
  }
  const timed = await readCompanion(options.forecasts, options);
  const where = place(options.forecasts);
  const names =
    options.forecastColumns ??
    numericNames(timed).filter((name) => name !== timed.timeColumn && !ACTUAL.test(name));
  if (names.length === 0)
    throw new InputError(`${where} has no column of forecasts. Name one in \`forecastColumns\`.`);

  // Rows that share a time are matched in order.
  const rowsAt = new Map<string, number[]>();
  keys.forEach((key, row) => rowsAt.get(key)?.push(row) ?? rowsAt.set(key, [row]));
  const matches = timed.times.map((time) => {
    const key = isoTime(time).slice(0, keys[0]?.length);
    const rows = rowsAt.get(key);
    if (rows?.length === 0)
      throw new InputError(`${where} has too many rows for ${key}. Give one for each row of the data.`);
    return rows?.shift();
  });
  return names.map((name) => {
    const [given] = units
      ? readReturns(timed.source, timed.columns, [timed.position(name)], 1, { units })
      : [timed.table.numbers(name)];
    const values = new Float64Array(keys.length).fill(NaN);
    timed.order.forEach((row, i) => matches[i] !== undefined && (values[matches[i]] = given[row]));
    return { name, values };
  });
}

/** As much of each date as names its row: in monthly data, any day of a month stands for that month. */
export function keysOf(dates: string[]): string[] {
  const { name } = inferFrequency(dates);
  const length = name === 'annual' ? 4 : name === 'monthly' || name === 'quarterly' ? 7 : dates[0].length;
  return dates.map((date) => date.slice(0, length));
}

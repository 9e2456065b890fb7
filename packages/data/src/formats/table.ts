import { parseOptions, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { isIndexName, mayBeKey } from '../panel/column-roles.js';
import { readDays, withTimes } from '../parse/dates.js';
import { findColumn, plainId } from '../parse/names.js';
import { FRENCH_MISSING } from '../parse/units.js';
import { tableSettings } from '../settings.js';
import type { Columns } from './columns.js';
import { openSource, type Input } from './open.js';
import { numbersOf, requireColumn, type OpenOptions, type Source } from './source.js';

/** A file's columns. Names match in any letter case, and one that is absent throws an `InputError`. */
export interface Table {
  /** In file order. An unnamed column that only counts the rows is left out; one that holds ids is named `''`. */
  names: string[];
  rows: number;
  /** The file's own spelling of the first of these names that it has. */
  find(...names: string[]): string | undefined;
  /** NaN is missing. A cell that is not a number throws an `InputError` that says where it is. */
  numbers(name: string): Float64Array;
  /** Whole numbers stored as floats lose their `.0`, as they do in `names`, so that ids match. */
  text(name: string): string[];
  /** Milliseconds since 1970, from dates or times in any usual spelling. A month or a year stands for its last day. */
  times(name: string): Float64Array;
}

/** Reads any table, such as means, a covariance matrix or scenarios, in the formats that `readPanel` takes. */
export async function readTable(
  input: Input,
  options: z.input<typeof tableSettings> & Job = {},
): Promise<Table> {
  const settings = { ...options, ...parseOptions(tableSettings, options) };
  return (await openTable(input, settings)).table;
}

/** A table, with what the readers that are built on it need to apply the rules of panels. */
export interface LoadedTable {
  table: Table;
  source: Source;
  columns: Columns;
  position: (name: string) => number;
}

export const openTable = async (input: Input, options: OpenOptions) =>
  loadTable(await openSource(input, options), options);

export async function loadTable(source: Source, settings: OpenOptions): Promise<LoadedTable> {
  const all = [...source.names.keys()];
  // Ids that look like numbers can only be told by their place or their name.
  const texts = all.filter((j) => mayBeKey(source.names[j], j) || source.isText[j]);
  const columns = await source.read({ texts, numbers: all });
  const textOf = (column: number) => {
    const coded = columns.texts.get(column);
    if (!coded)
      return Array.from(numbersOf(source, columns, column), (value) =>
        Number.isNaN(value) ? '' : String(value),
      );
    const values = coded.values.map(plainId);
    return Array.from(coded.codes, (code) => values[code]);
  };
  const countsRows = (column: number) => {
    const values = columns.numbers.get(column)!;
    const labelsMatrix = values.length === all.length - 1 && source.names.includes(String(values[0]));
    return values[0] <= 1 && values.every((value, row) => value === values[0] + row) && !labelsMatrix;
  };
  const labels = all.filter((j) => isIndexName(source.names[j]));
  // Parquet files from pandas keep their row labels last.
  const ids = labels.filter((j) => source.sample[j].length > 0 && !countsRows(j));
  const names = [...ids, ...all.filter((j) => !labels.includes(j))].map((j) => source.names[j]);
  const position = (name: string) => (name === '' && names[0] === '' ? ids[0] : requireColumn(source, name));
  const table: Table = {
    names,
    rows: columns.rows,
    find: (...wanted) => names[findColumn(names, ...wanted)],
    numbers(name) {
      const values = numbersOf(source, columns, position(name));
      return source.french ? values.map((value) => (FRENCH_MISSING.includes(value) ? NaN : value)) : values;
    },
    text: (name) => textOf(position(name)),
    times(name) {
      const values = textOf(position(name));
      const coded = { values, codes: Int32Array.from(values.keys()) };
      return withTimes(readDays(source.file, name, columns, coded, settings.dateOrder), coded);
    },
  };
  return { table, source, columns, position };
}

/** The named columns of numbers. One that has both numbers and words is a fault, for `numbers` to report. */
export function numericNames({ table, columns, position }: LoadedTable): string[] {
  const isRemarks = (name: string) =>
    columns.parseErrors.has(position(name)) &&
    (columns.texts.get(position(name))?.values.every((cell) => !/^[-+(]?[.,]?\d/.test(cell)) ?? false);
  return table.names.filter((name) => name && !isRemarks(name));
}

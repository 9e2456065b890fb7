import { InputError, quoteNames, type Job } from '@factorlab/core';
import type { z } from 'zod';
import type { tableSettings } from '../settings.js';

export interface OpenOptions extends z.output<typeof tableSettings>, Job {
  /** The mark to assume if the numbers could be read either way. Unlike `decimal`, it yields to the file. */
  likelyDecimal?: 'point' | 'comma';
}

/** How to open a file that comes with the main one, and may have been saved by another program. */
export function asCompanion({ decimal, dateOrder, timeZone, signal }: OpenOptions): OpenOptions {
  return { likelyDecimal: decimal, dateOrder, timeZone, signal };
}

/** A named column with a value for each row. NaN is missing. */
export interface Series {
  name: string;
  values: Float64Array;
}

/** A dictionary-encoded column of text: each distinct value is stored once. */
export interface Dictionary {
  codes: Int32Array;
  values: string[];
}

/** Each code's entry in `table`. On millions of rows, this loop is several times faster than `map`. */
export function lookUp(codes: Int32Array, table: ArrayLike<number>): Int32Array {
  const entries = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) entries[row] = table[codes[row]];
  return entries;
}

/** The same column, without the values that no row has. */
export function usedValues({ codes, values }: Dictionary): Dictionary {
  const isUsed = new Uint8Array(values.length);
  for (let row = 0; row < codes.length; row++) isUsed[codes[row]] = 1;
  const used: string[] = [];
  const renumbered = values.map((value, code) => (isUsed[code] ? used.push(value) - 1 : -1));
  return { codes: lookUp(codes, renumbered), values: used };
}

/** Positions of the columns to read, by the form in which they are wanted. */
export interface Request {
  texts: number[];
  numbers: number[];
  /** Many columns, wanted in single precision. */
  bulk?: number[];
}

/** Part of the bulk columns. Row `start + i` of bulk column `k` is `values[i * rowStep + k * columnStep]`. */
export interface Block {
  start: number;
  rows: number;
  values: Float32Array | Float64Array;
  rowStep: number;
  columnStep: number;
}

/** The requested columns, by position. NaN is missing. */
export interface Columns {
  rows: number;
  texts: Map<number, Dictionary>;
  numbers: Map<number, Float64Array>;
  /** Passes every value of the bulk columns to `visit`, once. */
  eachBlock(visit: (block: Block) => void): Promise<void>;
  /** The first cell of a column that should have been a number and is not. */
  parseErrors: Map<number, { where: string; text: string }>;
  /** Columns written with percent signs, which are decimals by now. */
  percentSigns: Set<number>;
  /** Where a row is in the file, for a message. */
  locate(row: number): string;
}

/** An open file of any format. A new format is one more implementation of this. */
export interface Source {
  file: string;
  format: 'csv' | 'xlsx' | 'parquet' | 'arrow';
  names: string[];
  /** For each column, its first cells that are not missing. A typed column of numbers may have none, unless `mayBeKey`. */
  sample: string[][];
  /** For each column, whether it holds words rather than numbers. */
  isText: boolean[];
  /** From Kenneth French's library, and so in percent. */
  french: boolean;
  /** Set if the file has assets across: a column for each, yfinance's two rows of names, or names like `AAPL.Close`. */
  stacked?: 'wide' | 'yfinance' | 'fields';
  /** The columns of such a file that were left out, and why. */
  ignored?: Record<string, string>;
  read(request: Request): Promise<Columns>;
}

/** About what a row's keys, return, size and screens take while a file is read. */
export const BYTES_PER_ROW = 150;
export const MEMORY_REMEDY = 'Name fewer `characteristics`, or export fewer assets or dates.';

/** A file, and a place in it, to start a message. */
export function place(file: string, where?: string): string {
  return JSON.stringify(file) + (where ? `, ${where}` : '');
}

export const words = (list: string) => list.split(' ');

/** A column's name without its case, spaces and punctuation. */
export function nameKey(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '_')
    .replace(/^_|_$/g, '');
}

/** The position of the first of `wanted` that is among `names`, however it is spelt, or -1. */
export function findColumn(names: readonly string[], ...wanted: string[]): number {
  let keys: string[] | undefined;
  for (const name of wanted) {
    const column = names.includes(name)
      ? names.indexOf(name)
      : (keys ??= names.map(nameKey)).indexOf(nameKey(name) || '?');
    if (column >= 0) return column;
  }
  return -1;
}

/** `name`, if this file has such a column. A setting may be meant for only one of several files. */
export const ownName = ({ names }: Source, name = '') => (findColumn(names, name) < 0 ? undefined : name);

export function requireColumn({ file, names }: Source, name: string, setting?: string): number {
  const column = findColumn(names, name);
  if (column >= 0) return column;
  throw new InputError(
    `${place(file)} has no column ${JSON.stringify(name)}${setting ? ` for \`${setting}\`` : ''}. ` +
      `Its columns are ${quoteNames(names, 12)}.`,
  );
}

/** Throws if a column of numbers holds anything else. */
export function checkNumbers(source: Source, columns: Columns, column: number): void {
  const error = columns.parseErrors.get(column);
  if (!error) return;
  const remedy = /^[-+]?[\d.,]+$/.test(error.text) ? 'set `decimal`' : 'leave it empty if it is missing';
  throw new InputError(
    `${place(source.file, error.where)}: ${JSON.stringify(error.text.slice(0, 60))} in column ` +
      `${JSON.stringify(source.names[column])} is not a number. Correct it, or ${remedy}.`,
  );
}

/** A column that was requested in `numbers`, once it is known to hold only numbers and missing values. */
export function numbersOf(source: Source, columns: Columns, column: number): Float64Array {
  checkNumbers(source, columns, column);
  return columns.numbers.get(column)!;
}

/** Leaves out the rows that are missing in every one of `positions`, unless all do. There must be no bulk columns. */
export function withoutEmptyRows(columns: Columns, positions: number[]): Columns {
  const series = positions.map((column) => columns.numbers.get(column)!);
  const all = new Int32Array(columns.rows);
  let rows = 0;
  for (let row = 0; row < columns.rows; row++) {
    let k = 0;
    while (k < series.length && Number.isNaN(series[k][row])) k++;
    if (k < series.length) all[rows++] = row;
  }
  if (rows === 0 || rows === columns.rows || positions.some((column) => columns.parseErrors.has(column)))
    return columns;
  const kept = all.subarray(0, rows);
  const pick = (values: Float64Array) => new Float64Array(kept).map((row) => values[row]);
  return {
    ...columns,
    rows,
    texts: new Map(
      Array.from(columns.texts, ([j, { codes, values }]) => [
        j,
        usedValues({ codes: lookUp(kept, codes), values }),
      ]),
    ),
    numbers: new Map(Array.from(columns.numbers, ([j, values]) => [j, pick(values)])),
    locate: (row) => columns.locate(kept[row]),
  };
}

/** An id in one spelling: accents are composed, and `10001.0`, from a program that stored a float, is `10001`. */
export function plainId(text: string): string {
  return text.normalize().replace(/^(\d+)[.,]0+$/, '$1');
}

/** The error for a file that a library could not decode. */
export function damaged(file: string, format: string, cause: unknown): InputError {
  const [detail] = (cause instanceof Error ? cause.message : String(cause)).split('\n');
  return new InputError(
    `${place(file)} cannot be read as ${format}. If it is cut short or corrupt, download or export it again. (${detail})`,
    { cause },
  );
}

import { InputError, quoteNames, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { findColumn } from '../parse/names.js';
import type { tableSettings } from '../settings.js';
import type { ColumnRequest, Columns } from './columns.js';

export interface OpenOptions extends z.output<typeof tableSettings>, Job {
  /** The mark to assume if the numbers could be read either way. Unlike `decimal`, it yields to the file. */
  likelyDecimal?: 'point' | 'comma';
}

/** How to open a file that comes with the main one, and may have been saved by another program. */
export function asCompanion({ decimal, dateOrder, timeZone, signal }: OpenOptions): OpenOptions {
  return { likelyDecimal: decimal, dateOrder, timeZone, signal };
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
  read(request: ColumnRequest): Promise<Columns>;
}

/** About what a row's keys, return, size and screens take while a file is read. */
export const BYTES_PER_ROW = 150;
export const MEMORY_REMEDY = 'Name fewer `characteristics`, or export fewer assets or dates.';

/** A file, and a place in it, to start a message. */
export function place(file: string, where?: string): string {
  return JSON.stringify(file) + (where ? `, ${where}` : '');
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

/** The error for a file that a library could not decode. */
export function damaged(file: string, format: string, cause: unknown): InputError {
  const [detail] = (cause instanceof Error ? cause.message : String(cause)).split('\n');
  return new InputError(
    `${place(file)} cannot be read as ${format}. If it is cut short or corrupt, download or export it again. (${detail})`,
    { cause },
  );
}

// The rows of a table in order of time.
import { InputError, quoteNames, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { asCompanion, ownName, place } from '../formats/source.js';
import { loadTable, type LoadedTable } from '../formats/table.js';
import { findDates, requireDates } from '../panel/column-roles.js';
import { openStacked } from '../panel/shape.js';
import type { seriesSettings } from '../settings.js';

export interface SeriesOptions extends z.input<typeof seriesSettings>, Job {
  /** Called with the number of rows before their times are parsed, so that a file too large can be refused early. */
  checkRows?: (rows: number) => void;
}

export interface TimedTable extends LoadedTable {
  timeColumn: string;
  /** Milliseconds since 1970, ascending. */
  times: number[];
  /** The row of the file for each time. */
  order: number[];
  /** Columns, in the order of `times`. */
  numbers: (name: string) => Float64Array;
  text: (name: string) => string[];
}

export const isoTime = (time: number) => new Date(time).toISOString();

export async function openSeries(file: string, options: SeriesOptions): Promise<LoadedTable> {
  const loaded = await loadTable(await openStacked(file, options), options);
  const { source, table } = loaded;
  const ids = source.stacked ? [...new Set(table.text('id'))] : [];
  if (ids.length > 1)
    throw new InputError(
      `${place(file)} has ${ids.length} assets, and this takes one. Download or save it alone.`,
    );
  options.checkRows?.(table.rows);
  return loaded;
}

export const isDated = ({ source }: LoadedTable) => findDates(source) >= 0;

export function inTimeOrder(loaded: LoadedTable, date?: string): TimedTable {
  const { source, table } = loaded;
  const timeColumn = source.names[requireDates(source, source.stacked ? undefined : date)];
  const times = table.times(timeColumn);
  const order = [...times.keys()].sort((a, b) => times[a] - times[b]);
  const sorted = <Value>(values: ArrayLike<Value>) => order.map((row) => values[row]);
  return {
    ...{ ...loaded, timeColumn, times: sorted(times), order },
    numbers: (name) => Float64Array.from(sorted(table.numbers(name))),
    text: (name) => sorted(table.text(name)),
  };
}

export async function readTimed(file: string, options: SeriesOptions): Promise<TimedTable> {
  return inTimeOrder(await openSeries(file, options), options.date);
}

/** A file that comes with the main one. It may name its column of times as that one does, or in a usual way. */
export async function readCompanion(file: string, options: SeriesOptions): Promise<TimedTable> {
  const loaded = await openSeries(file, asCompanion(options));
  return inTimeOrder(loaded, ownName(loaded.source, options.date));
}

/** Each row's date, or its time if some day has two rows. `where` names the files. */
export function datesOf(where: string, times: number[]): string[] {
  const moments = times.map(isoTime);
  const days = moments.map((moment) => moment.slice(0, 10));
  const twice = moments.find((moment, t) => moment === moments[t - 1]);
  if (twice)
    throw new InputError(`${where} has two rows for ${twice.replace('T00:00:00.000Z', '')}. Keep one.`);
  return new Set(days).size === days.length ? days : moments;
}

/** The file's own spelling of the first of the `usual` names that it has. */
export function requireName({ source, table }: LoadedTable, usual: string[], remedy: string): string {
  const found = table.find(...usual);
  if (found !== undefined) return found;
  throw new InputError(
    `${place(source.file)} has no column ${quoteNames(usual)}. It has ${quoteNames(table.names, 10)}. ${remedy}`,
  );
}

// The rows of a table in order of time.
import { inferFrequency, InputError } from '@factorlab/core';
import { readTable, type Table } from '@factorlab/data';
import type { FileSettings } from '../commands/forecast.js';
import type { RowCheck } from './memory.js';

const USUAL = [
  'date',
  'yyyymm',
  'yyyy',
  'timestamp',
  'timestamp_ms',
  'datetime',
  'time',
  'eom',
  'month',
  'year',
];

export const isoTime = (time: number) => new Date(time).toISOString();

export interface TimedTable {
  /** The file's name, quoted for messages. */
  where: string;
  table: Table;
  timeColumn: string;
  /** Ascending. The columns come in the same order. */
  times: number[];
  numbers: (name: string) => Float64Array;
  text: (name: string) => string[];
}

export const findTimeColumn = (table: Table, date?: string) => table.find(...(date ? [date] : []), ...USUAL);

export function inTimeOrder(file: string, table: Table, date?: string): TimedTable {
  const where = JSON.stringify(file);
  const timeColumn =
    date === undefined ? (findTimeColumn(table) ?? table.names[0]) : (table.find(date) ?? date);
  const times = table.times(timeColumn);
  const order = [...times.keys()].sort((a, b) => times[a] - times[b]);
  const sorted = <Value>(values: ArrayLike<Value>) => order.map((row) => values[row]);
  return {
    ...{ where, table, timeColumn, times: sorted(times) },
    numbers: (name) => Float64Array.from(sorted(table.numbers(name))),
    text: (name) => sorted(table.text(name)),
  };
}

export async function readTimed(
  file: string,
  settings: Pick<FileSettings, 'table' | 'decimal' | 'date' | 'dateOrder' | 'timeZone'>,
  check: RowCheck,
) {
  const table = await readTable(file, settings);
  check(table.rows);
  return inTimeOrder(file, table, settings.date);
}

/** A file that comes with the main one. It may name its time column as that one does, or in a usual way. */
export async function readCompanion(
  file: string,
  { decimal, date, dateOrder, timeZone }: FileSettings,
): Promise<TimedTable> {
  const table = await readTable(file, { decimal, dateOrder, timeZone });
  return inTimeOrder(file, table, findTimeColumn(table, date));
}

/** Each row's date, or its time if some day has two rows. */
export function datesOf({ where, times }: Pick<TimedTable, 'where' | 'times'>): string[] {
  const moments = times.map(isoTime);
  const days = moments.map((moment) => moment.slice(0, 10));
  const twice = moments.find((moment, t) => moment === moments[t - 1]);
  if (twice)
    throw new InputError(`${where} has two rows for ${twice.replace('T00:00:00.000Z', '')}. Keep one.`);
  return new Set(days).size === days.length ? days : moments;
}

/** How much of an ISO time names a row: in monthly data, any day of a month stands for that month. */
export function keyLength(dates: string[]): number {
  const { name } = inferFrequency(dates);
  return name === 'annual' ? 4 : name === 'monthly' || name === 'quarterly' ? 7 : dates[0].length;
}

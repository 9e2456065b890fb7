// The rows of a table in order of time.
import { inferFrequency, InputError, period } from '@factorlab/core';
import { readTable, type Table } from '@factorlab/data';
import type { FileSettings } from '../commands/forecast.js';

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
const CALENDAR = /^(\d{4})(?:[-/]?(\d\d)(?:[-/]?(\d\d)(?:[T ](\d\d:\d\d[\d:.]*) ?(Z|[-+]\d\d:?\d\d)?)?)?)?$/;

/** Milliseconds since 1970, or NaN. A year or month stands for its last day, and a time with no zone is UTC. */
export function parseTime(text: string): number {
  // Unix time, in seconds, milliseconds, microseconds or nanoseconds.
  const digits = /^(\d{9,10}|\d{13}|\d{16}|\d{19})(\.\d+)?$/.exec(text)?.[1].length;
  if (digits) return Number(`${text}e${13 - Math.max(digits, 10)}`);
  const [, year, month = '12', day, time = '00:00', zone = 'Z'] = CALENDAR.exec(text) ?? [];
  if (!period.safeParse(`${year}-${month}-${day ?? '01'}`).success) return NaN;
  return day ? Date.parse(`${year}-${month}-${day}T${time}${zone}`) : Date.UTC(+year, +month, 0);
}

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
  const times = table.text(timeColumn).map((text, row) => {
    const time = parseTime(text);
    if (!Number.isNaN(time)) return time;
    throw new InputError(
      `${where}, data row ${row + 1}: ${JSON.stringify(text.slice(0, 60))} in column ${JSON.stringify(timeColumn)} is not a date. ` +
        'Write it like 2019-12-31, 201912 or 2019-12-31 09:30:00, or as Unix time, or set `date` to another column.',
    );
  });
  const order = [...times.keys()].sort((a, b) => times[a] - times[b]);
  const sorted = <Value>(values: ArrayLike<Value>) => order.map((row) => values[row]);
  return {
    ...{ where, table, timeColumn, times: sorted(times) },
    numbers: (name) => Float64Array.from(sorted(table.numbers(name))),
    text: (name) => sorted(table.text(name)),
  };
}

export async function readTimed(file: string, settings: Pick<FileSettings, 'table' | 'decimal' | 'date'>) {
  return inTimeOrder(file, await readTable(file, settings), settings.date);
}

/** A file that comes with the main one. It may name its time column as that one does, or in a usual way. */
export async function readCompanion(file: string, { decimal, date }: FileSettings): Promise<TimedTable> {
  const table = await readTable(file, { decimal });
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

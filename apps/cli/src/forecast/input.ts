// From files to the arrays that the studies take.
import { resolve } from 'node:path';
import { DAY, inferFrequency, InputError, quoteNames, sum } from '@factorlab/core';
import { readTable, type Table } from '@factorlab/data';
import {
  goyalAnnual,
  goyalMonthly,
  type PredictionData,
  type PriceData,
  type Series,
} from '@factorlab/forecast';
import type { Call } from '../command.js';
import type { FileSettings, PredictorSettings } from '../commands/forecast.js';
import { hashOf } from '../hash.js';
import type { RunPlan } from '../run.js';
import type { RowCheck } from './memory.js';
import {
  datesOf,
  findTimeColumn,
  inTimeOrder,
  isoTime,
  keyLength,
  readCompanion,
  readTimed,
  type TimedTable,
} from './times.js';

const ACTUAL = /^(actual|target|y|y_?true|true|truth|label|observed|reali[sz]ed)$/i;
const LATER = /(^|[^a-z])(lead|next|fwd|forward|future)([^a-z]|$)/i;
const GOYAL = ['Index', 'D12', 'E12', 'CRSP_SPvw', 'Rfree'];
/** Kelly, Malamud and Zhou's own input, whose predictors are already lagged. The second is inflation. */
const REPLICATION = ['yyyymm', ...Array.from({ length: 14 }, (_, j) => `x${j + 1}`), 'Y'].join();

export function requireColumn(where: string, table: Table, usual: string[], remedy: string): string {
  const found = table.find(...usual);
  if (found !== undefined) return found;
  throw new InputError(
    `${where} has no column ${quoteNames(usual)}. It has ${quoteNames(table.names, 10)}. ${remedy}`,
  );
}

/** Whether a column holds remarks. One that has both numbers and words is a fault, for `numbers` to report. */
function isWords(table: Table, name: string): boolean {
  try {
    table.numbers(name);
    return false;
  } catch {
    return table.text(name).every((cell) => !/^[-+(]?[.,]?\d/.test(cell));
  }
}

/** The user's own forecasts, matched to the rows whose ISO times start with `keys`. */
export async function readForecasts(settings: FileSettings, keys: readonly string[]): Promise<Series[]> {
  if (settings.forecasts === undefined) return [];
  const { where, table, timeColumn, times, numbers } = await readCompanion(settings.forecasts, settings);
  const names =
    settings.forecastColumns ??
    table.names.filter((name) => name && name !== timeColumn && !ACTUAL.test(name) && !isWords(table, name));
  if (names.length === 0)
    throw new InputError(`${where} has no column of forecasts. Name one in \`forecastColumns\`.`);

  // Rows that share a time are matched in order.
  const rowsAt = new Map<string, number[]>();
  keys.forEach((key, row) => rowsAt.get(key)?.push(row) ?? rowsAt.set(key, [row]));
  const matches = times.map((time) => {
    const key = isoTime(time).slice(0, keys[0]?.length);
    const rows = rowsAt.get(key);
    if (rows?.length === 0)
      throw new InputError(`${where} has too many rows for ${key}. Give one for each row of the data.`);
    return rows?.shift();
  });
  return names.map((name) => {
    const values = new Float64Array(keys.length).fill(NaN);
    numbers(name).forEach((value, i) => matches[i] !== undefined && (values[matches[i]] = value));
    return { name, values };
  });
}

const forecastsOn = (settings: FileSettings, dates: string[], length = keyLength(dates)) =>
  readForecasts(
    settings,
    dates.map((date) => date.slice(0, length)),
  );

/** A lag must never reach across a missing week, month, quarter or year. */
function checkSpacing({ where, times }: TimedTable, dates: string[]): void {
  const { name, periodsPerYear } = inferFrequency(dates);
  if (name === 'daily' || name === 'irregular') return;
  const periods = (t: number) => ((times[t] - times[t - 1]) / DAY / 365.25) * periodsPerYear;
  const at = times.findIndex((_, t) => t > 0 && Math.round(periods(t)) !== 1);
  if (at < 0) return;
  throw new InputError(
    `${where} is ${name}, but goes from ${dates[at - 1]} to ${dates[at]}. Give one row for each period.`,
  );
}

const lag = (values: Float64Array) => values.map((_, t) => values[t - 1] ?? NaN);

type Source = Pick<TimedTable, 'where' | 'table' | 'timeColumn' | 'numbers'>;
type Reading = PredictorSettings & { lagInflation?: boolean };

function fromColumns({ where, table, timeColumn, numbers }: Source, settings: Reading) {
  const wanted = settings.target === undefined ? ['target', 'y', 'ret', 'return'] : [settings.target];
  const target = requireColumn(where, table, wanted, 'Set `target` to the column of returns.');
  const names =
    settings.predictors?.map((name) => table.find(name) ?? name) ??
    table.names.filter(
      (name) => name && name !== target && name !== timeColumn && !LATER.test(name) && !isWords(table, name),
    );
  const isReplication = table.names.join() === REPLICATION;
  const isLagged = settings.lagged || isReplication;
  if (isLagged && names.includes(target)) {
    throw new InputError(
      `${JSON.stringify(target)} cannot predict itself on the same row. Take it out of \`predictors\`.`,
    );
  }
  const isLate = (name: string) =>
    !isLagged || (isReplication && name === 'x2' && (settings.lagInflation ?? true));
  return {
    target: numbers(target),
    predictors: names.map((name) => ({ name, values: isLate(name) ? lag(numbers(name)) : numbers(name) })),
    reading: `The target is ${JSON.stringify(target)}, and each row's predictors forecast ${isLagged ? 'that same row' : 'the next row'}.`,
  };
}

function fromGoyal({ where, numbers }: Source, dates: string[], settings: Reading) {
  const isAnnual = inferFrequency(dates).name === 'annual';
  const { target, predictors: all } = isAnnual
    ? goyalAnnual(dates, numbers)
    : goyalMonthly(dates, numbers, settings);
  const known = all.map(({ name }) => name);
  const absent = settings.predictors?.filter((name) => !known.includes(name)) ?? [];
  if (absent.length > 0) {
    throw new InputError(
      `${where} gives no predictor ${quoteNames(absent)}. Pick \`predictors\` from ${known.join(', ')}.`,
    );
  }
  return {
    target,
    predictors: all.filter(({ name }) => settings.predictors?.includes(name) ?? true),
    reading: `The data are Goyal's, and the target is the market's ${isAnnual ? 'log ' : ''}excess return.`,
  };
}

/** `reading` says in words how the file was understood. With `mayBeUndated`, rows with no dates are numbered. */
export async function readPredictors(
  file: string,
  settings: Reading,
  mayBeUndated = false,
): Promise<PredictionData & { reading: string }> {
  const table = await readTable(file, settings);
  const isUndated =
    settings.date === undefined && findTimeColumn(table) === undefined && table.names[0] !== '';
  if (isUndated && mayBeUndated && settings.lagged && settings.forecasts === undefined) {
    const source = {
      where: JSON.stringify(file),
      table,
      timeColumn: '',
      numbers: (name: string) => table.numbers(name),
    };
    const dates = Array.from(
      { length: table.rows },
      (_, t) => `row ${String(t + 1).padStart(String(table.rows).length, '0')}`,
    );
    return { dates, ...fromColumns(source, settings) };
  }
  const timed = inTimeOrder(file, table, settings.date);
  const dates = datesOf(timed);
  checkSpacing(timed, dates);
  const isGoyal = settings.target === undefined && GOYAL.every((name) => table.find(name));
  const columns = isGoyal ? fromGoyal(timed, dates, settings) : fromColumns(timed, settings);
  return { dates, ...columns, forecasts: await forecastsOn(settings, dates) };
}

/** `start` is the position of the main file's first row, after those of `history`. */
export async function readPrices(
  file: string,
  settings: FileSettings & { price?: string; history?: string[] },
  check: RowCheck,
): Promise<PriceData & { start: number }> {
  const wanted = settings.price === undefined ? ['close', 'price', 'mid'] : [settings.price];
  const parts: TimedTable[] = [];
  for (const path of [...(settings.history ?? []), file]) {
    const earlier = sum(parts.map(({ times }) => times.length));
    parts.push(await readTimed(path, settings, (rows) => check(earlier + rows)));
  }
  const main = parts[parts.length - 1];
  parts.sort((a, b) => a.times[0] - b.times[0]);
  const times = parts.flatMap((part) => part.times);
  if (parts.at(-1) !== main || times.some((time, t) => time < times[t - 1])) {
    throw new InputError(
      `The files in \`history\` must not overlap, and must end before ${main.where} begins.`,
    );
  }
  const dates = datesOf({ where: parts.map(({ where }) => where).join(' with '), times });
  const prices = parts.flatMap(({ where, table, numbers }) => [
    ...numbers(requireColumn(where, table, wanted, 'Set `price` to the column of prices.')),
  ]);
  return {
    dates,
    prices,
    forecasts: await forecastsOn(settings, dates),
    start: times.length - main.times.length,
  };
}

/** The arrays and names within some data. A long feed would not fit in one string of JSON. */
function columnsOf(data: unknown): unknown[] {
  const isColumn = ArrayBuffer.isView(data) || (Array.isArray(data) && typeof data[0] !== 'object');
  return isColumn || typeof data !== 'object' ? [data] : Object.values(data ?? {}).flatMap(columnsOf);
}

/** These studies never take a GPU, even if `device` is auto. */
export const onCpu = <Settings>(call: Call<Settings>) => ({
  ...call,
  settings: { ...call.settings, device: 'cpu' as const },
});

/** A run is named after the data as read, and records the user's forecasts by their full path. */
export function planOf({ forecasts }: FileSettings, data: unknown, files: string[], resolved = {}): RunPlan {
  return {
    dataHash: hashOf(...columnsOf(data)),
    files: ['forecasts.csv', 'paths.json', ...files],
    settings: { ...resolved, ...(forecasts && { forecasts: resolve(forecasts) }) },
  };
}

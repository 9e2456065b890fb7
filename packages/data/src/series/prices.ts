// One asset's prices, daily or within the day.
import { DAY, inferFrequency, InputError, parseOptions, sum } from '@factorlab/core';
import type { z } from 'zod';
import type { Series } from '../formats/columns.js';
import { place } from '../formats/source.js';
import { numericNames } from '../formats/table.js';
import { findAdjustments } from '../prices/adjust.js';
import { findPriceColumn } from '../prices/columns.js';
import { screenPrices } from '../prices/screen.js';
import { readPriceSeriesSettings } from '../settings.js';
import { keysOf, readForecasts } from './forecasts.js';
import { datesOf, readTimed, requireName, type SeriesOptions, type TimedTable } from './timed.js';

export type PriceSeriesOptions = SeriesOptions & z.input<typeof readPriceSeriesSettings>;

export interface PriceSeries {
  dates: string[];
  prices: number[];
  forecasts: Series[];
  /** The position of the main file's first row, after those of `history`. */
  start: number;
  /** The column that was read, and how many of its prices were dropped. */
  column: string;
  badTicks: number;
}

/** The columns that may serve, best first: the close, whose level a user's forecasts are of, then an adjusted one. */
function candidates(timed: TimedTable, price?: string): number[] {
  const remedy = 'Set `price` to the column of prices.';
  if (price !== undefined) return [timed.position(requireName(timed, [price], remedy))];
  const named = [findPriceColumn(timed.source, 'close'), findPriceColumn(timed.source, 'adjusted')].filter(
    (j) => j >= 0,
  );
  if (named.length > 0) return named;
  const others = numericNames(timed).filter((name) => name !== timed.timeColumn);
  return [
    timed.position(others.length === 1 ? others[0] : requireName(timed, ['close', 'price', 'mid'], remedy)),
  ];
}

function pricesIn(timed: TimedTable, column: number, { price, dropBadTicks }: PriceSeriesOptions) {
  const { source, columns, order, times } = timed;
  const dates = datesOf(place(source.file), times);
  const adjustments = { ...findAdjustments(source, column), dividend: -1, returnFactor: -1 };
  const dayOfRow = new Int32Array(order.length);
  order.forEach((row, t) => (dayOfRow[row] = Math.floor(times[t] / DAY)));
  const { name, periodsPerYear } = inferFrequency(dates);
  const { levels, badTicks } = screenPrices({
    ...{ source, columns, column, adjustments, dayOfRow, dropBadTicks },
    histories: [Int32Array.from(order)],
    perYear: periodsPerYear,
    vouched: price !== undefined,
    describe: (row) => `on ${dates[order.indexOf(row)]}`,
  });
  // A day with no price is a holiday. A week or a month with none is missing, for the study to refuse.
  const skips = name === 'daily' || name === 'irregular' || badTicks > 0;
  const kept = [...order.keys()].filter((t) => !(skips && Number.isNaN(levels[order[t]])));
  return {
    file: source.file,
    column: source.names[column],
    badTicks,
    times: kept.map((t) => times[t]),
    prices: kept.map((t) => levels[order[t]]),
  };
}

async function readPart(file: string, options: PriceSeriesOptions) {
  const timed = await readTimed(file, options);
  const [best, fallback = best] = candidates(timed, options.price);
  try {
    return pricesIn(timed, best, { ...options, dropBadTicks: options.dropBadTicks && fallback === best });
  } catch (error) {
    if (!(error instanceof InputError) || fallback === best) throw error;
    return pricesIn(timed, fallback, options);
  }
}

/** Reads prices under the rules for those of a panel. Splits are undone, and dividends are not added. */
export async function readPriceSeries(file: string, options: PriceSeriesOptions = {}): Promise<PriceSeries> {
  const { history } = parseOptions(readPriceSeriesSettings, options, ['checkRows']);
  const parts: Awaited<ReturnType<typeof readPart>>[] = [];
  for (const path of [...history, file]) {
    const earlier = sum(parts.map(({ times }) => times.length));
    parts.push(
      await readPart(path, { ...options, checkRows: (rows) => options.checkRows?.(earlier + rows) }),
    );
  }
  const main = parts[parts.length - 1];
  parts.sort((a, b) => a.times[0] - b.times[0]);
  const times = parts.flatMap((part) => part.times);
  if (parts.at(-1) !== main || times.some((time, t) => time < times[t - 1])) {
    throw new InputError(
      `The files in \`history\` must not overlap, and must end before ${place(file)} begins.`,
    );
  }
  const dates = datesOf(parts.map((part) => place(part.file)).join(' with '), times);
  return {
    dates,
    prices: parts.flatMap(({ prices }) => prices),
    forecasts: await readForecasts(options, keysOf(dates)),
    start: times.length - main.times.length,
    column: main.column,
    badTicks: sum(parts.map(({ badTicks }) => badTicks)),
  };
}

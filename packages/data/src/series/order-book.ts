// Snapshots of an order book, and the orders sent to it.
import { InputError, parseOptions, quoteNames } from '@factorlab/core';
import type { z } from 'zod';
import type { Series } from '../formats/columns.js';
import { place } from '../formats/source.js';
import { readOrderBookSettings } from '../settings.js';
import { readBybit, readLobster, type BookSnapshots } from '../vendors/order-books.js';
import { readForecasts } from './forecasts.js';
import {
  isoTime,
  readCompanion,
  readTimed,
  requireName,
  type SeriesOptions,
  type TimedTable,
} from './timed.js';

export type OrderBookOptions = SeriesOptions & z.input<typeof readOrderBookSettings>;

export interface OrderBook {
  book: BookSnapshots;
  /** Sizes are negative for sales. */
  orders?: { times: number[]; sizes: Float64Array; rejected: boolean[] };
  forecasts: Series[];
}

const SIZE = ['size', 'amount', 'qty', 'quantity', 'volume'];
const SIDES = { buy: 1, b: 1, bid: 1, '1': 1, '+1': 1, sell: -1, s: -1, a: -1, ask: -1, '-1': -1 };
const STATUSES = { rejected: true, accepted: false, open: false };
const FLAGS = { true: true, '1': true, false: false, '0': false };

function bookOf(timed: TimedTable, maxLevels: number): BookSnapshots {
  const { table, times, numbers } = timed;
  const first = table.find('bid_price_0') ? 0 : 1;
  const spellings = (side: string, fields: string[], level: number) =>
    fields.flatMap((field) => [
      `${side}_${field}_${level + first}`,
      `${side}s[${level}].${field}`,
      ...(level === 0 ? [`${side}_${field}`] : []),
    ]);
  const remedy = 'Name the columns like bid_price_1, bid_size_1, ask_price_1 and ask_size_1.';
  const column = (side: string, fields: string[], level: number) =>
    numbers(requireName(timed, spellings(side, fields, level), remedy));
  const [bid, ask] = [column('bid', ['price'], 0), column('ask', ['price'], 0)];
  const levels = [];
  do
    levels.push({ bidSize: column('bid', SIZE, levels.length), askSize: column('ask', SIZE, levels.length) });
  while (levels.length < maxLevels && table.find(...spellings('bid', SIZE, levels.length)));
  return { times, bid, ask, levels };
}

function ordersOf(timed: TimedTable): OrderBook['orders'] {
  const { source, times, numbers, text } = timed;
  const find = (...usual: string[]) =>
    requireName(timed, usual, 'Orders need the columns timestamp, side, size and status.');
  function decode<Value>(name: string, meanings: Record<string, Value>): Value[] {
    return text(name).map((word, i) => {
      if (Object.hasOwn(meanings, word.toLowerCase())) return meanings[word.toLowerCase()];
      throw new InputError(
        `${place(source.file)}: the order at ${isoTime(times[i])} has ${JSON.stringify(word)} in column ${JSON.stringify(name)}. Write one of ${quoteNames(Object.keys(meanings), 10)}.`,
      );
    });
  }
  const [sides, status] = [decode(find('side'), SIDES), find('status', 'rejected')];
  return {
    times,
    sizes: numbers(find(...SIZE)).map((size, i) => sides[i] * Math.abs(size)),
    rejected: decode(status, status.toLowerCase() === 'status' ? STATUSES : FLAGS),
  };
}

/** Reads a table of snapshots, or a download from LOBSTER or Bybit, for `bookStudy` in `@factorlab/forecast`. */
export async function readOrderBook(file: string, options: OrderBookOptions = {}): Promise<OrderBook> {
  const { levels } = parseOptions(readOrderBookSettings, options, ['checkRows']);
  const book =
    (await readBybit(file, levels, options)) ??
    (await readLobster(file, levels, options)) ??
    bookOf(await readTimed(file, options), levels);
  const orders =
    options.orders === undefined ? undefined : ordersOf(await readCompanion(options.orders, options));
  // Only rejected orders are forecast, so an accepted one at the same moment must not take a forecast's place.
  const keys = (orders ?? book).times.map((time, i) =>
    orders?.rejected[i] === false ? isoTime(time).replace('Z', '-') : isoTime(time),
  );
  return { book, orders, forecasts: await readForecasts(options, keys) };
}

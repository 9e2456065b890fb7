// Snapshots of an order book, and the orders sent to it.
import { InputError, quoteNames } from '@factorlab/core';
import type { Book, BookData, Orders } from '@factorlab/forecast';
import type { SettingsOf } from '../commands/forecast.js';
import { readForecasts, requireColumn } from './input.js';
import { bookRoom } from './memory.js';
import { isoTime, readCompanion, readTimed, type TimedTable } from './times.js';

const SIZE = ['size', 'amount', 'qty', 'quantity', 'volume'];
const SIDES = { buy: 1, b: 1, bid: 1, '1': 1, '+1': 1, sell: -1, s: -1, a: -1, ask: -1, '-1': -1 };
const STATUSES = { rejected: true, accepted: false, open: false };
const FLAGS = { true: true, '1': true, false: false, '0': false };

function bookOf({ where, table, times, numbers }: TimedTable, most: number): Book {
  const first = table.find('bid_price_0') ? 0 : 1;
  const spellings = (side: string, fields: string[], level: number) =>
    fields.flatMap((field) => [
      `${side}_${field}_${level + first}`,
      `${side}s[${level}].${field}`,
      ...(level === 0 ? [`${side}_${field}`] : []),
    ]);
  const remedy = 'Name the columns like bid_price_1, bid_size_1, ask_price_1 and ask_size_1.';
  const column = (side: string, fields: string[], level: number) =>
    numbers(requireColumn(where, table, spellings(side, fields, level), remedy));
  const [bid, ask] = [column('bid', ['price'], 0), column('ask', ['price'], 0)];
  const levels = [];
  do
    levels.push({ bidSize: column('bid', SIZE, levels.length), askSize: column('ask', SIZE, levels.length) });
  while (levels.length < most && table.find(...spellings('bid', SIZE, levels.length)));
  return { times, bid, ask, levels };
}

function ordersOf({ where, table, times, numbers, text }: TimedTable): Orders {
  const find = (...usual: string[]) =>
    requireColumn(where, table, usual, 'Orders need the columns timestamp, side, size and status.');
  function decode<Value>(name: string, meanings: Record<string, Value>): Value[] {
    return text(name).map((word, i) => {
      if (Object.hasOwn(meanings, word.toLowerCase())) return meanings[word.toLowerCase()];
      throw new InputError(
        `${where}: the order at ${isoTime(times[i])} has ${JSON.stringify(word)} in column ${JSON.stringify(name)}. Write one of ${quoteNames(Object.keys(meanings), 10)}.`,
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

export async function readFeed(file: string, settings: SettingsOf<'book'>): Promise<BookData> {
  const book = bookOf(await readTimed(file, settings, bookRoom(settings)), settings.levels);
  const orders =
    settings.orders === undefined ? undefined : ordersOf(await readCompanion(settings.orders, settings));
  // Only rejected orders are forecast, so an accepted one at the same moment must not take a forecast's place.
  const keys = Array.from((orders ?? book).times, (time, i) =>
    orders?.rejected[i] === false ? isoTime(time).replace('Z', '-') : isoTime(time),
  );
  return { book, orders, forecasts: await readForecasts(settings, keys) };
}

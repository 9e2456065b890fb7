// Order books as LOBSTER and Bybit publish them, which is not as tables with a row of names.
import { basename, dirname, join } from 'node:path';
import { InputError } from '@factorlab/core';
import { z } from 'zod';
import { readLines } from '../formats/csv/stream.js';
import { openText } from '../formats/open.js';
import { place } from '../formats/source.js';
import type { SeriesOptions } from '../series/timed.js';

export interface BookSnapshots {
  /** Milliseconds since 1970. */
  times: number[];
  /** The best prices. */
  bid: Float64Array;
  ask: Float64Array;
  /** From the best level down. */
  levels: { bidSize: Float64Array; askSize: Float64Array }[];
}

/** One side of a book, best first. */
type Side = [price: number, size: number][];

/** Rows between two checks that the feed still fits in memory. */
const CHECK_EVERY = 100_000;

/** Collects snapshots. One with an empty side has no mid price, and is left out. */
class Recorder {
  readonly #times: number[] = [];
  readonly #prices: number[][] = [[], []];
  readonly #sizes: number[][][];
  #depth = 1;

  constructor(
    levels: number,
    private readonly options: SeriesOptions,
  ) {
    this.#sizes = Array.from({ length: levels }, () => [[], []]);
  }

  add(time: number, ...sides: [bids: Side, asks: Side]): void {
    if (sides.some(({ length }) => length === 0)) return;
    if (this.#times.push(time) % CHECK_EVERY === 0) this.options.checkRows?.(this.#times.length);
    sides.forEach((side, s) => {
      this.#depth = Math.max(this.#depth, side.length);
      this.#prices[s].push(side[0][0]);
      this.#sizes.forEach((level, k) => level[s].push(side[k]?.[1] ?? 0));
    });
  }

  snapshots(): BookSnapshots {
    const [bid, ask] = this.#prices.map((prices) => Float64Array.from(prices));
    const levels = this.#sizes
      .slice(0, this.#depth)
      .map(([bids, asks]) => ({ bidSize: Float64Array.from(bids), askSize: Float64Array.from(asks) }));
    return { times: this.#times, bid, ask, levels };
  }
}

/** The lines that are not blank, each with its number. A file that is not text has none. */
async function* linesOf(file: string, options: SeriesOptions): AsyncGenerator<[string, number]> {
  const text = await openText(file, options);
  if (!text) return;
  let number = 0;
  for await (const lines of readLines(text, options)) {
    for (const line of lines.slice(0, -1).split('\n')) {
      number++;
      if (line.trim()) yield [line.trim(), number];
    }
  }
}

const bybitSide = z.array(z.tuple([z.coerce.number(), z.coerce.number()]));
const bybitMessage = z.object({
  type: z.enum(['snapshot', 'delta']),
  ts: z.number(),
  data: z.object({ b: bybitSide, a: bybitSide }),
});

function parseBybit(line: string): z.output<typeof bybitMessage> | undefined {
  try {
    return bybitMessage.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** Sets a price's size in a sorted side, or removes the price if its size is 0. `direction` is -1 for bids. */
function update(side: Side, [price, size]: Side[number], direction: number): void {
  const found = side.findIndex(([other]) => direction * (other - price) >= 0);
  const at = found < 0 ? side.length : found;
  side.splice(at, Number(side[at]?.[0] === price), ...(size > 0 ? [[price, size] as Side[number]] : []));
}

/** A line of JSON for each message: a snapshot of the whole book, or the changes to it. Undefined for any other file. */
export async function readBybit(file: string, levels: number, options: SeriesOptions) {
  const recorder = new Recorder(levels, options);
  let book: [Side, Side] | undefined;
  for await (const [line, number] of linesOf(file, options)) {
    if (!book && !line.startsWith('{')) return undefined;
    const message = parseBybit(line);
    if (message?.type === 'snapshot') book = [[], []];
    if (!message || !book) {
      throw new InputError(
        `${place(file, `line ${number}`)} is not ${book ? 'a message' : 'the first snapshot'} of a Bybit order book. Download the file again.`,
      );
    }
    for (const change of message.data.b) update(book[0], change, -1);
    for (const change of message.data.a) update(book[1], change, 1);
    recorder.add(message.ts, ...book);
  }
  return book && recorder.snapshots();
}

/** LOBSTER's prices are in hundredths of a cent. */
const LOBSTER_SCALE = 10_000;
const LOBSTER_ROW = /^-?\d+,\d+,-?\d+,\d+(,-?\d+,\d+,-?\d+,\d+)*$/;

async function lobsterTimes(book: string, options: SeriesOptions): Promise<number[]> {
  const name = basename(book);
  if (!name.includes('orderbook')) {
    throw new InputError(
      `${place(book)} has no column names. If it is LOBSTER's, keep "orderbook" in its name, and its message file beside it.`,
    );
  }
  const file = join(dirname(book), name.replace('orderbook', 'message'));
  // The day is in the file's name, and a message has the seconds since midnight.
  const midnight = Date.parse(/\d{4}-\d\d-\d\d/.exec(name)?.[0] ?? '1970-01-01');
  const times: number[] = [];
  for await (const [line] of linesOf(file, options))
    times.push(midnight + 1000 * Number(line.split(',', 1)[0]));
  return times;
}

/** Ask price, ask size, bid price and bid size for each level, with the times in a second file. Undefined for any other file. */
export async function readLobster(file: string, levels: number, options: SeriesOptions) {
  const recorder = new Recorder(levels, options);
  let times: number[] | undefined;
  let rows = 0;
  for await (const [line, number] of linesOf(file, options)) {
    if (!LOBSTER_ROW.test(line)) {
      if (!times) return undefined;
      throw new InputError(
        `${place(file, `line ${number}`)} is not a row of a LOBSTER order book. Download the file again.`,
      );
    }
    times ??= await lobsterTimes(file, options);
    const cells = line.split(',', 4 * levels).map(Number);
    // A level that is not there has a made-up price and no size.
    const side = (first: number): Side =>
      cells.flatMap((price, j): Side =>
        j % 4 === first && cells[j + 1] > 0 ? [[price / LOBSTER_SCALE, cells[j + 1]]] : [],
      );
    recorder.add(times[rows++], side(2), side(0));
  }
  if (times && times.length !== rows) {
    throw new InputError(
      `${place(file)} has ${rows} rows, and its message file ${times.length}. Download both again.`,
    );
  }
  return times && recorder.snapshots();
}

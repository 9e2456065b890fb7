// What an order book and its flow of orders show at each moment, from the past alone.
import { checkFlat, DAY, InputError } from '@factorlab/core';
import { tabulate } from '../series.js';
import { runningMoments } from '../stats/scaling.js';

export interface Book {
  /** Milliseconds since 1970, in order. */
  times: ArrayLike<number>;
  /** The best prices. */
  bid: ArrayLike<number>;
  ask: ArrayLike<number>;
  /** The sizes at each level, best first. NaN is an empty level. */
  levels: readonly { bidSize: ArrayLike<number>; askSize: ArrayLike<number> }[];
}

/** Post-only orders, in the order in which they were submitted. */
export interface Orders {
  times: ArrayLike<number>;
  /** Above zero for a buy, and below it for a sell. */
  sizes: ArrayLike<number>;
  rejected: ArrayLike<boolean>;
}

/** (buy - sell) / (buy + sell), and 0 where there is neither. */
export const imbalance = (buy: number, sell: number) => (buy + sell > 0 ? (buy - sell) / (buy + sell) : 0);

function checkEach(what: string, times: ArrayLike<number>, problemAt: (i: number) => string | false): void {
  for (let i = 0; i < times.length; i++) {
    if (!(Math.abs(times[i]) < 8e15)) throw new InputError(`${what} ${i + 1} has no time.`);
    const problem = times[i] < times[i - 1] ? 'is earlier than the one before it' : problemAt(i);
    if (!problem) continue;
    throw new InputError(
      `${what} at ${new Date(times[i]).toISOString()} ${problem}. Correct it or remove it.`,
    );
  }
}

export function checkFeed({ times, bid, ask, levels }: Book, orders?: Orders): void {
  if (levels.length === 0) throw new InputError('The book has no levels.');
  const sizes = levels.flatMap(({ bidSize, askSize }) => [bidSize, askSize]);
  for (const values of [times, bid, ask, ...sizes]) checkFlat(values, 'A book column', times.length);
  checkEach('The snapshot', times, (i) => {
    if (!(bid[i] > 0 && ask[i] > 0 && bid[i] + ask[i] < Infinity)) return 'has no best bid or no best ask';
    return sizes.some((size) => size[i] < 0 || size[i] === Infinity) && 'has a negative or infinite size';
  });
  if (!orders) return;
  for (const key of ['times', 'sizes', 'rejected'] as const)
    checkFlat(orders[key], `The orders' ${key}`, orders.times.length);
  checkEach('The order', orders.times, (i) => {
    if (typeof orders.rejected[i] !== 'boolean') return 'is neither accepted nor rejected';
    return !(Number.isFinite(orders.sizes[i]) && orders.sizes[i] !== 0) && 'has no size';
  });
}

/** For each of some ascending moments, the position of the latest of `times` at or before it, or -1. */
export function asOf(times: ArrayLike<number>, moments: readonly number[]): number[] {
  let at = -1;
  return moments.map((moment) => {
    while (times[at + 1] <= moment) at++;
    return at;
  });
}

/** The imbalance of the sizes at the levels from `first` up to, but not including, `end`. */
export function depthImbalance({ times, levels }: Book, first: number, end: number): Float64Array {
  const taken = levels.slice(first, end);
  const total = (side: 'bidSize' | 'askSize', i: number) =>
    taken.reduce((sum, level) => sum + (level[side][i] || 0), 0);
  return tabulate(times.length, (i) => imbalance(total('bidSize', i), total('askSize', i)));
}

/** The imbalance of the rejected orders, or of the accepted ones, among the `window` that end with each order. */
export function flowImbalance(
  { sizes, rejected }: Orders,
  ofRejected: boolean,
  window: number,
): Float64Array {
  const [buys, sells] = [1, -1].map((side) => {
    let total = 0;
    return tabulate(
      sizes.length,
      (i) => (total += rejected[i] === ofRejected ? Math.max(side * sizes[i], 0) : 0),
    );
  });
  const latest = (totals: Float64Array, i: number) => totals[i] - (totals[i - window] ?? 0);
  return buys.map((_, i) => imbalance(latest(buys, i), latest(sells, i)));
}

/** The bid-ask spread less its mean so far that day (UTC), over its standard deviation so far. */
export function standardisedSpread({ times, bid, ask }: Book): Float64Array {
  let [day, add] = [NaN, runningMoments()];
  return tabulate(times.length, (i) => {
    if (Math.floor(times[i] / DAY) !== day) [day, add] = [Math.floor(times[i] / DAY), runningMoments()];
    const spread = ask[i] - bid[i];
    const { mean, std } = add(spread);
    // A spread of one tick differs from one price to the next by rounding.
    return std > 1e-12 * ask[i] ? (spread - mean) / std : 0;
  });
}

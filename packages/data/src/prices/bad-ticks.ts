// Prices that are errors in the data, and moves that look like splits. The thresholds were set on FTSE 100 prices from
// Yahoo, which have many of both, and on 510 adjusted US stocks, which have few.
import { mean, quantile } from '@factorlab/core';

export interface BadTick {
  /** The position in the series. */
  at: number;
  /**
   * An `invalid` price is not positive and finite. A `spike` is at another level than the prices on both sides of it.
   * A `shift` is a lasting change of level, as at a split or a change of currency unit.
   */
  kind: 'invalid' | 'spike' | 'shift';
  /** The price over the last good one. */
  ratio: number;
}

export interface TickRules {
  /** Whether the rows are a day apart, or less. */
  daily: boolean;
  /** Which splits the prices may still hold: `any` in a bare close, `large` where a file does not say what they are. */
  splits: 'none' | 'large' | 'any';
}

/** No price moves by this factor and then straight back. */
export const IMPOSSIBLE_SPIKE = 10;
/** A small stock's price may really move by less than this factor and back. */
const DOUBTFUL_SPIKE = 1.6;

/** How sure it is that a tick is an error. */
export function certainty({ kind, ratio }: BadTick): 'certain' | 'likely' | 'possible' {
  const factor = Math.max(ratio, 1 / ratio);
  if (kind === 'invalid' || (kind === 'spike' && factor > IMPOSSIBLE_SPIKE)) return 'certain';
  return kind === 'shift' || factor > DOUBTFUL_SPIKE ? 'likely' : 'possible';
}

export const MAX_SPIKE_ROWS = 5;
/** Rows on each side of a move from which the asset's usual move is measured. */
const NEIGHBOURS = 20;
const LARGE_SPLITS = [2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 16, 20].map(Math.log);
const ALL_SPLITS = [5 / 4, 4 / 3, 3 / 2, 5 / 2].map(Math.log).concat(LARGE_SPLITS);

/** Log returns, each at the position of the later price. The first is 0. */
const logReturns = (prices: Float64Array, known: number[]) =>
  known.map((at, i) => (i === 0 ? 0 : Math.log(prices[at] / prices[known[i - 1]])));

const neighbours = (moves: number[], i: number) => [
  ...moves.slice(Math.max(1, i - NEIGHBOURS), i),
  ...moves.slice(i + 1, i + 1 + NEIGHBOURS),
];

/** Where the jump at `i` is undone by the jumps after it, or -1. A real crash and rebound comes amid other large moves. */
function reversal(moves: number[], i: number, minJump: number): number {
  const size = Math.abs(moves[i]);
  let offset = moves[i];
  for (let j = i + 1; j < Math.min(moves.length, i + 1 + MAX_SPIKE_ROWS); j++) {
    if (Math.abs(moves[j]) < 0.75 * minJump) continue;
    offset += moves[j];
    if (Math.abs(offset) > Math.min(0.15 * size, 0.5)) continue;
    const others = neighbours(moves, i).filter((move) => Math.abs(move) < 0.75 * minJump);
    return size > Math.log(IMPOSSIBLE_SPIKE) || !(size < 20 * quantile(others.map(Math.abs), 0.5)) ? j : -1;
  }
  return -1;
}

/** Whether the next large jump undoes the one at `i`, however much later. */
function undoneLater(moves: number[], i: number): number {
  const isLarge = (move: number) => Math.abs(move) > Math.log(2.5);
  const j = isLarge(moves[i]) ? moves.findIndex((move, k) => k > i && isLarge(move)) : -1;
  return j >= 0 && Math.abs(moves[i] + moves[j]) < 0.2 * Math.abs(moves[i]) ? j : -1;
}

function isShift(moves: number[], i: number, { daily, splits }: TickRules): boolean {
  const size = Math.abs(moves[i]);
  // Pence to pounds is a fall to 1/100. A bankruptcy seldom goes so far in one step.
  if (moves[i] < -Math.log(75) || moves[i] > Math.log(20)) return true;
  if (splits === 'none') return false;
  if (daily && moves[i] > Math.log(4)) return true;
  if (splits === 'any' && size > -Math.log(daily ? 0.7 : 0.55)) return true;

  const others = neighbours(moves, i);
  const volatility = Math.sqrt(mean(others.map((move) => move * move)));
  const isNear = (ratios: number[], tolerance: number) =>
    ratios.some((ratio) => Math.abs(size - ratio) < 0.005 + tolerance * volatility);
  return splits === 'any'
    ? others.length >= 2 && size > 5 * volatility && isNear(ALL_SPLITS, 3)
    : others.length >= 10 && size > 18 * volatility && isNear(LARGE_SPLITS, 2.5);
}

/** The bad ticks of one asset's prices, which are in order of time. NaN is missing. */
export function findBadTicks(prices: Float64Array, rules: TickRules): BadTick[] {
  const found: BadTick[] = [];
  let known: number[] = [];
  prices.forEach((price, at) => {
    if (price > 0 && price < Infinity) known.push(at);
    else if (!Number.isNaN(price)) found.push({ at, kind: 'invalid', ratio: NaN });
  });

  let moves = logReturns(prices, known);
  const minJump = Math.log(rules.daily ? 1.3 : 4);
  const spikes = new Set<number>();
  for (let i = 1; i < moves.length; i++) {
    const end = Math.abs(moves[i]) > minJump ? reversal(moves, i, minJump) : -1;
    for (const before = prices[known[i - 1]]; i < end; i++) {
      found.push({ at: known[i], kind: 'spike', ratio: prices[known[i]] / before });
      spikes.add(known[i]);
    }
  }
  if (spikes.size > 0) {
    known = known.filter((at) => !spikes.has(at));
    moves = logReturns(prices, known);
  }

  const undoing = new Set<number>();
  moves.forEach((move, i) => {
    if (Math.abs(move) < 0.15) return;
    const later = undoing.has(i) || !rules.daily ? -1 : undoneLater(moves, i);
    undoing.add(later);
    if (later >= 0 || undoing.has(i) || isShift(moves, i, rules))
      found.push({ at: known[i], kind: 'shift', ratio: Math.exp(move) });
  });
  return found.sort((a, b) => a.at - b.at);
}

import type { z } from 'zod';
import { Random } from '../random.js';
import { compareSharpeSettings, parseOptions } from '../settings.js';
import { correlation, mean, quantile } from './descriptive.js';
import { checkedPair, checkPeriodsPerYear, finiteOrNull, sharpeInfluence } from '../metrics/series.js';

export type SharpeComparisonOptions = z.input<typeof compareSharpeSettings>;

/** All annualised. A field is `null` where a series is constant, or too short to resample. */
export interface SharpeComparison {
  /** The first Sharpe ratio less the second. */
  difference: number | null;
  standardError: number | null;
  /** Two-sided, for the hypothesis that the true ratios are equal. */
  pValue: number | null;
  /** A 95% confidence interval for the difference. */
  interval: [number, number] | null;
}

/** A judgement: with fewer blocks there are too few distinct resamples for a p-value. */
const MIN_BLOCKS = 4;

/** The difference in Sharpe ratio per period, and each period's influence on it. */
function differenceInfluence(first: Float64Array, second: Float64Array) {
  const [a, b] = [sharpeInfluence(first), sharpeInfluence(second)];
  return {
    difference: a.sharpe - b.sharpe,
    influence: a.influence.map((value, t) => value - b.influence[t]),
  };
}

/** The difference in Sharpe ratio, and its standard error from the blocks that start every `stride` periods. */
function sharpeDifference(first: Float64Array, second: Float64Array, blockLength: number, stride: number) {
  const { difference, influence } = differenceInfluence(first, second);
  const periods = first.length;
  const average = mean(influence);
  let squares = 0;
  for (let start = 0; start < periods; start += stride) {
    const end = stride === 1 ? start + blockLength : Math.min(start + blockLength, periods);
    let total = 0;
    for (let t = start; t < end; t++) total += influence[t % periods] - average;
    squares += total ** 2;
  }
  return { difference, error: Math.sqrt((squares * stride) / blockLength) / periods };
}

/**
 * n^(1/3), which is the best rate for a block bootstrap. Where the difference's influence has a significant positive
 * autocorrelation rho, it grows by an AR(1)'s ratio of long-run to plain variance, (1 + rho) / (1 - rho).
 */
function defaultBlockLength(first: Float64Array, second: Float64Array): number {
  const periods = first.length;
  const { influence } = differenceInfluence(first, second);
  const rho = correlation(influence.subarray(1), influence.subarray(0, -1));
  const base = Math.round(Math.cbrt(periods));
  if (!(rho > 2 / Math.sqrt(periods))) return base;
  return Math.max(base, Math.floor(Math.min((base * (1 + rho)) / (1 - rho), periods / (MIN_BLOCKS + 2))));
}

/**
 * Tests whether two series of returns, earned on the same dates, have the same Sharpe ratio. It is a studentised
 * circular block bootstrap of the pairs, so it allows for their correlation, fat tails and serial dependence.
 */
export function compareSharpe(
  first: ArrayLike<number>,
  second: ArrayLike<number>,
  periodsPerYear: number,
  options: SharpeComparisonOptions = {},
): SharpeComparison {
  const settings = parseOptions(compareSharpeSettings, options);
  checkPeriodsPerYear(periodsPerYear);
  const [a, b] = checkedPair(first, second);
  const periods = a.length;
  const blockLength = settings.blockLength ?? defaultBlockLength(a, b);
  const scale = Math.sqrt(periodsPerYear);
  const observed = sharpeDifference(a, b, blockLength, 1);
  const difference = finiteOrNull(observed.difference * scale);
  if (difference === null || periods < MIN_BLOCKS * Math.max(blockLength, 2)) {
    return { difference, standardError: null, pValue: null, interval: null };
  }
  // One series is a multiple of the other, and what differs is rounding.
  if (observed.error < 1e-12) return { difference: 0, standardError: 0, pValue: 1, interval: [0, 0] };

  const random = new Random(settings.seed, 'sharpe-bootstrap');
  const [drawnA, drawnB] = [new Float64Array(periods), new Float64Array(periods)];
  const statistics = Array.from({ length: settings.resamples }, () => {
    for (let t = 0, source = 0; t < periods; t++) {
      source = t % blockLength === 0 ? random.integer(periods) : (source + 1) % periods;
      drawnA[t] = a[source];
      drawnB[t] = b[source];
    }
    const drawn = sharpeDifference(drawnA, drawnB, blockLength, blockLength);
    // A sample that came out constant has no ratio. Counting it as extreme keeps the test cautious.
    return finiteOrNull(Math.abs(drawn.difference - observed.difference) / drawn.error) ?? Number.MAX_VALUE;
  });
  const asExtreme = statistics.filter((value) => value >= Math.abs(observed.difference) / observed.error);
  const critical = quantile(statistics, 0.95);
  const margin = critical * observed.error * scale;
  return {
    difference,
    standardError: observed.error * scale,
    pValue: (asExtreme.length + 1) / (statistics.length + 1),
    interval: critical < Number.MAX_VALUE ? [difference - margin, difference + margin] : null,
  };
}

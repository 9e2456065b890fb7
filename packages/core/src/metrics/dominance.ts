import { checkedPair, checkedReturns } from './series.js';
import { expectedShortfall } from './tail.js';

/** Each is a share from 0 to 1, and 1 means that the first series dominates the second in that sense. */
export interface Dominance {
  /** Periods in which the first earned at least as much. */
  pathwise: number;
  /** Quantiles at which the first is at least as high. */
  firstOrder: number;
  /** Quantiles below which the first has at least as high a mean. */
  secondOrder: number;
}

function shareAtLeast(first: Float64Array, second: Float64Array): number {
  const holds = first.filter((value, t) => value >= second[t] - 1e-9 * Math.abs(second[t]));
  return holds.length / first.length;
}

function cumulativeSum(values: Float64Array): Float64Array {
  let total = 0;
  return values.map((value) => (total += value));
}

/** How nearly one series of returns dominates another, earned on the same dates. */
export function dominance(first: ArrayLike<number>, second: ArrayLike<number>): Dominance {
  const [a, b] = checkedPair(first, second);
  const [sortedA, sortedB] = [a.toSorted(), b.toSorted()];
  return {
    pathwise: shareAtLeast(a, b),
    firstOrder: shareAtLeast(sortedA, sortedB),
    secondOrder: shareAtLeast(cumulativeSum(sortedA), cumulativeSum(sortedB)),
  };
}

/** The mean of the returns above their quantile at `level`: the mirror image of expected shortfall. */
export function upperTailMean(returns: ArrayLike<number>, level = 0.95): number {
  const losses = checkedReturns(returns).map((value) => -value);
  return expectedShortfall(losses, level);
}

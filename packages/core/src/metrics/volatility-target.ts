import { checkedReturns, volatilityOf } from './series.js';

/**
 * Scales each return to a volatility of `target` per period, going by the volatility of all returns before it.
 * The first `warmUp` returns only serve to measure that, and are left out. With no volatility to go by, nothing
 * is held.
 */
export function volatilityTarget(returns: ArrayLike<number>, target: number, warmUp = 12): Float64Array {
  const series = checkedReturns(returns);
  return series.slice(warmUp).map((value, t) => {
    const past = volatilityOf(series.subarray(0, warmUp + t));
    return past > 0 ? (value * target) / past : 0;
  });
}

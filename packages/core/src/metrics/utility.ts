import { InputError } from '../errors.js';
import { checkedReturns } from './series.js';
import { mean } from '../stats/descriptive.js';

/**
 * The sure return that an investor with constant relative risk aversion `gamma` likes as much as these returns.
 * A `gamma` of 1 is log utility. It is `null` if any return is -100% or worse, where utility is undefined.
 */
export function certaintyEquivalent(returns: ArrayLike<number>, gamma: number): number | null {
  if (!(gamma >= 0 && gamma < Infinity)) {
    throw new InputError(`Risk aversion must be zero or more, but is ${gamma}.`);
  }
  const series = checkedReturns(returns);
  if (series.some((value) => value <= -1)) return null;
  const logs = series.map(Math.log1p);
  if (gamma === 1) return Math.expm1(mean(logs));
  // Taking out the largest power keeps a high `gamma` from overflowing.
  const powers = logs.map((log) => (1 - gamma) * log);
  const largest = powers.reduce((a, b) => Math.max(a, b));
  const rest = mean(powers.map((power) => Math.expm1(power - largest)));
  return Math.expm1((largest + Math.log1p(rest)) / (1 - gamma));
}

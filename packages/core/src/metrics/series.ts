import { checkFlat, InputError } from '../errors.js';
import { mean, standardDeviation } from '../stats/descriptive.js';

/** A copy of the returns, which must be one or more finite numbers. */
export function checkedReturns(returns: ArrayLike<number>): Float64Array {
  checkFlat(returns, 'Returns');
  if (returns.length === 0) throw new InputError('There are no returns to measure.');
  return Float64Array.from(returns, (value, t) => {
    if (Number.isFinite(value)) return value;
    throw new InputError(
      `Return ${t + 1} of ${returns.length} is ${value}. Leave out periods with no return.`,
    );
  });
}

/** Copies of two series that cover the same dates. */
export function checkedPair(first: ArrayLike<number>, second: ArrayLike<number>): Float64Array[] {
  const [a, b] = [checkedReturns(first), checkedReturns(second)];
  if (a.length === b.length) return [a, b];
  throw new InputError(
    `The two series must cover the same dates, but have ${a.length} and ${b.length} returns.`,
  );
}

export function checkPeriodsPerYear(periodsPerYear: number): void {
  if (!(Number.isFinite(periodsPerYear) && periodsPerYear > 0)) {
    throw new InputError(`The number of periods in a year must be positive, but is ${periodsPerYear}.`);
  }
}

/** The standard deviation. It is exactly 0 for a constant series, whose mean may carry a rounding error. */
export function volatilityOf(returns: Float64Array): number {
  const std = standardDeviation(returns);
  return std <= 1e-12 * Math.abs(mean(returns)) ? 0 : std;
}

/**
 * The Sharpe ratio per period, and each period's influence on it. To first order the ratio's error is the mean of the
 * influences, so they give its standard error whatever the skew and kurtosis.
 */
export function sharpeInfluence(returns: Float64Array): { sharpe: number; influence: Float64Array } {
  const [average, std] = [mean(returns), volatilityOf(returns)];
  const sharpe = average / std;
  const influence = returns.map((value) => {
    const score = (value - average) / std;
    return score - (sharpe / 2) * (score ** 2 - 1);
  });
  return { sharpe, influence };
}

export function finiteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

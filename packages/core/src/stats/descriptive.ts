import { checkFlat } from '../errors.js';

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export function mean(values: ArrayLike<number>): number {
  return sum(values) / values.length;
}

/** The sample standard deviation, with divisor n - 1. */
export function standardDeviation(values: ArrayLike<number>): number {
  const average = mean(values);
  let squares = 0;
  for (let i = 0; i < values.length; i++) squares += (values[i] - average) ** 2;
  return Math.sqrt(squares / (values.length - 1));
}

/** Pearson's correlation. */
export function correlation(x: ArrayLike<number>, y: ArrayLike<number>): number {
  checkFlat(y, 'The second series', x.length);
  const [meanX, meanY] = [mean(x), mean(y)];
  let products = 0;
  for (let i = 0; i < x.length; i++) products += (x[i] - meanX) * (y[i] - meanY);
  return products / (x.length - 1) / standardDeviation(x) / standardDeviation(y);
}

/** The quantile at `level` (0 to 1), interpolated linearly as in NumPy and R. */
export function quantile(values: ArrayLike<number>, level: number): number {
  const sorted = Float64Array.from(values).sort();
  const position = level * (sorted.length - 1);
  const below = Math.floor(position);
  return sorted[below] + (position - below) * (sorted[Math.ceil(position)] - sorted[below]);
}

/** The standard error of the mean of independent values, or null if there is only one. */
export function standardError(values: ArrayLike<number>): number | null {
  return values.length > 1 ? standardDeviation(values) / Math.sqrt(values.length) : null;
}

import {
  cholesky,
  choleskySolve,
  dot,
  InputError,
  matVec,
  quoteNames,
  Random,
  type CholeskyFactor,
} from '@factorlab/core';

/** The largest error, on the scale of a correlation, that is put down to rounding. Single precision stays within it. */
export const CORRELATION_TOLERANCE = 1e-6;

let normals: Float64Array = new Float64Array(0);

/** Refuses a symmetric matrix whose correlations have an eigenvalue below -`ROUNDING`. */
export function checkSemidefinite(
  ids: readonly string[],
  covariance: Float64Array,
  volatility: Float64Array,
): void {
  const n = ids.length;
  const factorWith = (shift: number) =>
    cholesky(covariance, (i) => (volatility[i] > 0 ? shift * volatility[i] ** 2 : 1));
  const leading = factorWith(0);
  if (leading.size === n || hasZeroSchurComplement(leading, covariance, volatility)) return;
  const shifted = factorWith(CORRELATION_TOLERANCE);
  if (shifted.size === n) return;

  const failed = new Float64Array(n);
  failed[shifted.size] = 1;
  const risk = hedged(shifted, covariance, failed).map((weight, i) => Math.abs(weight) * volatility[i]);
  const largest = Math.max(...risk);
  const culprits = [...risk.keys()].filter((i) => risk[i] > 0.1 * largest).sort((a, b) => risk[b] - risk[a]);
  throw new InputError(
    `The covariance has a negative eigenvalue: a mix of mainly ${quoteNames(culprits.map((i) => ids[i]))} ` +
      `would have a negative variance. Estimate every entry on the same dates and keep all its digits, or shrink the matrix.`,
  );
}

/**
 * Whether every other asset is spanned by the factored ones, as when there are more assets than dates. Then the matrix is
 * semidefinite, with no need to factor the rest. One random portfolio tells (Freivalds' check): once hedged, it must
 * have no covariance with any asset.
 */
function hasZeroSchurComplement(
  factor: CholeskyFactor,
  covariance: Float64Array,
  volatility: Float64Array,
): boolean {
  if (normals.length < volatility.length) normals = new Random(0, 'probe').normals(volatility.length);

  const probe = volatility.map((value, i) => (i >= factor.size && value > 0 ? normals[i] / value : 0));
  const left = matVec(covariance.subarray(factor.size * probe.length), hedged(factor, covariance, probe));
  return left.every(
    (exposure, i) => Math.abs(exposure) <= (CORRELATION_TOLERANCE / 100) * volatility[factor.size + i],
  );
}

/** A portfolio of the other assets, with its minimum-variance hedge in the factored ones. */
function hedged(factor: CholeskyFactor, covariance: Float64Array, weights: Float64Array): Float64Array {
  const { size } = factor;
  const n = weights.length;
  const exposure = new Float64Array(size).map(
    (_, i) => -dot(covariance, weights, n - size, i * n + size, size),
  );
  const portfolio = weights.slice();
  portfolio.set(choleskySolve(factor, exposure));
  return portfolio;
}

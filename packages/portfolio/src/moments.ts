import { InputError, quoteNames } from '@factorlab/core';
import { cholesky } from './cholesky.js';
import { checkByAsset } from './weights.js';

/** A `Distribution`, or the same in plain arrays. */
export interface Moments {
  ids: readonly string[];
  mean: ArrayLike<number>;
  /** Assets x assets, row-major. */
  covariance: ArrayLike<number>;
}

/** Moments that have passed `checkMoments`. */
export interface CheckedMoments {
  ids: readonly string[];
  mean: Float64Array;
  covariance: Float64Array;
  volatility: Float64Array;
}

const MOST_ASSETS = 10_000;

/** The largest flaw, on the scale of a correlation, that is put down to rounding. Single precision stays within it. */
const ROUNDING = 1e-6;

export function checkAssetCount(count: number): void {
  if (count === 0) throw new InputError('There are no assets to invest in.');
  if (count > MOST_ASSETS) {
    throw new InputError(
      `There are ${count} assets, and the limit is ${MOST_ASSETS}. Keep fewer with \`assets\`.`,
    );
  }
}

/** Refuses what is not a mean and a covariance, and returns a copy that is exactly symmetric. */
export function checkMoments({ ids, mean, covariance: given }: Moments): CheckedMoments {
  const n = ids.length;
  checkAssetCount(n);
  checkByAsset(ids, mean, 'means');
  if (given.length !== n * n) {
    throw new InputError(
      `The covariance of ${n} assets is one flat array of ${n * n} numbers, but its length is ${given.length}.`,
    );
  }
  const covariance =
    given instanceof Float64Array
      ? given.slice()
      : Float64Array.from(given, (value) => (typeof value === 'number' ? value : NaN));
  const variances = Float64Array.from(ids, (_, i) => covariance[i * n + i]);
  checkByAsset(ids, variances, 'variances');
  const negligible = ROUNDING * Math.max(0, ...variances) || 1e-10;
  const negative = ids.filter((_, i) => variances[i] < -negligible);
  if (negative.length > 0) {
    throw new InputError(
      `The covariance gives ${quoteNames(negative)} a negative variance. Check its diagonal.`,
    );
  }

  const volatility = variances.map((variance) => Math.sqrt(Math.max(variance, 0)));
  const scale = volatility.map((value) => value || Math.sqrt(negligible));
  symmetrise(ids, covariance, scale);
  for (let i = 0; i < n; i++) {
    if (volatility[i] > 0) continue;
    for (let j = 0; j < n; j++) covariance[i * n + j] = covariance[j * n + i] = 0;
  }
  checkSemidefinite(ids, covariance, scale);
  return { ids, mean: Float64Array.from(mean), covariance, volatility };
}

function symmetrise(ids: readonly string[], covariance: Float64Array, scale: Float64Array): void {
  const n = ids.length;
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      const below = covariance[i * n + j];
      const above = covariance[j * n + i];
      const most = scale[i] * scale[j];
      if (!(Math.abs(below - above) <= ROUNDING * most && Math.abs(below) <= (1 + ROUNDING) * most)) {
        throw new InputError(`The covariance of ${quoteNames([ids[j], ids[i]])} ${flaw(above, below, most)}`);
      }
      if (below !== above) covariance[i * n + j] = covariance[j * n + i] = (below + above) / 2;
    }
  }
}

function flaw(above: number, below: number, most: number): string {
  if (!Number.isFinite(above + below)) return `is ${above + below}. Supply a number, or leave an asset out.`;
  if (Math.abs(below - above) > ROUNDING * most) {
    return `is ${above} above the diagonal and ${below} below it. The matrix must be symmetric.`;
  }
  return `is ${below}, a correlation beyond 1 or -1, so the matrix has a negative eigenvalue. Check that entry.`;
}

/** A matrix is semidefinite, up to rounding, if it has a Cholesky factor once its diagonal is raised a little. */
function checkSemidefinite(ids: readonly string[], covariance: Float64Array, scale: Float64Array): void {
  const n = ids.length;
  const factor = covariance.slice();
  for (let i = 0; i < n; i++) factor[i * n + i] += ROUNDING * scale[i] ** 2;
  const failed = cholesky(factor, n);
  if (failed === n) return;

  // The row that failed, hedged with those before it, is a portfolio of negative variance.
  const mix = new Float64Array(failed + 1).fill(1, failed);
  for (let j = failed - 1; j >= 0; j--) {
    for (let i = j + 1; i <= failed; i++) mix[j] -= (mix[i] * factor[i * n + j]) / factor[j * n + j];
  }
  const risk = mix.map((weight, i) => Math.abs(weight) * scale[i]);
  const largest = Math.max(...risk);
  const culprits = [...risk.keys()].filter((i) => risk[i] > 0.1 * largest).sort((a, b) => risk[b] - risk[a]);
  throw new InputError(
    `The covariance has a negative eigenvalue: a mix of mainly ${quoteNames(culprits.map((i) => ids[i]))} ` +
      `would have a negative variance. Estimate every entry on the same dates and keep all its digits, or shrink the matrix.`,
  );
}

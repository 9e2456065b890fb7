import { checkFlat, InputError, quoteNames } from '@factorlab/core';
import { checkSemidefinite, CORRELATION_TOLERANCE } from './semidefinite.js';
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

/** A dense covariance of this many assets takes 800 MB. */
const MAX_ASSETS = 10_000;
/** A variance this far below 0 is put down to rounding, unless all the others are nearly as small. A judgement. */
const VARIANCE_TOLERANCE = 1e-9;

export function checkAssetCount(count: number): void {
  if (count === 0) throw new InputError('There are no assets to invest in.');
  if (count > MAX_ASSETS) {
    throw new InputError(
      `There are ${count} assets, and the limit is ${MAX_ASSETS}. Keep fewer with \`assets\`.`,
    );
  }
}

/** Refuses what is not a mean and a covariance, and clears what rounding has left in one. The input is not changed. */
export function checkMoments({ ids, mean, covariance: given }: Moments): CheckedMoments {
  checkAssetCount(ids?.length);
  checkByAsset(ids, mean, 'means');
  const n = ids.length;
  checkFlat(given, `The covariance of ${n} assets`, n * n);
  let covariance =
    given instanceof Float64Array
      ? given
      : Float64Array.from(given, (value) => (typeof value === 'number' ? value : NaN));
  const variances = ids.map((_, i) => covariance[i * n + i]);
  checkByAsset(ids, variances, 'variances');
  const negligible = Math.min(
    VARIANCE_TOLERANCE,
    CORRELATION_TOLERANCE * Math.max(0, ...variances) || Infinity,
  );
  const negative = ids.filter((_, i) => variances[i] < -negligible);
  if (negative.length > 0) {
    throw new InputError(
      `The covariance gives ${quoteNames(negative)} a negative variance. Check its diagonal.`,
    );
  }

  const volatility = new Float64Array(variances.map((variance) => Math.sqrt(Math.max(variance, 0))));
  const scale = volatility.map((value) => value || Math.sqrt(negligible));
  if (!checkEntries(ids, covariance, scale) || volatility.includes(0))
    covariance = symmetrised(covariance, volatility);
  checkSemidefinite(ids, covariance, volatility);
  return { ids, mean: new Float64Array(mean), covariance, volatility };
}

/** Checks each pair of entries off the diagonal, and says whether they are all exactly symmetric. */
function checkEntries(ids: readonly string[], covariance: Float64Array, scale: Float64Array): boolean {
  const n = ids.length;
  let symmetric = true;
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      const below = covariance[(i * n + j) | 0];
      const above = covariance[(j * n + i) | 0];
      const bound = scale[i] * scale[j];
      if (below === above && Math.abs(below) <= bound) continue;
      if (!(
        Math.abs(below - above) <= CORRELATION_TOLERANCE * bound &&
        Math.abs(below) <= (1 + CORRELATION_TOLERANCE) * bound
      )) {
        throw new InputError(
          `The covariance of ${quoteNames([ids[j], ids[i]])} ${describeEntry(above, below, bound)}`,
        );
      }
      symmetric &&= below === above;
    }
  }
  return symmetric;
}

/** A copy that is exactly symmetric, in which an asset with no variance has no covariance. */
function symmetrised(covariance: Float64Array, volatility: Float64Array): Float64Array {
  const n = volatility.length;
  const symmetric = new Float64Array(n * n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) {
      if (volatility[i] === 0 || volatility[j] === 0) continue;
      symmetric[i * n + j] = symmetric[j * n + i] = (covariance[i * n + j] + covariance[j * n + i]) / 2;
    }
  }
  return symmetric;
}

function describeEntry(above: number, below: number, bound: number): string {
  if (!Number.isFinite(above + below)) return `is ${above + below}. Supply a number, or leave an asset out.`;
  if (Math.abs(below - above) > CORRELATION_TOLERANCE * bound) {
    return `is ${above} above the diagonal and ${below} below it. The matrix must be symmetric.`;
  }
  return `is ${below}, a correlation beyond 1 or -1, so the matrix has a negative eigenvalue. Check that entry.`;
}

import { dot, transpose, axpy, matTVec } from '../linalg/blas.js';
import { InputError } from '../errors.js';
import { checkedReturns, finiteOrNull } from './series.js';
import { ridge } from '../regression/ridge.js';
import { standardDeviation } from '../stats/descriptive.js';
import { neweyWest, neweyWestLags } from '../stats/newey-west.js';

export interface Alpha {
  /** The intercept, per period. */
  alpha: number;
  /** Newey and West's, which allows for changing variance and serial correlation. */
  standardError: number;
  tStatistic: number | null;
  betas: number[];
  rSquared: number | null;
}

/** Regresses excess returns on factors' returns over the same dates. `lags` defaults to 4 (n / 100)^(2/9). */
export function factorAlpha(
  returns: ArrayLike<number>,
  factors: readonly ArrayLike<number>[],
  lags = neweyWestLags(returns.length),
): Alpha {
  const y = checkedReturns(returns);
  const n = y.length;
  if (factors.some((factor) => factor.length !== n)) {
    throw new InputError(`Every factor must have a return for each of the ${n} periods.`);
  }
  if (n < factors.length + 2) {
    throw new InputError(
      `An alpha against ${factors.length} factors needs ${factors.length + 2} periods or more, but there are ${n}. Use fewer factors.`,
    );
  }
  const stacked = Float64Array.from(factors.flatMap((factor) => [...checkedReturns(factor)]));
  const regress = (target: Float64Array) => {
    const coefficients =
      factors.length > 0 ? ridge(transpose(stacked, factors.length), target).coefficients : stacked;
    const residual = target.slice();
    axpy(residual, -1, matTVec(stacked, coefficients, n));
    return { slopes: coefficients, residual };
  };

  // By Frisch and Waugh, the intercept is the slope on the part of a constant that the factors do not explain.
  const constant = regress(new Float64Array(n).fill(1)).residual;
  const spread = dot(constant, constant);
  if (spread < 1e-12 * n) {
    throw new InputError(
      'The factors combine to a constant, so there is no alpha. Drop any constant column.',
    );
  }
  const intercept = dot(constant, y) / spread;
  const { slopes: coefficients, residual } = regress(y.map((value) => value - intercept));

  const influence = residual.map((error, t) => (error * constant[t]) / spread);
  const standardError = neweyWest(influence, lags);
  return {
    alpha: intercept,
    standardError,
    tStatistic: finiteOrNull(intercept / standardError),
    betas: [...coefficients],
    rSquared: finiteOrNull(1 - (standardDeviation(residual) / standardDeviation(y)) ** 2),
  };
}

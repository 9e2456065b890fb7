import { loadMlMatrix } from '#platform';
import { dot } from '../linalg/blas.js';
import { checkFlat, InputError } from '../errors.js';
import { checkedReturns, finiteOrNull } from './series.js';
import { standardDeviation, sum } from '../stats/descriptive.js';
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
  factors.forEach((factor, k) =>
    checkFlat(factor, `Factor ${k + 1}, with a return for each of the ${n} periods,`, n),
  );
  if (n < factors.length + 2) {
    throw new InputError(
      `An alpha against ${factors.length} factors needs ${factors.length + 2} periods or more, but there are ${n}. Use fewer factors.`,
    );
  }
  const { Matrix, pseudoInverse } = loadMlMatrix();
  // Scaling the constant like the factors keeps the numerical rank independent of their units.
  const columns = factors.map(checkedReturns);
  const unit = Math.max(0, ...columns.map((column) => Math.sqrt(dot(column, column) / n))) || 1;
  const design = new Matrix([new Float64Array(n).fill(unit), ...columns]).transpose();
  const inverse = pseudoInverse(design);
  // The intercept is identified only if the pseudo-inverse maps the constant to itself.
  const interceptWeights = Float64Array.from(inverse.getRow(0), (weight) => weight * unit);
  if (Math.abs(sum(interceptWeights) - 1) > 1e-6 || n * dot(interceptWeights, interceptWeights) > 1e12) {
    throw new InputError(
      'The factors combine to a constant, so there is no alpha. Drop any constant column.',
    );
  }
  const coefficients = inverse.mmul(Matrix.columnVector(y));
  const fitted = design.mmul(coefficients).getColumn(0);
  const residual = y.map((value, t) => value - fitted[t]);
  const intercept = dot(interceptWeights, y);
  const influence = residual.map((error, t) => error * interceptWeights[t]);
  const standardError = neweyWest(influence, lags);
  return {
    alpha: intercept,
    standardError,
    tStatistic: finiteOrNull(intercept / standardError),
    betas: coefficients.getColumn(0).slice(1),
    rSquared: finiteOrNull(1 - (standardDeviation(residual) / standardDeviation(y)) ** 2),
  };
}

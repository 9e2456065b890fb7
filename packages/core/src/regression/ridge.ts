import { checkMatrix } from '../errors.js';
import { dot, matVec, matTVec } from '../linalg/blas.js';
import { pivotedGramSchmidt } from '../linalg/gram-schmidt.js';

export interface LeastSquares {
  coefficients: Float64Array;
  /** Orthonormal rows that span the observations. Coefficients give the same fit if they agree along these. */
  basis: Float64Array;
}

/**
 * Minimises |y - X b|^2 + penalty |b|^2, where X has a row for each entry of y. With no penalty, it gives the
 * minimum-norm solution, which is the ridgeless estimator. X may have any shape and any rank, and X'X is
 * never formed. A direction shorter than `tolerance` times the longest row counts as rounding error.
 */
export function ridge(x: Float64Array, y: Float64Array, penalty = 0, tolerance = 1e-12): LeastSquares {
  checkMatrix(x, 'The regressors', y.length);
  const columns = x.length / y.length;
  const { basis, pivots } = pivotedGramSchmidt(x, y.length, tolerance);
  const rank = pivots.length;

  // In that basis the regressors are few and independent. The penalty is one more observation for each.
  const height = y.length + rank;
  const regressors = new Float64Array(rank * height);
  for (let k = 0; k < rank; k++) {
    regressors.set(matVec(x, basis.subarray(k * columns, (k + 1) * columns)), k * height);
    regressors[k * height + y.length + k] = Math.sqrt(penalty);
  }
  const target = new Float64Array(height);
  target.set(y);
  return { coefficients: matTVec(basis, solveByQr(regressors, target), columns), basis };
}

/** Least squares by QR, on regressors that are independent and stored one to a row. */
function solveByQr(regressors: Float64Array, target: Float64Array): Float64Array {
  const height = target.length;
  const coefficients = new Float64Array(regressors.length / height);
  if (coefficients.length === 0) return coefficients;
  const { basis, pivots } = pivotedGramSchmidt(regressors, coefficients.length, 0);
  for (let k = pivots.length - 1; k >= 0; k--) {
    const along = matVec(regressors, basis.subarray(k * height, (k + 1) * height));
    coefficients[pivots[k]] =
      (dot(target, basis, height, 0, k * height) - dot(along, coefficients)) / along[pivots[k]];
  }
  return coefficients;
}

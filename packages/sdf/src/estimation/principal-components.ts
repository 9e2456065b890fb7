import { createRequire } from 'node:module';
import { matTVec, mean, matVec, ridge, transpose } from '@factorlab/core';

/**
 * Regresses y, with no intercept, on X's leading principal components, once for each of `counts`. It takes
 * X X' and returns a weight for each observation: the slopes are X' times those weights.
 */
export function principalRegression(
  products: Float64Array,
  y: Float64Array,
  counts: readonly number[],
): Float64Array[] {
  if (counts.length === 0) return [];
  // Loaded here, since nearly every command imports this file and few call it.
  const { EigenvalueDecomposition, Matrix } = createRequire(import.meta.url)(
    'ml-matrix',
  ) as typeof import('ml-matrix');
  const n = y.length;
  const rowMeans = Array.from(y, (_, i) => mean(products.subarray(i * n, (i + 1) * n)));
  const grandMean = mean(rowMeans);
  const centred = Matrix.from1DArray(n, n, products).subRowVector(rowMeans).subColumnVector(rowMeans);
  const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(centred.add(grandMean), {
    assumeSymmetric: true,
  });
  const floor = 1e-12 * Math.max(...realEigenvalues, grandMean);
  const leading = realEigenvalues.flatMap((value, i) => (value > floor ? [i] : [])).reverse();

  return counts.map((count) => {
    const vectors = leading.slice(0, count).map((i) => Float64Array.from(eigenvectorMatrix.getColumn(i)));
    if (vectors.length === 0) return new Float64Array(n);
    const components = Float64Array.from(vectors.flatMap((vector) => [...matVec(products, vector)]));
    const { coefficients: slopes } = ridge(transpose(components, vectors.length), y, 0, 1e-14);
    return matTVec(Float64Array.from(vectors.flatMap((vector) => [...vector])), slopes, n);
  });
}

import { loadMlMatrix } from '@factorlab/core';

/**
 * Principal component regression of 1 on F, with no intercept, for each number of components in `counts`.
 * It takes F F' and returns dual coefficients: the loadings are F' times those.
 */
export function principalRegression(products: Float64Array, counts: readonly number[]): Float64Array[] {
  if (counts.length === 0) return [];
  const { EVD, Matrix, solve } = loadMlMatrix();
  const n = Math.sqrt(products.length);
  const gram = Matrix.from1DArray(n, n, products);
  const centred = gram.clone().center('row').center('column');
  const { realEigenvalues, eigenvectorMatrix } = new EVD(centred, { assumeSymmetric: true });
  // Eigenvalues below this are float64's rounding error.
  const floor = 1e-12 * Math.max(...realEigenvalues, gram.mean());
  const leading = realEigenvalues.flatMap((value, i) => (value > floor ? [i] : [])).reverse();

  return counts.map((count) => {
    if (leading.length === 0) return new Float64Array(n);
    const vectors = eigenvectorMatrix.subMatrixColumn(leading.slice(0, count));
    return Float64Array.from(vectors.mmul(solve(gram.mmul(vectors), Matrix.ones(n, 1))).to1DArray());
  });
}

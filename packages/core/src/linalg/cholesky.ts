import { dot } from './blas.js';

/**
 * Factors a symmetric matrix plus `shift` times the identity, and returns a function that solves systems with it.
 * Returns undefined if a pivot falls to `tolerance` times the largest diagonal entry: the matrix is then too
 * near singular to trust.
 */
export function choleskySolver(
  matrix: Float64Array,
  shift = 0,
  tolerance = 1e-9,
): ((target: Float64Array) => Float64Array) | undefined {
  const n = Math.sqrt(matrix.length);
  let largest = 0;
  for (let i = 0; i < n; i++) largest = Math.max(largest, matrix[i * n + i] + shift);

  const lower = new Float64Array(n * n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      lower[i * n + j] = (matrix[i * n + j] - dot(lower, lower, j, i * n, j * n)) / lower[j * n + j];
    }
    const pivot = matrix[i * n + i] + shift - dot(lower, lower, i, i * n, i * n);
    if (!(pivot > tolerance * largest)) return undefined;
    lower[i * n + i] = Math.sqrt(pivot);
  }

  return (target) => {
    const x = new Float64Array(n);
    for (let i = 0; i < n; i++) x[i] = (target[i] - dot(lower, x, i, i * n)) / lower[i * n + i];
    for (let i = n - 1; i >= 0; i--) {
      x[i] /= lower[i * n + i];
      for (let j = 0; j < i; j++) x[j] -= lower[i * n + j] * x[i];
    }
    return x;
  };
}

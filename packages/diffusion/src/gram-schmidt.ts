import { axpy, dot } from '@factorlab/core';

/**
 * Makes the rows of a matrix orthonormal, in place, by modified Gram-Schmidt. A dependent row becomes 0.
 * Unlike core's `pivotedGramSchmidt` it keeps the rows in order, on which subspace iteration and seeded draws depend.
 */
export function orthonormalise(matrix: Float64Array, rows: number): Float64Array {
  const columns = matrix.length / rows;
  for (let i = 0; i < rows; i++) {
    const row = matrix.subarray(i * columns, (i + 1) * columns);
    const before = Math.sqrt(dot(row, row));
    for (let earlier = 0; earlier < i * columns; earlier += columns)
      axpy(row, -dot(row, matrix, columns, 0, earlier), matrix, earlier);
    const length = Math.sqrt(dot(row, row));
    for (let j = 0; j < columns; j++) row[j] = length > 1e-10 * before ? row[j] / length : 0;
  }
  return matrix;
}

import { dot } from '@factorlab/core';

/** Makes the rows of a matrix orthonormal, in place, by Gram-Schmidt. A row with nothing of its own becomes 0. */
export function orthonormalise(matrix: Float64Array, rows: number): Float64Array {
  const columns = matrix.length / rows;
  for (let i = 0; i < rows; i++) {
    const row = matrix.subarray(i * columns, (i + 1) * columns);
    const before = Math.sqrt(dot(row, row));
    for (let earlier = 0; earlier < i * columns; earlier += columns) {
      const overlap = dot(row, matrix, columns, 0, earlier);
      for (let j = 0; j < columns; j++) row[j] -= overlap * matrix[earlier + j];
    }
    const length = Math.sqrt(dot(row, row));
    for (let j = 0; j < columns; j++) row[j] = length > 1e-10 * before ? row[j] / length : 0;
  }
  return matrix;
}

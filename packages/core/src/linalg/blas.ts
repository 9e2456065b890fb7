// Matrices are flat, row-major Float64Arrays.

/** The inner product of `length` entries, starting at `fromA` in `a` and `fromB` in `b`. */
export function dot(a: Float64Array, b: Float64Array, length = a.length, fromA = 0, fromB = 0): number {
  // Four sums in flight hide the latency of an addition.
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  let s3 = 0;
  let i = 0;
  for (; i + 3 < length; i += 4) {
    s0 += a[fromA + i] * b[fromB + i];
    s1 += a[fromA + i + 1] * b[fromB + i + 1];
    s2 += a[fromA + i + 2] * b[fromB + i + 2];
    s3 += a[fromA + i + 3] * b[fromB + i + 3];
  }
  for (; i < length; i++) s0 += a[fromA + i] * b[fromB + i];
  return s0 + s1 + (s2 + s3);
}

/** A x, for a matrix with `x.length` columns. */
export function matVec(matrix: Float64Array, x: Float64Array): Float64Array {
  const product = new Float64Array(matrix.length / x.length);
  for (let i = 0; i < product.length; i++) product[i] = dot(matrix, x, x.length, i * x.length);
  return product;
}

export function transpose(matrix: Float64Array, rows: number): Float64Array {
  const columns = matrix.length / rows;
  const transposed = new Float64Array(matrix.length);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) transposed[j * rows + i] = matrix[i * columns + j];
  }
  return transposed;
}

/** A A', exactly symmetric: the inner products of every pair of rows. */
export function gram(matrix: Float64Array, rows: number): Float64Array {
  const columns = matrix.length / rows;
  const products = new Float64Array(rows * rows);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j <= i; j++) {
      products[i * rows + j] = products[j * rows + i] = dot(
        matrix,
        matrix,
        columns,
        i * columns,
        j * columns,
      );
    }
  }
  return products;
}

/** Adds `scale` times a row of `matrix`, the one that starts at `from`, to `total`. */
export function axpy(total: Float64Array, scale: number, matrix: Float64Array, from = 0): void {
  for (let i = 0; i < total.length; i++) total[i] += scale * matrix[from + i];
}

/** A' x: the rows of a matrix, added up with the given weights. */
export function matTVec(matrix: Float64Array, weights: Float64Array, columns: number): Float64Array {
  const total = new Float64Array(columns);
  for (let i = 0; i < weights.length; i++) axpy(total, weights[i], matrix, i * columns);
  return total;
}

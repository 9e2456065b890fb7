import { dot } from '@factorlab/core';

/**
 * Overwrites the lower triangle of a symmetric matrix with L, where L L' is that matrix. Returns the number of rows
 * factored, which is less than `n` if the leading block with one more row is not positive definite.
 */
export function cholesky(matrix: Float64Array, n: number): number {
  for (let i = 0; i < n; i += 4) {
    const whole = i + 4 <= n;
    if (whole) for (let j = 0; j < i; j += 2) fillTile(matrix, n, i, j);
    for (let row = i; row < Math.min(i + 4, n); row++) {
      const at = row * n;
      for (let j = whole ? i : 0; j < row; j++) {
        matrix[at + j] = (matrix[at + j] - dot(matrix, matrix, j, at, j * n)) / matrix[j * n + j];
      }
      const pivot = matrix[at + row] - dot(matrix, matrix, row, at, at);
      if (!(pivot > 0)) return row;
      matrix[at + row] = Math.sqrt(pivot);
    }
  }
  return n;
}

/** Four rows by two columns of L at once: eight sums share six loads, which makes it about twice as fast. */
function fillTile(m: Float64Array, n: number, i: number, j: number): void {
  const a = i * n;
  const b = a + n;
  const c = b + n;
  const d = c + n;
  const p = j * n;
  const q = p + n;
  // prettier-ignore
  let ap = 0, aq = 0, bp = 0, bq = 0, cp = 0, cq = 0, dp = 0, dq = 0;
  // prettier-ignore
  for (let k = 0; k < j; k++) {
    const x = m[(p + k) | 0], y = m[(q + k) | 0];
    const ak = m[(a + k) | 0], bk = m[(b + k) | 0], ck = m[(c + k) | 0], dk = m[(d + k) | 0];
    ap += ak * x; aq += ak * y;
    bp += bk * x; bq += bk * y;
    cp += ck * x; cq += ck * y;
    dp += dk * x; dq += dk * y;
  }
  const first = 1 / m[p + j];
  const second = 1 / m[q + j + 1];
  const link = m[q + j];
  m[a + j + 1] = (m[a + j + 1] - aq - link * (m[a + j] = (m[a + j] - ap) * first)) * second;
  m[b + j + 1] = (m[b + j + 1] - bq - link * (m[b + j] = (m[b + j] - bp) * first)) * second;
  m[c + j + 1] = (m[c + j + 1] - cq - link * (m[c + j] = (m[c + j] - cp) * first)) * second;
  m[d + j + 1] = (m[d + j + 1] - dq - link * (m[d + j] = (m[d + j] - dp) * first)) * second;
}

/** Overwrites `x` with L^-1 x. */
export function solveLower(factor: Float64Array, x: Float64Array): Float64Array {
  const n = x.length;
  for (let i = 0; i < n; i++) x[i] = (x[i] - dot(factor, x, i, i * n)) / factor[i * n + i];
  return x;
}

/** Overwrites `x` with L'^-1 x. */
export function solveUpper(factor: Float64Array, x: Float64Array): Float64Array {
  const n = x.length;
  for (let i = n - 1; i >= 0; i--) {
    x[i] /= factor[i * n + i];
    for (let j = 0; j < i; j++) x[j] -= x[i] * factor[i * n + j];
  }
  return x;
}

import { dot } from './blas.js';

/** A lower triangular matrix of `size` rows, packed: each row ends on the diagonal. */
export interface CholeskyFactor {
  entries: Float64Array;
  size: number;
}

/** A smaller pivot, relative to the diagonal, has lost over half its digits and counts as zero. A judgement. */
const PIVOT_TOLERANCE = 1e-9;

const rowStart = (i: number) => (i * (i + 1)) >> 1;

/**
 * The Cholesky factor L of a symmetric matrix with `shift(i)` added to diagonal entry i. It stops before the first row whose
 * pivot is not above `minPivot`, so it has all n rows only if the matrix is positive definite.
 */
export function cholesky(
  matrix: Float64Array,
  shift: (i: number) => number,
  minPivot = (diagonal: number) => PIVOT_TOLERANCE * diagonal,
): CholeskyFactor {
  const n = Math.sqrt(matrix.length) | 0;
  const entries = new Float64Array(rowStart(n));
  for (let first = 0; first < n; first += 4) {
    const end = Math.min(first + 4, n);
    for (let i = first; i < end; i++) {
      for (let j = 0, at = rowStart(i); j <= i; j++) entries[at + j] = matrix[i * n + j];
    }
    const tiled = end - first === 4 ? first : 0;
    for (let j = 0; j < tiled; j += 2) fillTile(entries, first, j);
    for (let i = first; i < end; i++) {
      const at = rowStart(i);
      for (let j = tiled; j < i; j++) {
        entries[at + j] =
          (entries[at + j] - dot(entries, entries, j, at, rowStart(j))) / entries[rowStart(j) + j];
      }
      const diagonal = entries[at + i] + shift(i);
      const pivot = diagonal - dot(entries, entries, i, at, at);
      if (!(pivot > minPivot(diagonal))) return { entries, size: i };
      entries[at + i] = Math.sqrt(pivot);
    }
  }
  return { entries, size: n };
}

/** Four rows by two columns of L at once: eight sums share six loads, which makes it about twice as fast. */
// prettier-ignore
function fillTile(m: Float64Array, i: number, j: number): void {
  const a = rowStart(i), b = rowStart(i + 1), c = rowStart(i + 2), d = rowStart(i + 3);
  const p = rowStart(j), q = rowStart(j + 1);
  let ap = 0, aq = 0, bp = 0, bq = 0, cp = 0, cq = 0, dp = 0, dq = 0;
  for (let k = 0; k < j; k++) {
    // `| 0` spares an overflow check on each index.
    const pk = m[(p + k) | 0], qk = m[(q + k) | 0];
    const ak = m[(a + k) | 0], bk = m[(b + k) | 0], ck = m[(c + k) | 0], dk = m[(d + k) | 0];
    ap += ak * pk; aq += ak * qk;
    bp += bk * pk; bq += bk * qk;
    cp += ck * pk; cq += ck * qk;
    dp += dk * pk; dq += dk * qk;
  }
  const first = 1 / m[p + j], link = m[q + j], second = 1 / m[q + j + 1];
  m[a + j] = ap = (m[a + j] - ap) * first; m[a + j + 1] = (m[a + j + 1] - aq - link * ap) * second;
  m[b + j] = bp = (m[b + j] - bp) * first; m[b + j + 1] = (m[b + j + 1] - bq - link * bp) * second;
  m[c + j] = cp = (m[c + j] - cp) * first; m[c + j + 1] = (m[c + j + 1] - cq - link * cp) * second;
  m[d + j] = dp = (m[d + j] - dp) * first; m[d + j + 1] = (m[d + j + 1] - dq - link * dp) * second;
}

/** (L L')^-1 b. */
export function choleskySolve({ entries, size }: CholeskyFactor, b: Float64Array): Float64Array {
  const x = new Float64Array(size);
  for (let i = 0; i < size; i++) x[i] = (b[i] - dot(entries, x, i, rowStart(i))) / entries[rowStart(i) + i];
  for (let i = size - 1; i >= 0; i--) {
    const at = rowStart(i);
    const solved = (x[i] /= entries[at + i]);
    for (let j = 0; j < i; j++) x[j] -= solved * entries[at + j];
  }
  return x;
}

/**
 * Factors a symmetric matrix plus `shift` times the identity, and returns a function that solves systems with it.
 * Returns undefined if a pivot falls to `tolerance` times the largest diagonal entry: the matrix is then too
 * near singular to trust.
 */
export function choleskySolver(matrix: Float64Array, shift = 0, tolerance = PIVOT_TOLERANCE) {
  const n = Math.sqrt(matrix.length);
  let largest = 0;
  for (let i = 0; i < n; i++) largest = Math.max(largest, matrix[i * n + i] + shift);
  const factor = cholesky(
    matrix,
    () => shift,
    () => tolerance * largest,
  );
  return factor.size < n ? undefined : (target: Float64Array) => choleskySolve(factor, target);
}

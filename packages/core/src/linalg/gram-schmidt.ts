import { axpy, dot } from './blas.js';

export interface RowSpan {
  /** Orthonormal rows with the same span. Row k is orthogonal to the first k of `pivots`. */
  basis: Float64Array;
  /** A largest set of independent rows, in the order chosen. Its length is the rank. */
  pivots: number[];
}

/**
 * The span of a matrix's rows, by Gram-Schmidt with pivoting. A direction shorter than `tolerance` times the
 * longest row counts as rounding error.
 */
export function pivotedGramSchmidt(matrix: Float64Array, rows: number, tolerance: number): RowSpan {
  const columns = matrix.length / rows;
  const copy = matrix.slice();
  const residuals = Array.from({ length: rows }, (_, i) => copy.subarray(i * columns, (i + 1) * columns));
  const squares = Float64Array.from(residuals, (row) => dot(row, row));
  const floor = tolerance ** 2 * squares.reduce((a, b) => Math.max(a, b), 0);
  const basis = new Float64Array(Math.min(rows, columns) * columns);
  const pivots: number[] = [];

  while (pivots.length < Math.min(rows, columns)) {
    const pivot = squares.reduce((best, square, i) => (square > squares[best] ? i : best), 0);
    if (!(squares[pivot] > floor)) break;
    const row = residuals[pivot];
    // Reorthogonalisation: a second pass restores the orthogonality lost to cancellation.
    for (let from = 0; from < pivots.length * columns; from += columns) {
      axpy(row, -dot(row, basis, columns, 0, from), basis, from);
    }
    const unit = basis.subarray(pivots.length * columns, (pivots.length + 1) * columns);
    axpy(unit, 1 / Math.sqrt(dot(row, row)), row);
    pivots.push(pivot);
    squares[pivot] = 0;
    residuals.forEach((other, i) => {
      if (squares[i] <= floor) return;
      axpy(other, -dot(other, unit), unit);
      squares[i] = dot(other, other);
    });
  }
  return { basis: basis.subarray(0, pivots.length * columns), pivots };
}

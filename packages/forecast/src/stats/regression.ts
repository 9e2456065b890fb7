// Least squares and logistic regression on a few named columns, with an intercept.
import { axpy, dot, gram, mean, matVec, neweyWest, ridge } from '@factorlab/core';
import { tabulate, type Series } from '../series.js';

export interface Term {
  name: string;
  coefficient: number;
  /** Newey and West's. It is `null` for a column that does not vary, which is left out. */
  standardError: number | null;
}

export interface Regression {
  /** The intercept comes first. */
  terms: Term[];
  rSquared: number;
  rows: number;
}

/** The constant, then each column standardised on `rows`, and a way to apply slopes on those to any row. */
function design(columns: readonly Series[], rows: readonly number[]) {
  const n = rows.length;
  const matrix = new Float64Array((columns.length + 1) * n).fill(1);
  const scalings = columns.map(({ values }, j) => {
    const taken = tabulate(n, (i) => values[rows[i]]);
    const centre = mean(taken);
    const spread = Math.sqrt(mean(taken.map((value) => (value - centre) ** 2)));
    const scale = spread > 1e-12 * Math.abs(centre) ? 1 / spread : 0;
    matrix.set(
      taken.map((value) => (value - centre) * scale),
      (j + 1) * n,
    );
    return { centre, scale };
  });
  /** Turns slopes on the standardised columns into an intercept and slopes on the columns as given. */
  const unscale = (slopes: Float64Array) => {
    const raw = scalings.map(({ scale }, j) => slopes[j + 1] * scale);
    return [raw.reduce((level, slope, j) => level - slope * scalings[j].centre, slopes[0]), ...raw];
  };
  const combine = (slopes: Float64Array) => {
    const total = new Float64Array(n);
    slopes.forEach((slope, j) => axpy(total, slope, matrix, j * n));
    return total;
  };
  return { matrix, scalings, unscale, combine };
}

/** The shortest solution of normal equations, so that a constant or repeated column does no harm. */
const solve = (products: Float64Array, target: Float64Array) =>
  ridge(products, target, 0, 1e-10).coefficients;

/** An intercept and slopes, applied to one row of the columns. */
export const predictRow = (coefficients: readonly number[], columns: readonly Series[], row: number) =>
  columns.reduce((total, { values }, j) => total + coefficients[j + 1] * values[row], coefficients[0]);

/** The intercept and slopes of least squares on `rows`. */
export function leastSquares(y: ArrayLike<number>, columns: readonly Series[], rows: readonly number[]) {
  const { matrix, unscale } = design(columns, rows);
  const target = tabulate(rows.length, (i) => y[rows[i]]);
  return unscale(solve(gram(matrix, columns.length + 1), matVec(matrix, target)));
}

/** Least squares on all rows, with errors that allow for correlation over `lags` rows. */
export function regress(y: Float64Array, columns: readonly Series[], lags: number): Regression {
  const rows = [...y.keys()];
  const { matrix, scalings, combine } = design(columns, rows);
  const coefficients = leastSquares(y, columns, rows);
  const residuals = y.map((value, t) => value - predictRow(coefficients, columns, t));
  const products = gram(matrix, columns.length + 1);
  // Each coefficient is this combination of the slopes on the standardised columns.
  const contrasts = [
    Float64Array.of(1, ...scalings.map(({ centre, scale }) => -centre * scale)),
    ...scalings.map(({ scale }, j) => tabulate(columns.length + 1, (k) => (k === j + 1 ? scale : 0))),
  ];
  const terms = ['intercept', ...columns.map(({ name }) => name)].map((name, j) => {
    const influence = combine(solve(products, contrasts[j])).map((weight, t) => weight * residuals[t]);
    const varies = j === 0 || scalings[j - 1].scale > 0;
    return { name, coefficient: coefficients[j], standardError: varies ? neweyWest(influence, lags) : null };
  });
  const level = mean(y);
  const centred = y.map((value) => value - level);
  return { terms, rSquared: 1 - dot(residuals, residuals) / dot(centred, centred), rows: y.length };
}

export const sigmoid = (score: number) => 1 / (1 + Math.exp(-score));

/**
 * The intercept and slopes of a logistic regression of 0s and 1s, by Newton's method. A penalty of |b|^2 / 2 on the
 * standardised slopes keeps them finite where the classes can be told apart exactly.
 */
export function logistic(y: ArrayLike<number>, columns: readonly Series[], rows: readonly number[]) {
  const { matrix, unscale, combine } = design(columns, rows);
  const [n, size] = [rows.length, columns.length + 1];
  const slopes = new Float64Array(size);
  for (let step = 0; step < 100; step++) {
    const chances = combine(slopes).map(sigmoid);
    const roots = chances.map((chance) => Math.sqrt(chance * (1 - chance)));
    const hessian = gram(
      tabulate(matrix.length, (i) => matrix[i] * roots[i % n]),
      size,
    );
    const gradient = matVec(
      matrix,
      chances.map((chance, i) => y[rows[i]] - chance),
    );
    for (let j = 1; j < size; j++) {
      hessian[j * size + j] += 1;
      gradient[j] -= slopes[j];
    }
    const move = solve(hessian, gradient);
    axpy(slopes, 1, move);
    if (dot(move, gradient) < 1e-14 * n) return unscale(slopes);
  }
  throw new Error('The logistic regression did not converge.');
}

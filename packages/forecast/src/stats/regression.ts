// Least squares and logistic regression on a few named columns, with an intercept.
import { axpy, dot, gram, matTVec, matVec, mean, neweyWest, ridge, standardDeviation } from '@factorlab/core';
import { tabulate, type Series } from '../series.js';
import { inverseStd } from './scaling.js';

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

/** The design matrix, transposed: the constant, then each column standardised on `rows`. */
function design(columns: readonly Series[], rows: readonly number[]) {
  const n = rows.length;
  const matrix = new Float64Array((columns.length + 1) * n).fill(1);
  const scalings = columns.map(({ values }, j) => {
    const taken = tabulate(n, (i) => values[rows[i]]);
    const average = mean(taken);
    const scale = inverseStd(Math.sqrt(mean(taken.map((value) => (value - average) ** 2))), average);
    for (let i = 0; i < n; i++) matrix[(j + 1) * n + i] = (taken[i] - average) * scale;
    return { average, scale };
  });
  /** Turns coefficients on the standardised columns into those on the columns as given. */
  const unscale = (coefficients: Float64Array) => {
    const slopes = scalings.map(({ scale }, j) => coefficients[j + 1] * scale);
    return [
      slopes.reduce((rest, slope, j) => rest - slope * scalings[j].average, coefficients[0]),
      ...slopes,
    ];
  };
  return { matrix, scalings, unscale };
}

/** The minimum-norm solution of the normal equations. Collinearity within 1e-10, a judgement, counts as exact. */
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
  const { matrix, scalings, unscale } = design(columns, [...y.keys()]);
  const products = gram(matrix, columns.length + 1);
  const coefficients = unscale(solve(products, matVec(matrix, y)));
  const residuals = y.map((value, t) => value - predictRow(coefficients, columns, t));
  // Each coefficient is this contrast of those on the standardised columns.
  const contrasts = [
    Float64Array.of(1, ...scalings.map(({ average, scale }) => -average * scale)),
    ...scalings.map(({ scale }, j) => tabulate(columns.length + 1, (k) => (k === j + 1 ? scale : 0))),
  ];
  const terms = ['intercept', ...columns.map(({ name }) => name)].map((name, j) => {
    const weights = matTVec(matrix, solve(products, contrasts[j]), y.length);
    const influence = weights.map((weight, t) => weight * residuals[t]);
    const varies = j === 0 || scalings[j - 1].scale > 0;
    return { name, coefficient: coefficients[j], standardError: varies ? neweyWest(influence, lags) : null };
  });
  const rSquared = 1 - (standardDeviation(residuals) / standardDeviation(y)) ** 2;
  return { terms, rSquared, rows: y.length };
}

export const sigmoid = (score: number) => 1 / (1 + Math.exp(-score));

/**
 * The intercept and slopes of a logistic regression of 0s and 1s, by Newton's method. A penalty of |b|^2 / 2 on the
 * standardised slopes keeps them finite where the classes are separable.
 */
export function logistic(y: ArrayLike<number>, columns: readonly Series[], rows: readonly number[]) {
  const { matrix, unscale } = design(columns, rows);
  const [n, size] = [rows.length, columns.length + 1];
  const coefficients = new Float64Array(size);
  for (let iteration = 0; iteration < 100; iteration++) {
    const probabilities = matTVec(matrix, coefficients, n).map(sigmoid);
    const stds = probabilities.map((p) => Math.sqrt(p * (1 - p)));
    const weighted = tabulate(matrix.length, (i) => matrix[i] * stds[i % n]);
    const residuals = probabilities.map((p, i) => y[rows[i]] - p);
    const [hessian, gradient] = [gram(weighted, size), matVec(matrix, residuals)];
    for (let j = 1; j < size; j++) {
      hessian[j * size + j] += 1;
      gradient[j] -= coefficients[j];
    }
    const step = solve(hessian, gradient);
    axpy(coefficients, 1, step);
    // The Newton decrement has fallen to the rounding error of the log-likelihood.
    if (dot(step, gradient) < 1e-14 * n) return unscale(coefficients);
  }
  throw new Error('The logistic regression did not converge.');
}

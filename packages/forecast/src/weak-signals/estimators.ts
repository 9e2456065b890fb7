import { choleskySolver, gram, lasso, matVec, ridge, transpose } from '@factorlab/core';

/** Takes centred rows x predictors and a centred target. Gives the coefficients at a penalty, which is per row. */
export type PenaltyPath = (x: Float64Array, y: Float64Array) => (penalty: number) => Float64Array;

/** Minimises mean((y - x'b)^2) + penalty |b|^2. */
export const ridgePath: PenaltyPath = (x, y) => {
  const columns = transpose(x, y.length);
  const [products, moments] = [gram(columns, x.length / y.length), matVec(columns, y)];
  return (penalty) =>
    choleskySolver(products, penalty * y.length)?.(moments) ?? ridge(x, y, penalty * y.length).coefficients;
};

/** Minimises mean((y - x'b)^2) / 2 + penalty |b|_1. */
export const lassoPath: PenaltyPath = (x, y) => {
  const columns = transpose(x, y.length);
  return (penalty) => {
    const coefficients = new Float64Array(x.length / y.length);
    if (penalty === 0) return coefficients;
    const { indices, values } = lasso(columns, y, penalty * y.length);
    indices.forEach((index, k) => (coefficients[index] = values[k]));
    return coefficients;
  };
};

export const leastSquaresPath: PenaltyPath = (x, y) => () => ridge(x, y, 0, 1e-10).coefficients;

import { dot } from '@factorlab/core';

/** A linear constraint: `min` <= `coefficients` . x <= `max`. */
export interface LinearConstraint {
  /** What an error message calls it. */
  name: string;
  coefficients: Float64Array;
  min: number;
  max: number;
}

/** Each variable is a part of one asset's weight, and has finite bounds. */
export interface FeasibleSet {
  asset: Int32Array;
  lower: Float64Array;
  upper: Float64Array;
  /** Where the search begins. It is within the bounds, but need not meet the rows. */
  start: Float64Array;
  /** The first is the budget. */
  rows: LinearConstraint[];
  /** What an error message calls the bounds. */
  boundsName: string;
}

/** Maximise `linearTerm` . x - `gamma` / 2 w' `covariance` w, where w adds up each asset's variables. */
export interface QuadraticObjective {
  linearTerm: Float64Array;
  gamma: number;
  covariance: Float64Array;
  volatility: Float64Array;
}

export interface Solution {
  x: Float64Array;
  /** The duality gap. */
  gap: number;
}

export function linearObjective(linearTerm: Float64Array, assets: number): QuadraticObjective {
  return { linearTerm, gamma: 0, covariance: new Float64Array(0), volatility: new Float64Array(assets) };
}

export function weightsOf({ asset }: FeasibleSet, x: Float64Array, assets: number): Float64Array {
  const weights = new Float64Array(assets);
  for (let j = 0; j < asset.length; j++) weights[asset[j]] += x[j];
  return weights;
}

/** The covariance matrix times the weights. Only the rows of held assets are read. */
function covarianceTimes(covariance: Float64Array, weights: Float64Array): Float64Array {
  const n = weights.length;
  const product = new Float64Array(n);
  const held: number[] = [];
  for (let i = 0; i < n; i++) if (weights[i] !== 0) held.push(i);
  for (let k = 0; k < held.length; k += 4) addRows(product, covariance, weights, held.slice(k, k + 4));
  return product;
}

/** Adds up to four weighted rows in one pass over `total`. */
// prettier-ignore
function addRows(total: Float64Array, matrix: Float64Array, weights: Float64Array, rows: number[]): void {
  const n = total.length;
  const [a, b = 0, c = 0, d = 0] = rows.map((i) => i * n);
  const [wa, wb = 0, wc = 0, wd = 0] = rows.map((i) => weights[i]);
  for (let j = 0; j < n; j++) {
    total[j] += wa * matrix[(a + j) | 0] + wb * matrix[(b + j) | 0] + wc * matrix[(c + j) | 0] + wd * matrix[(d + j) | 0];
  }
}

export function varianceOf(covariance: Float64Array, weights: Float64Array): number {
  return Math.max(0, dot(weights, covarianceTimes(covariance, weights)));
}

/** The objective's gradient at x, and the magnitude of the terms in each entry, which sets its rounding error. */
export function gradientAt(feasibleSet: FeasibleSet, objective: QuadraticObjective, x: Float64Array) {
  const { linearTerm, gamma, covariance, volatility } = objective;
  const gradient = linearTerm.slice();
  const magnitude = linearTerm.map(Math.abs);
  if (gamma === 0) return { gradient, magnitude };
  const weights = weightsOf(feasibleSet, x, volatility.length);
  const product = covarianceTimes(covariance, weights);
  let grossRisk = 0;
  for (let i = 0; i < weights.length; i++)
    grossRisk += volatility[i] * (Math.abs(weights[i]) + Number.EPSILON);
  for (let j = 0; j < gradient.length; j++) {
    gradient[j] -= gamma * product[feasibleSet.asset[j]];
    magnitude[j] += gamma * volatility[feasibleSet.asset[j]] * grossRisk;
  }
  return { gradient, magnitude };
}

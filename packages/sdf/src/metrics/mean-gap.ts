// Proposition 1: the mean gap between the sparse and the dense SDF, and its decomposition.
import { choleskySolver, dot, mean, sum } from '@factorlab/core';
import { nestedProducts, type FactorHistory, type Row } from '../estimation/factor-history.js';
import type { WindowFit } from '../estimation/rolling.js';
import { averageOf } from '../vectors.js';

/** In one window, `gap` is the product of the other three. */
export interface MeanGap {
  /** The mean return of basis pursuit less that of ridgeless, at the factors' mean over the dates scored. */
  gap: number;
  /** The length of the part of that mean which is orthogonal to the window's months. */
  omittedMean: number;
  /** The distance between the two SDFs' loadings. */
  displacement: number;
  /** The cosine of the angle between those two vectors. */
  alignment: number;
}

/**
 * Returns a function that gives the terms for a basis-pursuit fit, or undefined where the proposition does not
 * apply: it needs more factors than months, and independent months.
 */
export function meanGaps(history: FactorHistory, scored: readonly Row[]) {
  const { rows, counts, window } = history;
  const factorMean = averageOf(scored);
  const products = nestedProducts(factorMean, rows, counts);
  const squares = counts.map((count) => dot(factorMean, factorMean, count));
  const ones = new Float64Array(window).fill(1);

  return (fit: WindowFit): MeanGap | undefined => {
    const { gridIndex, end, certificate } = fit;
    if (!certificate?.interpolates || !('sparse' in fit) || counts[gridIndex] <= window) return undefined;
    const solve = choleskySolver(history.gram(gridIndex, end));
    if (!solve) return undefined;
    const { indices, values } = fit.sparse;
    const along = products[gridIndex].subarray(end - window, end);
    const dense = solve(ones);
    const gap = sum(indices.map((p, i) => values[i] * factorMean[p])) - dot(dense, along);
    // Both lengths follow from Pythagoras, as the ridgeless loadings lie in the span of the months.
    const omittedMean = Math.sqrt(squares[gridIndex] - dot(along, solve(along)));
    const displacement = Math.sqrt(sum(values.map((value) => value ** 2)) - sum(dense));
    const alignment = gap / omittedMean / displacement;
    return Number.isFinite(alignment) ? { gap, omittedMean, displacement, alignment } : undefined;
  };
}

export function averageMeanGap(windows: readonly MeanGap[]): MeanGap {
  const names = Object.keys(windows[0]) as (keyof MeanGap)[];
  const entries = names.map((name) => [name, mean(windows.map((terms) => terms[name]))]);
  return Object.fromEntries(entries) as MeanGap;
}

// Proposition 1: the gap in mean return between the sparse and the dense SDF, and where it comes from.
import { choleskySolver, dot, mean, sum } from '@factorlab/core';
import { nestedProducts, type FactorHistory } from '../estimation/factor-history.js';
import type { WindowFit } from '../estimation/rolling.js';

/** In one window, `gap` is the product of the other three. */
export interface MeanGap {
  /** The mean return of basis pursuit less that of ridgeless, if the factors' mean is the one given. */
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
export function meanGaps(
  history: FactorHistory,
  factorMean: Float64Array,
): (fit: WindowFit) => MeanGap | undefined {
  const { rows, counts, window } = history;
  const products = nestedProducts(factorMean, rows, counts);
  const squares = counts.map((size) => dot(factorMean, factorMean, size));
  const ones = new Float64Array(window).fill(1);

  return ({ rule, gridIndex, end, certificate }) => {
    if (!certificate?.interpolates || !('sparse' in rule) || counts[gridIndex] <= window) return undefined;
    const solve = choleskySolver(history.gram(gridIndex, end));
    if (!solve) return undefined;
    const { indices, values } = rule.sparse;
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

export function averageGap(missing: readonly (MeanGap | undefined)[]): MeanGap | undefined {
  const known = missing.filter((terms) => terms !== undefined);
  if (known.length === 0) return undefined;
  const average = (term: keyof MeanGap) => mean(known.map((terms) => terms[term]));
  return {
    gap: average('gap'),
    omittedMean: average('omittedMean'),
    displacement: average('displacement'),
    alignment: average('alignment'),
  };
}

// Proposition 1: the gap in mean return between the sparse and the dense SDF, and where it comes from.
import { choleskySolver, dot, mean, sum } from '@factorlab/core';
import { nestedProducts, type History } from '../estimation/factor-history.js';
import type { Fit } from '../estimation/rolling.js';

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
export function meanGaps(history: History, factorMean: Float64Array): (fit: Fit) => MeanGap | undefined {
  const { rows, sizes, window } = history;
  const products = nestedProducts(factorMean, rows, sizes);
  const squares = sizes.map((size) => dot(factorMean, factorMean, size));
  const ones = new Float64Array(window).fill(1);

  return ({ rule, level, end, certificate }) => {
    if (!certificate?.interpolates || !('sparse' in rule) || sizes[level] <= window) return undefined;
    const solve = choleskySolver(history.gram(level, end));
    if (!solve) return undefined;
    const { indices, values } = rule.sparse;
    const along = products[level].subarray(end - window, end);
    const dense = solve(ones);
    const gap = sum(indices.map((p, i) => values[i] * factorMean[p])) - dot(dense, along);
    // Both lengths follow from Pythagoras, as the ridgeless loadings lie in the span of the months.
    const omittedMean = Math.sqrt(squares[level] - dot(along, solve(along)));
    const displacement = Math.sqrt(sum(values.map((value) => value ** 2)) - sum(dense));
    const alignment = gap / omittedMean / displacement;
    return Number.isFinite(alignment) ? { gap, omittedMean, displacement, alignment } : undefined;
  };
}

export function averageGap(gaps: readonly (MeanGap | undefined)[]): MeanGap | undefined {
  const known = gaps.filter((terms) => terms !== undefined);
  if (known.length === 0) return undefined;
  const average = (term: keyof MeanGap) => mean(known.map((terms) => terms[term]));
  return {
    gap: average('gap'),
    omittedMean: average('omittedMean'),
    displacement: average('displacement'),
    alignment: average('alignment'),
  };
}

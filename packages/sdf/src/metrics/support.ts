import { mean, sum, type SparseVector } from '@factorlab/core';
import type { Certificate } from '../basis-pursuit/solver.js';

/** What a sparse estimator selected, on average over windows. */
export interface Selection {
  /** Loadings that are not zero. */
  support: number;
  /** Loadings above `supportThreshold` times the largest. */
  largeSupport: number;
  /** The share of a window's selected factors that the window before also selected. */
  stability: number;
  l1: number;
}

/** The worst errors of basis pursuit's solutions. */
export interface Certificates extends Pick<Certificate, 'residual' | 'gap'> {
  windows: number;
  /** Windows in which no loadings fit exactly, so that both estimators are least squares. */
  leastSquaresWindows: number;
}

const l1Norm = ({ values }: SparseVector) => sum(values.map(Math.abs));

export function describeSelection(loadings: readonly SparseVector[], threshold: number): Selection {
  const large = ({ values }: SparseVector) => {
    const floor = threshold * Math.max(...values.map(Math.abs));
    return values.filter((value) => Math.abs(value) > floor).length;
  };
  const kept = loadings.slice(1).map(({ indices }, t) => {
    const before = new Set(loadings[t].indices);
    return indices.length > 0 ? indices.filter((index) => before.has(index)).length / indices.length : 1;
  });
  return {
    support: mean(loadings.map(({ indices }) => indices.length)),
    largeSupport: mean(loadings.map(large)),
    stability: mean(kept),
    l1: mean(loadings.map(l1Norm)),
  };
}

export function tally({ residual, gap, interpolates }: Certificate): Certificates {
  return { residual, gap, windows: 1, leastSquaresWindows: interpolates ? 0 : 1 };
}

export function worstOf(all: readonly Certificates[]): Certificates {
  return all.reduce((a, b) => ({
    residual: Math.max(a.residual, b.residual),
    gap: Math.max(a.gap, b.gap),
    windows: a.windows + b.windows,
    leastSquaresWindows: a.leastSquaresWindows + b.leastSquaresWindows,
  }));
}

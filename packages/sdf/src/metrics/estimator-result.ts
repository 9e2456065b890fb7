import { mean, type SparseVector } from '@factorlab/core';
import type { Certificate } from '../basis-pursuit/solver.js';
import type { Row } from '../estimation/factor-history.js';
import type { RollingSdf, WindowFit } from '../estimation/rolling.js';
import { l1Norm } from '../vectors.js';
import type { PricingError } from './hansen-jagannathan.js';
import { averageMeanGap, meanGaps, type MeanGap } from './mean-gap.js';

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

/** One estimator's record on one set of factors. */
export interface EstimatorResult {
  estimator: string;
  /** Out of sample and unscaled, one for each date scored. */
  returns: number[];
  pricingError: number | null;
  selection?: Selection;
  certificates?: Certificates;
  /** Proposition 1's terms, averaged over windows. They use hindsight: the factors' mean over the dates scored. */
  meanGap?: MeanGap;
}

export type Outcome = WindowFit & { payoff: number; meanGap?: MeanGap };

/** How a fit turned out, once the history is complete. `scored` holds the factors' returns on the dates scored. */
export function outcomesOn(rolling: RollingSdf, scored: readonly Row[]): (fit: WindowFit) => Outcome {
  const meanGapOf = meanGaps(rolling.history, scored);
  return (fit) => ({ ...fit, payoff: rolling.payoff(fit), meanGap: meanGapOf(fit) });
}

function describeSelection(loadings: readonly SparseVector[], threshold: number): Selection {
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
    l1: mean(loadings.map(({ values }) => l1Norm(values))),
  };
}

export function worstOf(all: readonly Certificates[]): Certificates {
  return all.reduce((a, b) => ({
    residual: Math.max(a.residual, b.residual),
    gap: Math.max(a.gap, b.gap),
    windows: a.windows + b.windows,
    leastSquaresWindows: a.leastSquaresWindows + b.leastSquaresWindows,
  }));
}

export function summarise(
  outcomes: Outcome[],
  threshold: number,
  pricingError?: PricingError,
): EstimatorResult {
  const returns = outcomes.map(({ payoff }) => payoff);
  const sparse = outcomes.flatMap((fit) => ('sparse' in fit ? [fit.sparse] : []));
  const certificates = outcomes
    .flatMap(({ certificate }) => certificate ?? [])
    .map(({ interpolates, ...errors }) => ({
      ...errors,
      windows: 1,
      leastSquaresWindows: interpolates ? 0 : 1,
    }));
  const terms = outcomes.flatMap(({ meanGap }) => meanGap ?? []);
  return {
    estimator: outcomes[0].estimator,
    returns,
    pricingError: pricingError?.(returns) ?? null,
    ...(sparse.length > 0 && { selection: describeSelection(sparse, threshold) }),
    ...(certificates.length > 0 && { certificates: worstOf(certificates) }),
    ...(terms.length > 0 && { meanGap: averageMeanGap(terms) }),
  };
}

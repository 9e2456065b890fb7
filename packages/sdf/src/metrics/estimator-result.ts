import type { PricingError } from './hansen-jagannathan.js';
import { averageGap, type MeanGap } from './mean-gap.js';
import type { WindowFit } from '../estimation/rolling.js';
import { describeSelection, tally, worstOf, type Certificates, type Selection } from './support.js';

/** A fit, and how it turned out. */
export interface Outcome {
  fit: WindowFit;
  payoff: number;
  meanGap?: MeanGap;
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

export function summarise(
  outcomes: Outcome[],
  pricingError: PricingError | undefined,
  threshold: number,
): EstimatorResult {
  const returns = outcomes.map(({ payoff }) => payoff);
  const sparse = outcomes.flatMap(({ fit: { rule } }) => ('sparse' in rule ? [rule.sparse] : []));
  const certificates = outcomes.flatMap(({ fit }) => (fit.certificate ? [tally(fit.certificate)] : []));
  const meanGap = averageGap(outcomes.map((outcome) => outcome.meanGap));
  return {
    estimator: outcomes[0].fit.estimator,
    returns,
    pricingError: pricingError?.(returns) ?? null,
    ...(sparse.length > 0 && { selection: describeSelection(sparse, threshold) }),
    ...(certificates.length > 0 && { certificates: worstOf(certificates) }),
    ...(meanGap && { meanGap }),
  };
}

import { dot, matVec, pivotedGramSchmidt, transpose } from '@factorlab/core';
import type { Row } from '../estimation/factor-history.js';

/** The squared Hansen-Jagannathan distance of the SDF 1 - r, from its returns r. */
export type PricingError = (returns: ArrayLike<number>) => number;

/**
 * E[M F]' E[F F']^+ E[M F] is the mean square of M's projection on the test assets' returns, so it needs only
 * their span. `rows` has a row for each date scored, and its first `assets` columns are the test assets.
 */
export function pricingErrorOn(rows: readonly Row[], assets: number, precision: number) {
  const byDate = new Float64Array(rows.length * assets);
  rows.forEach((row, t) => byDate.set(row.subarray(0, assets), t * assets));
  const { basis, pivots } = pivotedGramSchmidt(transpose(byDate, rows.length), assets, precision);
  const pricingError: PricingError = (returns) => {
    const sdf = Float64Array.from(returns, (value) => 1 - value);
    const projection = matVec(basis, sdf);
    return dot(projection, projection) / rows.length;
  };
  return { pricingError, spansDates: pivots.length === rows.length };
}

/** With each count's own factors as test assets. The cap, a judgement, is enough to span the dates. */
export function ownPricingErrors(rows: readonly Row[], counts: readonly number[], precision: number) {
  let last: (ReturnType<typeof pricingErrorOn> & { assets: number }) | undefined;
  return counts.map((count) => {
    const assets = Math.min(count, Math.max(4 * rows.length, 512));
    if (!last?.spansDates && last?.assets !== assets)
      last = { ...pricingErrorOn(rows, assets, precision), assets };
    return last.pricingError;
  });
}

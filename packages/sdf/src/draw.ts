import { parseOptions, type Options, type Panel, type SparseVector } from '@factorlab/core';
import { featureCount, roll } from './estimation/walk-forward.js';
import { FEATURE_PRECISION } from './features/random-features.js';
import { outcomesOn, summarise, type EstimatorResult } from './metrics/estimator-result.js';
import { ownPricingErrors } from './metrics/hansen-jagannathan.js';
import { Universe } from './panel/universe.js';
import { curveSettings, drawSettings } from './settings.js';

export interface Draw {
  /** Every estimator at every complexity. */
  tracks: (EstimatorResult & { complexity: number; features: number })[];
  /** At the highest complexity, on each date from the one before the first score to the last. */
  loadings: SparseVector[];
  /** Likewise: for each date, the weights of basis pursuit and of ridgeless on that date's assets. */
  weights: Float32Array[][];
}

/** One draw of `sdfCurve`. It takes all of that function's settings, but depends only on `drawSettings`. */
export async function sdfDraw(
  panel: Panel,
  options: Options<typeof curveSettings> & { draw?: number } = {},
): Promise<Draw> {
  const settings = parseOptions(drawSettings, options, Object.keys(curveSettings.shape));
  const grid = [...new Set(settings.complexity)].sort((a, b) => a - b);
  const counts = grid.map((complexity) => featureCount(complexity, settings.window));
  const universe = new Universe(panel, settings, 2);
  const span = { first: universe.first - 1, last: universe.lastFormed, known: universe.last };
  const { rolling, dates } = await roll(
    universe,
    { counts, draw: settings.draw, ...span },
    settings,
    options,
  );

  const scored = rolling.history.rows.slice(settings.window);
  const pricingErrors = ownPricingErrors(scored, counts, FEATURE_PRECISION);
  const outcomeOf = outcomesOn(rolling, scored);
  const tracks = dates[0].fits.map(({ gridIndex }, k) => {
    const outcomes = dates.slice(0, scored.length).map(({ fits }) => outcomeOf(fits[k]));
    const result = summarise(outcomes, settings.supportThreshold, pricingErrors[gridIndex]);
    return { ...result, complexity: grid[gridIndex], features: counts[gridIndex] };
  });
  return {
    tracks,
    loadings: dates.flatMap(({ held: [fit] }) => ('sparse' in fit ? [fit.sparse] : [])),
    weights: dates.map(({ weights }) => weights),
  };
}

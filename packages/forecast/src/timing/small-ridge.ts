// The benchmark that a timing forecast has to beat: an expanding linear ridge with an intercept.
import type { Job } from '@factorlab/core';
import type { TimingProblem } from './problem.js';
import { ascending } from '../series.js';
import { walkForward } from './walk-forward.js';

/** The penalty on X'X is z times this, as in Buncic's expanding ridge. */
const PENALTY_ROWS = 120;
/** Its forecasts start here at the latest, so that the benchmark does not move with the other model's window. */
const FIRST_WINDOW = 12;

/**
 * On each row, the candidate whose squared error has been least so far. A tie goes to the later one.
 * The candidates forecast the last rows of the target.
 */
export function selectWalkForward(target: Float64Array, candidates: Float64Array[]): Float64Array {
  const losses = candidates.map(() => 0);
  return target.slice(-candidates[0].length).map((actual, i) => {
    const best = losses.lastIndexOf(Math.min(...losses));
    candidates.forEach((forecast, k) => (losses[k] += (actual - forecast[i]) ** 2));
    return candidates[best][i];
  });
}

/** The forecasts at each z of the grid, and with z picked walking forward. */
export async function smallRidge({ x, target, settings }: TimingProblem, { signal }: Job) {
  const grid = ascending(settings.shrinkageGrid);
  const window = Math.min(settings.window, FIRST_WINDOW);
  const features = x.length / target.length - 1;
  const variants = grid.map((z) => ({ features, shrinkage: (z * PENALTY_ROWS) / window, intercept: true }));
  const { forecasts } = await walkForward({ x, target, window, expanding: true, variants, signal });
  return { grid, forecasts, walked: selectWalkForward(target, forecasts) };
}

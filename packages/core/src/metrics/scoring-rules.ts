// How well scenarios forecast an outcome. Energy and variogram scores are proper: the true distribution scores lowest.
import { checkMatrix } from '../errors.js';
import { transpose } from '../linalg/blas.js';
import { mean, quantile } from '../stats/descriptive.js';

export interface ForecastScores {
  /** E|X - y| - E|X - X'| / 2, per asset (divided by the root of their number). It judges location and dispersion. */
  energy: number;
  /** The mean over pairs of assets of (sqrt|y_i - y_j| - E sqrt|X_i - X_j|)^2. It judges their dependence. */
  variogram: number | null;
  /** The share of outcomes inside their central 90% interval. */
  coverage: number;
}

/** Pairs for each item. A judgement, which trades sampling error for a cost that is linear in the count. */
const MAX_OFFSETS = 100;

/** The mean of `measure` over pairs of `count` things: over all pairs, or an evenly spaced subset if there are many. */
function meanOverPairs(count: number, measure: (i: number, j: number) => number): number {
  const half = Math.floor(count / 2);
  const offsets = Math.min(half, MAX_OFFSETS);
  let [total, pairs] = [0, 0];
  for (let step = 0; step < offsets; step++) {
    const offset = 1 + Math.floor(((step + 0.5) * half) / offsets);
    // Halfway round the circle, each pair would come up twice.
    const starts = 2 * offset === count ? half : count;
    for (let i = 0; i < starts; i++) total += measure(i, (i + offset) % count);
    pairs += starts;
  }
  return total / pairs;
}

function distance(a: Float64Array, b: Float64Array): number {
  let squares = 0;
  for (let i = 0; i < a.length; i++) squares += (a[i] - b[i]) ** 2;
  return Math.sqrt(squares);
}

function meanRootDifference(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += Math.sqrt(Math.abs(a[i] - b[i]));
  return total / a.length;
}

/** Scores scenarios (draws x assets) against what happened. Assets whose outcome is NaN are left out; if all are, so is the score. */
export function scoreScenarios(scenarios: Float64Array, outcome: Float64Array): ForecastScores | undefined {
  checkMatrix(scenarios, 'The scenarios', outcome.length);
  const known = [...outcome.keys()].filter((i) => Number.isFinite(outcome[i]));
  if (known.length === 0) return undefined;
  const draws = scenarios.length / outcome.length;
  const all = transpose(scenarios, draws);
  const byAsset = known.map((i) => all.subarray(i * draws, (i + 1) * draws));
  const byDraw = Array.from({ length: draws }, (_, draw) =>
    Float64Array.from(byAsset, (column) => column[draw]),
  );
  const y = Float64Array.from(known, (i) => outcome[i]);

  const error = mean(byDraw.map((x) => distance(x, y)));
  const dispersion = meanOverPairs(draws, (a, b) => distance(byDraw[a], byDraw[b]));
  const ofPair = (i: number, j: number) =>
    (Math.sqrt(Math.abs(y[i] - y[j])) - meanRootDifference(byAsset[i], byAsset[j])) ** 2;
  return {
    energy: (error - dispersion / 2) / Math.sqrt(y.length),
    variogram: y.length > 1 ? meanOverPairs(y.length, ofPair) : null,
    coverage: mean(byAsset.map((x, i) => Number(y[i] >= quantile(x, 0.05) && y[i] <= quantile(x, 0.95)))),
  };
}

// An Adams predictor and corrector for the probability-flow equation, in coordinates that make it nearly straight.
// For a scale s, let x = r y with r = hypot(alpha s, sigma), and tan(angle) = sigma / (alpha s). Then
// dy/d(angle) = (cos(angle) y - clean / s) / sin(angle), which is 0 for normal returns of standard deviation s.
import type { Sampler } from './solvers.js';
import { levelsAt } from './noise-schedule.js';
import { NOISE_LEVELS } from '../settings.js';

/** Each step integrates the parabola through the latest three slopes. */
const ORDER = 3;

/** The weights on values at `nodes` that give the integral, from `a` to `b`, of the polynomial through them. */
function quadrature(nodes: number[], a: number, b: number): number[] {
  const basis = (j: number, at: number) =>
    nodes.reduce((product, node, k) => (k === j ? product : (product * (at - node)) / (nodes[j] - node)), 1);
  // Simpson's rule is exact up to cubics.
  return nodes.map((_, j) => ((b - a) * (basis(j, a) + 4 * basis(j, (a + b) / 2) + basis(j, b))) / 6);
}

export const adams: Sampler = ({ schedule: { alpha, sigma }, steps, assets, spread }) => {
  // Own risks are a little under `spread`, and the market's grows as the root of the assets. The scale lies between.
  const scale = spread * Math.max(1, 0.4 * assets ** 0.25);
  const angleOf = (t: number) => Math.atan2(sigma[t], alpha[t] * scale);
  // Levels crowd towards the noisy end, where the market's direction turns fastest.
  const wanted = (i: number) => angleOf(NOISE_LEVELS - 1) * (1 - (i / (steps - 0.45)) ** 1.45);
  const levels = levelsAt(steps, (t, i) => angleOf(t) <= wanted(i));
  const angles = [...levels.map(angleOf), 0];
  const radii = [...levels.map((t) => Math.hypot(alpha[t] * scale, sigma[t])), scale];

  /** Weights on the slopes known after pass `i`, newest first, for the stretch between two angles. */
  const across = (i: number, a: number, b: number) =>
    quadrature(angles.slice(Math.max(0, i + 1 - ORDER), i + 1).reverse(), a, b);

  return levels.map((level, i) => {
    // The last stretch was predicted without this slope, so it is taken back and done again. The first starts at pure noise.
    const predicted = i > 0 ? [0, ...across(i - 1, angles[i - 1], angles[i])] : [0];
    const onward = across(i, angles[i - 1] ?? Math.PI / 2, angles[i + 1]);
    return {
      level,
      slope: [1 / Math.tan(angles[i]) / radii[i], -1 / scale / Math.sin(angles[i])],
      keep: radii[i + 1] / radii[i],
      shares: predicted.map((share, j) => radii[i + 1] * ((onward[j] ?? 0) - share)),
      noise: 0,
    };
  });
};

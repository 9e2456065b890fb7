// An Adams-Bashforth-Moulton predictor-corrector for the probability-flow ODE, in coordinates that make it nearly straight.
// For a scale s, let x = r y with r = hypot(alpha s, sigma), and tan(angle) = sigma / (alpha s). Then
// dy/d(angle) = (cos(angle) y - x0 / s) / sin(angle), which is 0 for normal returns of standard deviation s.
import type { Solver } from './solvers.js';
import { selectTimesteps } from './noise-schedule.js';
import { NUM_TRAIN_TIMESTEPS } from '../settings.js';

/** Each step integrates the parabola through the latest three derivatives. */
const ORDER = 3;

/** The weights on values at `nodes` that give the integral, from `a` to `b`, of the polynomial through them. */
function quadrature(nodes: number[], a: number, b: number): number[] {
  const basis = (j: number, at: number) =>
    nodes.reduce((product, node, k) => (k === j ? product : (product * (at - node)) / (nodes[j] - node)), 1);
  // Simpson's rule is exact up to cubics.
  return nodes.map((_, j) => ((b - a) * (basis(j, a) + 4 * basis(j, (a + b) / 2) + basis(j, b))) / 6);
}

export const adams: Solver = ({ schedule: { alpha, sigma }, steps, assets, dataStd }) => {
  // Idiosyncratic stds are a little under `dataStd`, and the market's grows as the root of the assets. The scale is
  // near their geometric mean; 0.4 is a judgement, which the tests hold to 2% of both for 25 to 3,000 assets.
  const scale = dataStd * Math.max(1, 0.4 * assets ** 0.25);
  const angleOf = (t: number) => Math.atan2(sigma[t], alpha[t] * scale);
  // Timesteps crowd towards the noisy end, where the market's direction turns fastest. On fourteen trained models,
  // this spacing strayed least from 300 passes.
  const wanted = (i: number) => angleOf(NUM_TRAIN_TIMESTEPS - 1) * (1 - (i / (steps - 0.45)) ** 1.45);
  const timesteps = selectTimesteps(steps, (t, i) => angleOf(t) <= wanted(i));
  const angles = [...timesteps.map(angleOf), 0];
  const radii = [...timesteps.map((t) => Math.hypot(alpha[t] * scale, sigma[t])), scale];

  /** Weights on the derivatives known after pass `i`, newest first, for the interval between two angles. */
  const across = (i: number, a: number, b: number) =>
    quadrature(angles.slice(Math.max(0, i + 1 - ORDER), i + 1).reverse(), a, b);

  return timesteps.map((timestep, i) => {
    // The corrector: undo the last interval's prediction and integrate it again. The first starts at pure noise.
    const predicted = i > 0 ? [0, ...across(i - 1, angles[i - 1], angles[i])] : [0];
    const onward = across(i, angles[i - 1] ?? Math.PI / 2, angles[i + 1]);
    return {
      timestep,
      derivativeCoeffs: [1 / Math.tan(angles[i]) / radii[i], -1 / scale / Math.sin(angles[i])],
      xCoeff: radii[i + 1] / radii[i],
      historyCoeffs: predicted.map((weight, j) => radii[i + 1] * ((onward[j] ?? 0) - weight)),
      noiseCoeff: 0,
    };
  });
};

// Draws of random features. Each has its own random stream, so they can be made in any batches, anywhere.
import { axpy, mean, parseOptions, Random, standardDeviation, type Options } from '@factorlab/core';
import { drawRangeSettings } from '../settings.js';
import type { TimingProblem } from './problem.js';
import { fitOf, scoreOf, type TimingFit, type TimingScore } from './scores.js';
import { isWide, pairedAngles, walkForward, type Walk } from './walk-forward.js';

/** What some draws add up to. It survives JSON. */
export interface DrawBatch {
  /** For each variant on the grid, then for each placebo: the sum over draws of each row's forecast. */
  sums: number[][];
  /** For each draw: the fit of each variant, and the full score of the one that the settings name. */
  draws: { fits: TimingFit[]; score: TimingScore }[];
}

/** Independent normal returns with the real ones' mean and variance: nothing can predict them. */
export function placeboTargets({ target, settings }: TimingProblem): Float64Array[] {
  const [average, std] = [mean(target), standardDeviation(target)];
  const normals = (i: number) => new Random(settings.seed, 'timing-placebo', i).normals(target.length);
  return Array.from({ length: settings.placebos }, (_, i) => normals(i).map((z) => average + std * z));
}

/** Walks the whole grid forward for the draws numbered from `first` up to, but not including, `end`. */
export async function timingDraws(
  problem: TimingProblem,
  options: Options<typeof drawRangeSettings>,
): Promise<DrawBatch> {
  const { first, end, engine } = parseOptions(drawRangeSettings, options);
  const { x, target, variants, headline, settings } = problem;
  const { model, window, expanding, bandwidth, seed } = settings;
  const [width, maxFeatures] = [x.length / target.length, variants[variants.length - 1].features];
  const gramKernel =
    model === 'rff' && !expanding && isWide(maxFeatures, window)
      ? await (await import('./gram-kernel.js')).compileGramKernel(window, width, { engine })
      : undefined;
  const walk: Walk = { x, target, window, expanding, variants, gramKernel, signal: options.signal };
  const placebos = { of: headline, targets: placeboTargets(problem) };

  const sums = [...variants, ...placebos.targets].map(() => new Float64Array(target.length - window));
  const draws: DrawBatch['draws'] = [];
  try {
    for (let draw = first; draw < end; draw++) {
      const random = new Random(seed, 'timing-features', draw);
      const angles = model === 'rff' ? pairedAngles(random, maxFeatures, width - 1, bandwidth) : undefined;
      const made = await walkForward({ ...walk, angles, placebos });
      [...made.forecasts, ...made.placebos].forEach((forecast, i) => axpy(sums[i], 1, forecast));
      draws.push({
        fits: made.forecasts.map((forecast) => fitOf(problem, forecast)),
        score: scoreOf(problem, made.forecasts[headline]),
      });
      options.onProgress?.({ stage: 'draws', done: draws.length, total: end - first });
    }
  } finally {
    await gramKernel?.dispose();
  }
  return { sums: sums.map((total) => [...total]), draws };
}

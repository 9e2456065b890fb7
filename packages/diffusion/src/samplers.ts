// Reverse processes. They know nothing of the network, only a function that estimates the clean returns.
import type { Job, Random } from '@factorlab/core';
import { logSignalToNoise, samplingLevels, type Schedule } from './schedule.js';
import type { SampleSettings } from './settings.js';

/** The expected clean returns, given noisy ones at noise level t. */
export type Denoiser = (noisy: Float64Array, t: number) => Float64Array | Promise<Float64Array>;

/** A move to the next level is x' = a x + b clean + c (the previous clean) + d (fresh noise). */
type Move = (
  schedule: Schedule,
  from: number,
  to: number,
  before: number | undefined,
) => [number, number, number, number];

/** Ho, Jain and Abbeel's posterior q(x_to | x_from, clean), which holds between any two levels. */
const ancestral: Move = ({ alpha, sigma }, from, to) => {
  const kept = alpha[from] / alpha[to];
  const added = (1 - kept ** 2) / sigma[from] ** 2;
  return [(kept * sigma[to] ** 2) / sigma[from] ** 2, alpha[to] * added, 0, sigma[to] * Math.sqrt(added)];
};

/** DDIM without fresh noise: keep the implied noise, and mix it with the clean estimate at the next level. */
const ddim: Move = ({ alpha, sigma }, from, to) => {
  const kept = sigma[to] / sigma[from];
  return [kept, alpha[to] - kept * alpha[from], 0, 0];
};

/** DPM-Solver++ (2M): DDIM, with the clean estimate extrapolated to the middle of the move. */
const dpmSolver: Move = (schedule, from, to, before) => {
  const [a, b] = ddim(schedule, from, to, before);
  if (before === undefined) return [a, b, 0, 0];
  const [previous, here, next] = [before, from, to].map((t) => logSignalToNoise(schedule, t));
  const reach = (next - here) / (here - previous) / 2;
  return [a, b * (1 + reach), -b * reach, 0];
};

const MOVES = { ancestral, ddim, 'dpm-solver': dpmSolver };

export interface Reverse extends Job {
  sampler: SampleSettings['sampler'];
  /** Calls of the denoiser. */
  steps: number;
  schedule: Schedule;
  /** The source of the ancestral sampler's fresh noise. */
  random: Random;
}

/** Turns standard normal noise into draws from the distribution that `denoise` describes. Nothing is clipped. */
export async function reverse(
  denoise: Denoiser,
  noise: Float64Array,
  options: Reverse,
): Promise<Float64Array> {
  const { schedule, random, signal, onProgress } = options;
  const move = MOVES[options.sampler];
  const levels = samplingLevels(schedule, options.steps);
  let x = noise;
  let previous = noise;
  for (let i = 0; ; i++) {
    signal?.throwIfAborted();
    const clean = await denoise(x, levels[i]);
    onProgress?.({ stage: 'sampling', done: i + 1, total: levels.length });
    if (i === levels.length - 1) return clean;

    const [a, b, c, d] = move(schedule, levels[i], levels[i + 1], levels[i - 1]);
    const next = d > 0 ? random.normals(x.length) : new Float64Array(x.length);
    for (let j = 0; j < x.length; j++) next[j] = a * x[j] + b * clean[j] + c * previous[j] + d * next[j];
    [x, previous] = [next, clean];
  }
}

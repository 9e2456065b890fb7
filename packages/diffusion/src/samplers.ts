// Reverse processes. They know nothing of the network, only a function that estimates the clean returns.
import type { Job, Random } from '@factorlab/core';
import { repeat, stage, tf, type EngineOptions, type Stage } from '@factorlab/tensor';
import { logSignalToNoise, samplingLevels, type Schedule } from './schedule.js';
import type { SampleSettings } from './settings.js';

/** The expected clean returns, given noisy ones. It works on tensors, which can stay on a device between levels. */
export interface Denoiser {
  tokens: number;
  /** What `estimate` needs to know of noise level t, by name. */
  describe: (t: number) => Record<string, number[]>;
  /** `noisy` is [draws, tokens], and each part of `level` is a single row. */
  estimate: (noisy: tf.Tensor, level: Record<string, tf.Tensor>) => tf.Tensor;
}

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

export interface Reverse extends EngineOptions, Job {
  sampler: SampleSettings['sampler'];
  /** Calls of the denoiser. */
  steps: number;
  schedule: Schedule;
  /** The source of the ancestral sampler's fresh noise. */
  random: Random;
}

/** One move, for any number of draws. */
function moveStage({ tokens, describe, estimate }: Denoiser, size: number, noisy: boolean): Stage {
  const level = Object.entries(describe(0)).map(([name, { length }]) => [name, [1, length]] as const);
  const rows = ['x', 'previous', ...(noisy ? ['fresh'] : [])];
  return stage<string, string>(
    {
      inputs: { move: [4], ...Object.fromEntries(level) },
      rows: Object.fromEntries(rows.map((name) => [name, [tokens]])),
      count: size / tokens,
    },
    (inputs) => {
      const clean = estimate(inputs.x, inputs);
      const shares = tf.split(inputs.move, 4);
      const terms = [inputs.x, clean, inputs.previous, ...(noisy ? [inputs.fresh] : [])];
      const x = terms.map((term, i) => tf.mul(term, shares[i])).reduce((sum, term) => tf.add(sum, term));
      return { x, previous: clean };
    },
  );
}

/** Turns standard normal noise into draws from the distribution that `denoiser` describes. Nothing is clipped. */
export async function reverse(
  denoiser: Denoiser,
  noise: Float64Array,
  options: Reverse,
): Promise<Float64Array> {
  const { schedule, random, signal, onProgress } = options;
  const levels = samplingLevels(schedule, options.steps);
  // The last move is to the clean estimate itself.
  const moves = levels.map((t, i) =>
    i + 1 < levels.length ? MOVES[options.sampler](schedule, t, levels[i + 1], levels[i - 1]) : [0, 1, 0, 0],
  );
  const noisy = moves.some((move) => move[3] > 0);
  function* inputsOf() {
    for (const [i, move] of moves.entries()) {
      signal?.throwIfAborted();
      yield {
        ...denoiser.describe(levels[i]),
        move,
        fresh: move[3] > 0 ? random.normals(noise.length) : noise,
      };
    }
  }
  let done = 0;
  function onSteps({ length }: unknown[]) {
    done += length;
    onProgress?.({ stage: 'sampling', done, total: levels.length });
  }

  const loop = await repeat(
    [moveStage(denoiser, noise.length, noisy)],
    { carry: ['x', 'previous'] },
    options,
  );
  try {
    const { x } = await loop.run({ x: noise, previous: noise }, inputsOf(), onSteps);
    return new Float64Array(x);
  } finally {
    await loop.dispose();
  }
}

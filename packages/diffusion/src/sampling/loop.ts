// Reverse processes. They know nothing of the network, only a function that estimates the clean returns.
import type { Job, Random } from '@factorlab/core';
import { repeat, stage, tf, type EngineOptions, type Stage } from '@factorlab/tensor';
import { adams } from '../schedulers/adams.js';
import { ancestral, ddim, dpmSolver, type Route } from '../schedulers/solvers.js';

/** The expected clean returns, given noisy ones. It works on tensors, which can stay on a device between levels. */
export interface Denoiser {
  tokens: number;
  /** What `estimate` needs to know of noise level t, by name. */
  describe: (t: number) => Record<string, number[]>;
  /** `noisy` is [draws, tokens], and each part of `level` is a single row. */
  estimate: (noisy: tf.Tensor, level: Record<string, tf.Tensor>) => tf.Tensor;
}

const SAMPLERS = { adams, ancestral, ddim, 'dpm-solver': dpmSolver };

export interface Reverse extends Omit<Route, 'assets'>, EngineOptions, Job {
  sampler: keyof typeof SAMPLERS;
  /** The source of the ancestral sampler's fresh noise. */
  random: Random;
}

/** One move, for any number of draws. `history` names the earlier slopes, newest first. */
function moveStage(
  { tokens, describe, estimate }: Denoiser,
  draws: number,
  history: string[],
  noisy: boolean,
): Stage {
  const level = Object.entries(describe(0)).map(([name, { length }]) => [name, [1, length]] as const);
  const others = ['x', ...history, ...(noisy ? ['fresh'] : [])];
  const combine = (terms: tf.Tensor[], weights: tf.Tensor) =>
    tf
      .split(weights, terms.length)
      .map((weight, i) => tf.mul(terms[i], weight))
      .reduce((sum, term) => tf.add(sum, term));
  return stage<string, string>(
    {
      inputs: { ofSlope: [2], ofNext: [1 + others.length], ...Object.fromEntries(level) },
      rows: Object.fromEntries(others.map((name) => [name, [tokens]])),
      count: draws,
    },
    (inputs) => {
      const slope = combine([inputs.x, estimate(inputs.x, inputs)], inputs.ofSlope);
      return {
        x: combine([slope, ...others.map((name) => inputs[name])], inputs.ofNext),
        ...Object.fromEntries(history.map((name, i) => [name, i > 0 ? inputs[history[i - 1]] : slope])),
      };
    },
  );
}

/** Turns standard normal noise into draws from the distribution that `denoiser` describes. Nothing is clipped. */
export async function reverse(
  denoiser: Denoiser,
  noise: Float64Array,
  options: Reverse,
): Promise<Float64Array> {
  const { random, signal, onProgress } = options;
  const moves = SAMPLERS[options.sampler]({ ...options, assets: denoiser.tokens });
  const noisy = moves.some((move) => move.noise > 0);
  const memory = Math.max(...moves.map(({ shares }) => shares.length)) - 1;
  const history = Array.from({ length: memory }, (_, i) => `slope${i + 1}`);
  function* inputsOf() {
    for (const move of moves) {
      signal?.throwIfAborted();
      const [newest, ...older] = move.shares;
      yield {
        ...denoiser.describe(move.level),
        ofSlope: move.slope,
        ofNext: [newest, move.keep, ...history.map((_, i) => older[i] ?? 0), ...(noisy ? [move.noise] : [])],
        fresh: move.noise > 0 ? random.normals(noise.length) : noise,
      };
    }
  }
  let done = 0;
  function onSteps({ length }: unknown[]) {
    done += length;
    onProgress?.({ stage: 'sampling', done, total: moves.length });
  }

  const carry = ['x', ...history];
  const loop = await repeat(
    [moveStage(denoiser, noise.length / denoiser.tokens, history, noisy)],
    { carry },
    options,
  );
  try {
    // Slopes from before the first pass have no share, so any finite numbers will do.
    const { x } = await loop.run(Object.fromEntries(carry.map((name) => [name, noise])), inputsOf(), onSteps);
    return new Float64Array(x);
  } finally {
    await loop.dispose();
  }
}

// The denoising loss on batches of examples, and its gradient.
import type { Random } from '@factorlab/core';
import { compile, tf, type EngineOptions } from '@factorlab/tensor';
import type { Examples } from './examples.js';
import { levelEmbedding, predict, weightCount, type Architecture } from './network.js';
import { makeSchedule, TARGETS } from './schedule.js';
import { NOISE_LEVELS, type TrainSettings } from './settings.js';

export type Batch = Record<'example' | 'level' | 'noisy' | 'target' | 'present' | 'share', ArrayLike<number>>;

/** Returns a function that adds noise to the examples that it is given, at levels spread evenly over the schedule. */
export function batchMaker({ tokens, returns }: Examples, settings: TrainSettings) {
  const { alpha, sigma } = makeSchedule(settings.schedule);
  const { value } = TARGETS[settings.target];
  return (example: number[], random: Random): Batch => {
    const [noisy, target, present, share] = [0, 1, 2, 3].map(() => new Float32Array(example.length * tokens));
    const level = new Float32Array(example.length * settings.width);
    const assets = example.reduce((total, month) => total + returns[month].length, 0);
    example.forEach((month, row) => {
      const t = Math.floor((NOISE_LEVELS * (row + random.uniform())) / example.length);
      level.set(levelEmbedding(t, settings.width), row * settings.width);
      returns[month].forEach((r, asset) => {
        const [at, e] = [row * tokens + asset, random.normal()];
        noisy[at] = alpha[t] * r + sigma[t] * e;
        target[at] = value(alpha[t], sigma[t], r, e);
        present[at] = 1;
        share[at] = 1 / assets;
      });
    });
    return { example, level, noisy, target, present, share };
  };
}

/** Compiles `use` of the mean squared error over a batch of `count` examples, as a function of the weights. */
export function compileObjective<Output extends string>(
  architecture: Architecture,
  { tokens, returns, characteristics }: Examples,
  count: number,
  use: (loss: (weights: tf.Tensor) => tf.Tensor, weights: tf.Tensor) => Record<Output, tf.Tensor>,
  engine: EngineOptions,
) {
  const padded = returns.some(({ length }) => length < tokens);
  const each = [tokens];
  return compile(
    {
      inputs: { weights: [weightCount(architecture)] },
      rows: {
        example: { indices: [] },
        level: [architecture.width],
        noisy: each,
        target: each,
        present: each,
        share: each,
      },
      count,
      combine: 'sum',
    },
    ({ weights, example, level, noisy, target, present, share }) => {
      const table = tf.tensor(characteristics, [returns.length, tokens, architecture.factors]);
      const inputs = {
        noisy,
        level,
        characteristics: tf.gather(table, example),
        present: padded ? present : undefined,
      };
      return use(
        (w) => tf.sum(tf.mul(tf.square(tf.sub(predict(architecture, w, inputs), target)), share)),
        weights,
      );
    },
    engine,
  );
}

export function lossAndGradient(loss: (weights: tf.Tensor) => tf.Tensor, weights: tf.Tensor) {
  const { value, grad } = tf.valueAndGrad(loss)(weights);
  return { loss: value, gradient: grad };
}

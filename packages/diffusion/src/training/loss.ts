// The denoising loss on batches of examples, and its gradient.
import type { Random } from '@factorlab/core';
import { compile, stage, tf, type EngineOptions } from '@factorlab/tensor';
import type { Examples } from './dataset.js';
import type { DiffusionModel } from '../model.js';
import { describeLevel, networkOf } from '../models/network.js';
import { makeSchedule, PREDICTION_TYPES } from '../schedulers/noise-schedule.js';
import { NUM_TRAIN_TIMESTEPS } from '../settings.js';

export type Batch = Record<'example' | 'level' | 'noisy' | 'target' | 'present' | 'share', ArrayLike<number>>;
type Loss = (weights: tf.Tensor) => tf.Tensor;

/** Returns a function that adds noise to the examples that it is given, at levels spread evenly over the schedule. */
export function batchMaker({ settings, scaling }: DiffusionModel, { returns }: Examples) {
  const schedule = makeSchedule(settings.schedule);
  const { target: targetOf } = PREDICTION_TYPES[settings.target];
  const tokens = returns[0].length;
  const counts = returns.map((month) => month.filter(Number.isFinite).length);
  return (example: number[], random: Random): Batch => {
    const [noisy, target, present, share] = [0, 1, 2, 3].map(() => new Float32Array(example.length * tokens));
    const count = example.reduce((total, month) => total + counts[month], 0);
    const level = example.flatMap((month, row) => {
      const t = Math.floor((NUM_TRAIN_TIMESTEPS * (row + random.uniform())) / example.length);
      const [alpha, sigma] = [schedule.alpha[t], schedule.sigma[t]];
      for (let token = 0, at = row * tokens; token < tokens; token++, at++) {
        const [r, e] = [(returns[month][token] - scaling.centre) / scaling.spread, random.normal()];
        if (Number.isNaN(r)) continue;
        noisy[at] = alpha * r + sigma * e;
        target[at] = targetOf(alpha, sigma, r, e);
        present[at] = 1;
        share[at] = 1 / count;
      }
      return describeLevel(schedule, t, settings.width);
    });
    return { example, level, noisy, target, present, share };
  };
}

/** Gives `use` the mean squared error over a batch of `count` examples, as a function of `size` weights. */
function objective(
  { architecture, characteristics: names }: DiffusionModel,
  { returns, characteristics: table }: Examples,
  { count, size }: { count: number; size: number },
  use: (loss: Loss, weights: tf.Tensor) => Record<string, tf.Tensor>,
) {
  const { predict } = networkOf(architecture);
  const hasGaps = returns.some((month) => month.some(Number.isNaN));
  const tokens = [returns[0].length];
  const rows = {
    level: [architecture.width + 2],
    noisy: tokens,
    target: tokens,
    present: tokens,
    share: tokens,
  };
  return stage(
    {
      inputs: { weights: [size] },
      rows: { example: { indices: [] }, ...rows },
      count,
      combine: 'sum',
    },
    ({ weights, example, level, noisy, target, present, share }) => {
      const characteristics = () =>
        tf.gather(tf.tensor(table, [returns.length, ...tokens, names.length]), example);
      const inputs = { noisy, level, characteristics, present: hasGaps ? present : undefined };
      return use((w) => tf.sum(tf.mul(tf.square(tf.sub(predict(w, inputs), target)), share)), weights);
    },
  );
}

/** Takes `weights` and a batch, and gives `loss`. */
export function compileLoss(model: DiffusionModel, examples: Examples, count: number, engine: EngineOptions) {
  const { signature, compute } = objective(
    model,
    examples,
    { count, size: model.weights.length },
    (loss, w) => ({ loss: loss(w) }),
  );
  return compile(signature, compute, engine);
}

/** Takes `weights`, padded to `size`, and a batch, and gives `loss` and `gradient`. */
export function gradientStage(model: DiffusionModel, examples: Examples, size: number) {
  return objective(model, examples, { count: model.settings.batch, size }, (loss, weights) => {
    const { value, grad } = tf.valueAndGrad(loss)(weights);
    return { loss: value, gradient: grad };
  });
}

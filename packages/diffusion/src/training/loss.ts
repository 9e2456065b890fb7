// The denoising loss on batches of examples, and its gradient.
import type { Random } from '@factorlab/core';
import { compile, stage, tf, type EngineOptions } from '@factorlab/tensor';
import type { DiffusionModel } from '../model.js';
import { networkOf, timestepInputs } from '../models/network.js';
import { blaming } from '../models/parameters.js';
import { makeSchedule, PREDICTION_TYPES } from '../schedulers/noise-schedule.js';
import { NUM_TRAIN_TIMESTEPS } from '../settings.js';
import type { Examples } from './dataset.js';

/** Returns a function that adds noise to the examples that it is given, at timesteps stratified over the schedule. */
export function batchMaker({ settings, scaling }: DiffusionModel, { returns }: Examples) {
  const schedule = makeSchedule(settings.schedule);
  const { target: targetOf } = PREDICTION_TYPES[settings.target];
  const tokens = returns[0].length;
  const counts = returns.map((month) => month.filter(Number.isFinite).length);
  return (example: number[], random: Random) => {
    const [noisy, target, mask, lossWeight] = [0, 1, 2, 3].map(
      () => new Float32Array(example.length * tokens),
    );
    const count = example.reduce((total, month) => total + counts[month], 0);
    const timesteps = example.map((month, row) => {
      const t = Math.floor((NUM_TRAIN_TIMESTEPS * (row + random.uniform())) / example.length);
      const [alpha, sigma] = [schedule.alpha[t], schedule.sigma[t]];
      for (let token = 0, at = row * tokens; token < tokens; token++, at++) {
        const [x0, noise] = [(returns[month][token] - scaling.centre) / scaling.spread, random.normal()];
        if (Number.isNaN(x0)) continue;
        noisy[at] = alpha * x0 + sigma * noise;
        target[at] = targetOf(alpha, sigma, x0, noise);
        mask[at] = 1;
        lossWeight[at] = 1 / count;
      }
      return t;
    });
    return {
      example,
      noisy,
      target,
      mask,
      lossWeight,
      ...timestepInputs(schedule, timesteps, settings.width),
    };
  };
}

/** The mean squared error over a batch of `count` examples, as a function of `size` weights, and those inputs' shapes. */
function lossOf(model: DiffusionModel, { returns, characteristics }: Examples, count: number, size: number) {
  const { predict } = networkOf(model);
  const masked = returns.some((month) => month.some(Number.isNaN));
  const tokens = [returns[0].length];
  const perExample = {
    example: { indices: [] },
    timestepEmbedding: [model.architecture.width],
    alpha: [1],
    sigma: [1],
  };
  const rows = { ...perExample, noisy: tokens, target: tokens, mask: tokens, lossWeight: tokens };
  function loss(weights: tf.Tensor, batch: Record<keyof typeof rows, tf.Tensor>) {
    const { noisy, timestepEmbedding, alpha, sigma } = batch;
    const table = tf.tensor(characteristics, [returns.length, ...tokens, model.characteristics.length]);
    const inputs = {
      noisy,
      timestepEmbedding,
      alpha,
      sigma,
      characteristics: tf.gather(table, batch.example),
    };
    const prediction = predict(weights, { ...inputs, mask: masked ? batch.mask : undefined });
    return tf.sum(tf.mul(tf.square(tf.sub(prediction, batch.target)), batch.lossWeight));
  }
  return { loss, signature: { inputs: { weights: [size] }, rows, count, combine: 'sum' as const } };
}

/** Takes `weights` and a batch, and gives `loss`. */
export function compileLoss(model: DiffusionModel, examples: Examples, count: number, engine: EngineOptions) {
  const { loss, signature } = lossOf(model, examples, count, model.weights.length);
  return compile(signature, (inputs) => ({ loss: loss(inputs.weights, inputs) }), engine);
}

/** Takes `weights`, padded to `size`, and a batch, and gives `loss` and `gradient`. */
export function gradientStage(model: DiffusionModel, examples: Examples, size: number) {
  const { loss, signature } = lossOf(model, examples, model.settings.batch, size);
  return stage(signature, (inputs) => {
    const differentiate = tf.valueAndGrad((weights) => loss(weights, inputs));
    const { value, grad } = blaming(`The denoiser "${model.settings.denoiser}"`, () =>
      differentiate(inputs.weights),
    );
    return { loss: value, gradient: grad };
  });
}

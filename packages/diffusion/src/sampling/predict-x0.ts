import { tf } from '@factorlab/tensor';
import type { DiffusionModel } from '../model.js';
import { describeLevel, networkOf } from '../models/network.js';
import type { Denoiser } from './loop.js';
import { TARGETS, type Schedule } from '../schedulers/noise-schedule.js';

/** A model's network on one date, whose standardised characteristics (`values`) all draws share. */
export function denoiserOf(
  { architecture, weights, settings }: DiffusionModel,
  schedule: Schedule,
  { tokens, values }: { tokens: number; values: Float32Array },
): Denoiser {
  const { predict } = networkOf(architecture);
  const { implied } = TARGETS[settings.target];
  const characteristics = () => tf.tensor(values, [1, tokens, architecture.factors]);
  return {
    tokens,
    describe(t) {
      const [alpha, sigma] = [schedule.alpha[t], schedule.sigma[t]];
      // The implied return is linear in the noisy one and the prediction.
      return {
        level: describeLevel(schedule, t, architecture.width),
        ofNoisy: [implied(alpha, sigma, 1, 0)],
        ofPredicted: [implied(alpha, sigma, 0, 1)],
      };
    },
    estimate(noisy, { level, ofNoisy, ofPredicted }) {
      const predicted = predict(tf.tensor(weights), { level, noisy, characteristics });
      return tf.add(tf.mul(noisy, ofNoisy), tf.mul(predicted, ofPredicted));
    },
  };
}

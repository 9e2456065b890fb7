import { tf } from '@factorlab/tensor';
import type { DiffusionModel } from '../model.js';
import { describeLevel, networkOf } from '../models/network.js';
import type { X0Predictor } from './loop.js';
import { PREDICTION_TYPES, type Schedule } from '../schedulers/noise-schedule.js';

/** A model's network on one date, whose standardised characteristics (`values`) all draws share. */
export function x0PredictorOf(
  { architecture, weights, settings }: DiffusionModel,
  schedule: Schedule,
  { tokens, values }: { tokens: number; values: Float32Array },
): X0Predictor {
  const { predict } = networkOf(architecture);
  const { predictX0 } = PREDICTION_TYPES[settings.target];
  const characteristics = () => tf.tensor(values, [1, tokens, architecture.factors]);
  return {
    tokens,
    conditioning(t) {
      const [alpha, sigma] = [schedule.alpha[t], schedule.sigma[t]];
      // The implied return is linear in the noisy one and the prediction.
      return {
        level: describeLevel(schedule, t, architecture.width),
        ofNoisy: [predictX0(alpha, sigma, 1, 0)],
        ofPredicted: [predictX0(alpha, sigma, 0, 1)],
      };
    },
    predictX0(noisy, { level, ofNoisy, ofPredicted }) {
      const predicted = predict(tf.tensor(weights), { level, noisy, characteristics });
      return tf.add(tf.mul(noisy, ofNoisy), tf.mul(predicted, ofPredicted));
    },
  };
}

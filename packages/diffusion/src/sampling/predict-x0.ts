import { tf } from '@factorlab/tensor';
import type { DiffusionModel } from '../model.js';
import { networkOf, timestepInputs } from '../models/network.js';
import { PREDICTION_TYPES, type Schedule } from '../schedulers/noise-schedule.js';
import type { X0Predictor } from './loop.js';

/** A model's network on one date, whose standardised characteristics (`values`) all draws share. */
export function x0PredictorOf(
  model: DiffusionModel,
  schedule: Schedule,
  { tokens, values }: { tokens: number; values: Float32Array },
): X0Predictor {
  const { predict } = networkOf(model);
  const { predictX0 } = PREDICTION_TYPES[model.settings.target];
  return {
    tokens,
    conditioning: (t) => ({
      ...timestepInputs(schedule, [t], model.architecture.width),
      // x0 is linear in the noisy returns and the prediction.
      noisyCoeff: [predictX0(schedule.alpha[t], schedule.sigma[t], 1, 0)],
      predictionCoeff: [predictX0(schedule.alpha[t], schedule.sigma[t], 0, 1)],
    }),
    predictX0(noisy, { timestepEmbedding, alpha, sigma, noisyCoeff, predictionCoeff }) {
      const characteristics = tf.tensor(values, [1, tokens, model.characteristics.length]);
      const inputs = { noisy, characteristics, timestepEmbedding, alpha, sigma };
      const prediction = predict(tf.tensor(model.weights), inputs);
      return tf.add(tf.mul(noisy, noisyCoeff), tf.mul(prediction, predictionCoeff));
    },
  };
}

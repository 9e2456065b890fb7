// AdamW (Loshchilov and Hutter, 2019), in TensorFlow.js operations.
import { tf } from '../tf.js';

/** The defaults of Kingma and Ba (2015). */
const [BETA1, BETA2, EPSILON] = [0.9, 0.999, 1e-8];

/** The weights, and moving averages of their gradient and of its square, which both start at 0. */
export type AdamwState = Record<'weights' | 'expAvg' | 'expAvgSq', tf.Tensor>;

/**
 * The three `rates` of a step counted from 1: the learning rate, that over the first bias correction, and 1 over the
 * second. They are an input, found in float64, so that one recording serves every step.
 */
export function adamwRates(step: number, learningRate: number): number[] {
  return [learningRate, learningRate / (1 - BETA1 ** step), 1 / (1 - BETA2 ** step)];
}

/** The state after one step. With no weight decay this is Adam. */
export function adamw(
  state: AdamwState,
  gradient: tf.Tensor,
  rates: tf.Tensor,
  weightDecay: tf.Tensor | number = 0,
): AdamwState {
  const [learningRate, stepSize, varianceCorrection] = tf.split(rates, 3);
  const expAvg = lerp(state.expAvg, gradient, 1 - BETA1);
  const expAvgSq = lerp(state.expAvgSq, tf.square(gradient), 1 - BETA2);
  const direction = tf.div(expAvg, tf.add(tf.sqrt(tf.mul(expAvgSq, varianceCorrection)), EPSILON));
  const decayed = tf.mul(state.weights, tf.sub(1, tf.mul(learningRate, weightDecay)));
  return { weights: tf.sub(decayed, tf.mul(direction, stepSize)), expAvg, expAvgSq };
}

/** Linear interpolation, which is one update of an exponential moving average. */
export const lerp = (from: tf.Tensor, to: tf.Tensor, weight: tf.Tensor | number) =>
  tf.add(from, tf.mul(tf.sub(to, from), weight));

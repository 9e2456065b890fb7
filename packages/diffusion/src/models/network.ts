// What training, sampling and checkpoints need to know about either denoiser.
import type { tf } from '@factorlab/tensor';
import { implicitNetwork, type ImplicitArchitecture } from './implicit-factor.js';
import type { Parameter } from './parameters.js';
import type { Schedule } from '../schedulers/noise-schedule.js';
import { transformerNetwork, type TransformerArchitecture } from './dit.js';

export type Architecture = TransformerArchitecture | ImplicitArchitecture;

export interface NetworkInputs {
  /** Noisy returns: [batch, assets]. */
  noisy: tf.Tensor;
  /** `describeLevel` of each example, or one for all: [batch or 1, width + 2]. */
  level: tf.Tensor;
  /** Standardised characteristics: [batch or 1, assets, factors]. */
  characteristics: () => tf.Tensor;
  /** 1 for an asset, and 0 for a gap or padding: [batch, assets]. */
  present?: tf.Tensor;
}

export interface Network {
  /** In the order in which the flat array of weights holds them. */
  parameters: Parameter[];
  /** The prediction of the target, [batch, assets]. */
  predict: (weights: tf.Tensor, inputs: NetworkInputs) => tf.Tensor;
}

export function networkOf(architecture: Architecture): Network {
  return architecture.denoiser === 'implicit'
    ? implicitNetwork(architecture)
    : transformerNetwork(architecture);
}

/** Noise level t as a network takes it: a sinusoidal embedding of `width` numbers, then alpha and sigma. */
export function describeLevel({ alpha, sigma }: Schedule, t: number, width: number): number[] {
  const angles = Array.from({ length: width / 2 }, (_, i) => t / 1e4 ** ((2 * i) / width));
  return [...angles.map(Math.cos), ...angles.map(Math.sin), alpha[t], sigma[t]];
}

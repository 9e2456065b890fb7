// What a denoiser is, whether built in or a user's own.
import type { tf } from '@factorlab/tensor';
import type { Parameter } from '../settings.js';

/** The sizes of a denoiser, from the settings of those names. A model file stores them. */
export interface Architecture {
  /** The denoiser's name and version. */
  denoiser: string;
  version?: string | number;
  /** The number of characteristics. */
  factors: number;
  width: number;
  depth: number;
  heads: number;
  /** Position embeddings to learn: one for each size rank with `slotEmbedding`, and otherwise 0. */
  slots: number;
}

export interface DenoiserInputs {
  /** alpha x0 + sigma noise, where x0 is the scaled returns: [batch, assets]. */
  noisy: tf.Tensor;
  /** Standardised: [batch, assets, factors]. */
  characteristics: tf.Tensor;
  /** Sinusoidal: [batch, width]. */
  timestepEmbedding: tf.Tensor;
  /** The noise schedule at the timestep: each [batch, 1]. */
  alpha: tf.Tensor;
  sigma: tf.Tensor;
  /** 1 for an asset, and 0 for padding or a missing return: [batch, assets]. */
  mask: tf.Tensor;
  /** False if `mask` is all ones, and so can be skipped. */
  masked: boolean;
}

export interface Denoiser<Sizes = Architecture> {
  /** A model file records both, and opens only with a denoiser that has the same. */
  name: string;
  version?: string | number;
  /** Whether `forward` takes a batch of 1 for the inputs that all draws share, which makes sampling faster. */
  broadcasts?: boolean;
  /** The parameters, by name. Their order does not matter. */
  parameters(architecture: Sizes): Record<string, Parameter>;
  /** Predicts the `target`, [batch, assets]. It must treat each row of the batch on its own. */
  forward(parameters: Record<string, tf.Tensor>, inputs: DenoiserInputs, architecture: Sizes): tf.Tensor;
}

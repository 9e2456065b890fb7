// A network is a denoiser, checked, at one architecture, and taking its weights as one flat array.
import { InputError, parseSettings } from '@factorlab/core';
import { tf } from '@factorlab/tensor';
import type { Schedule } from '../schedulers/noise-schedule.js';
import { denoiserSchema, trainSettings } from '../settings.js';
import type { Architecture, Denoiser, DenoiserInputs } from './denoiser.js';
import { transformer } from './dit.js';
import { implicit, type ImplicitArchitecture } from './implicit-factor.js';
import { blaming, layoutOf, splitTensor } from './parameters.js';

export interface NetworkSpec {
  architecture: Architecture | ImplicitArchitecture;
  /** A user's own denoiser. Only its name and version are stored. */
  denoiser?: Denoiser;
}

const BUILT_IN = new Map<string, Denoiser<NetworkSpec['architecture']>>(
  [transformer, implicit].map((denoiser) => [denoiser.name, denoiser]),
);

export const isBuiltIn = (denoiser: Denoiser) => BUILT_IN.get(denoiser.name) === denoiser;

/** The denoiser that an option gives, by a built-in name or as an object. */
export function resolveDenoiser(given: string | Denoiser = 'transformer'): Denoiser {
  if (typeof given === 'string') {
    return BUILT_IN.get(parseSettings(trainSettings, { denoiser: given }).denoiser) as Denoiser;
  }
  blaming('`denoiser` is not a Denoiser', () => parseSettings(denoiserSchema, given));
  if (isBuiltIn(given) || !BUILT_IN.has(given.name)) return given;
  throw new InputError(`"${given.name}" is the name of a built-in denoiser. Give yours another.`);
}

const label = (name: string, version?: string | number) =>
  JSON.stringify(name) + (version === undefined ? '' : ` version ${JSON.stringify(version)}`);

export function networkOf({ architecture, denoiser = BUILT_IN.get(architecture.denoiser) }: NetworkSpec) {
  const trained = label(architecture.denoiser, 'version' in architecture ? architecture.version : undefined);
  const given = denoiser ? label(denoiser.name, denoiser.version) : 'none';
  if (!denoiser || given !== trained) {
    throw new InputError(
      `The model was trained with the denoiser ${trained}, but was given ${given}. Pass that one as \`denoiser\`.`,
    );
  }
  const sizes = architecture as Architecture;
  const layout = blaming(`The denoiser ${trained}`, () => {
    const declared = Object.entries(denoiser.parameters(sizes));
    // Model files fix the order of the built-in ones. By name, a user's can be reordered without changing a bit.
    if (!isBuiltIn(denoiser)) declared.sort(([a], [b]) => (a < b ? -1 : 1));
    return layoutOf(declared, architecture.factors);
  });

  /** Takes no `mask` if every asset is there, and a batch of 1 for any input that all rows share. */
  const predict = (weights: tf.Tensor, { noisy, mask, ...shared }: NetworkInputs): tf.Tensor =>
    blaming(`The denoiser ${trained}`, () => {
      const perRow = (x: tf.Tensor) =>
        denoiser.broadcasts ? x : tf.broadcastTo(x, x.shape.with(0, noisy.shape[0]));
      const conditioning = Object.fromEntries(Object.entries(shared).map(([name, x]) => [name, perRow(x)]));
      const inputs = { ...conditioning, noisy, mask: mask ?? tf.onesLike(noisy), masked: mask !== undefined };
      const prediction = denoiser.forward(splitTensor(layout, weights), inputs as DenoiserInputs, sizes);
      if (String(prediction?.shape) === String(noisy.shape)) return prediction;
      throw new Error(
        `\`forward\` must return a tensor of shape [batch, assets], here ${JSON.stringify(noisy.shape)}, ` +
          `but returned ${JSON.stringify(prediction?.shape) ?? 'no tensor'}.`,
      );
    });
  return { layout, predict };
}

type NetworkInputs = Omit<DenoiserInputs, 'mask' | 'masked'> & { mask?: tf.Tensor };

/** Timesteps as a denoiser takes them, a row each. The embedding is the sinusoidal one of Vaswani et al. (2017). */
export function timestepInputs({ alpha, sigma }: Schedule, timesteps: number[], width: number) {
  const embed = (t: number) => {
    const angles = Array.from({ length: width / 2 }, (_, i) => t / 1e4 ** ((2 * i) / width));
    return [...angles.map(Math.cos), ...angles.map(Math.sin)];
  };
  return {
    timestepEmbedding: timesteps.flatMap(embed),
    alpha: timesteps.map((t) => alpha[t]),
    sigma: timesteps.map((t) => sigma[t]),
  };
}

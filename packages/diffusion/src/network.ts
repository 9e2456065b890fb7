// The diffusion transformer: one token per asset, each modulated by its own characteristics (adaLN-Zero).
import { Random } from '@factorlab/core';
import { attention, gelu, layerNorm, linear, silu, tf } from '@factorlab/tensor';

export interface Architecture {
  factors: number;
  width: number;
  depth: number;
  heads: number;
  /** Learned embeddings, one for each token position. With none, the order of the assets does not matter. */
  slots: number;
}

export interface Parameter {
  name: string;
  shape: number[];
  size: number;
  /** Initial values are uniform within this distance of 0. */
  bound: number;
}

/** The network's parameters, in the order in which a flat array holds them. The first has a row per factor. */
export function parametersOf({ factors, width, depth, slots }: Architecture, firstGain = 1): Parameter[] {
  const parameter = (name: string, shape: number[], bound: number) => ({
    name,
    shape,
    size: tf.util.sizeFromShape(shape),
    bound,
  });
  const dense = (name: string, inputs: number, outputs: number, gain = 1) => [
    parameter(`${name}.weight`, [inputs, outputs], gain / Math.sqrt(inputs)),
    parameter(`${name}.bias`, [outputs], 0),
  ];
  // Shifts, scales, gates and the head start at zero, so that every block starts as the identity.
  const modulation = (name: string, parts: string[]) =>
    parts.flatMap((part) => dense(`${name}.${part}`, width, width, 0));
  const block = (name: string) => [
    ...modulation(`${name}.attention`, ['shift', 'scale', 'gate']),
    ...['query', 'key', 'value', 'out'].flatMap((part) => dense(`${name}.attention.${part}`, width, width)),
    ...modulation(`${name}.mlp`, ['shift', 'scale', 'gate']),
    ...dense(`${name}.mlp.up`, width, 4 * width),
    ...dense(`${name}.mlp.down`, 4 * width, width),
  ];
  return [
    ...dense('factors.in', factors, width, firstGain),
    ...dense('factors.out', width, width),
    ...dense('level.in', width, width),
    ...dense('level.out', width, width),
    parameter('token.weight', [1, width], Number(process.env.TW ?? 0.3)),
    // Without a bias of some size, the first layer norm would keep only the sign of a return.
    parameter('token.bias', [width], 1),
    ...(slots > 0 ? [parameter('slots', [slots, width], 0.02)] : []),
    ...Array.from({ length: depth }, (_, i) => block(`blocks.${i}`)).flat(),
    ...modulation('final', ['shift', 'scale']),
    ...dense('head', width, 1, 0),
  ];
}

export function weightCount(architecture: Architecture): number {
  return parametersOf(architecture).reduce((total, { size }) => total + size, 0);
}

export function initialWeights(architecture: Architecture, seed: number, firstGain: number): Float32Array {
  const parts = parametersOf(architecture, firstGain).map(({ name, size, bound }) => {
    const random = new Random(seed, 'weights', name);
    return Array.from({ length: size }, () => bound * (2 * random.uniform() - 1));
  });
  return Float32Array.from(parts.flat());
}

/** The sinusoidal embedding of noise level t. */
export function levelEmbedding(t: number, width: number): Float32Array {
  const half = width / 2;
  return Float32Array.from({ length: width }, (_, i) =>
    (i < half ? Math.cos : Math.sin)(t / 1e4 ** ((i % half) / half)),
  );
}

export interface NetworkInputs {
  /** Noisy returns: [batch, assets]. */
  noisy: tf.Tensor;
  /** `levelEmbedding` of each example, or one for all: [batch or 1, width]. */
  level: tf.Tensor;
  /** Standardised characteristics: [batch or 1, assets, factors]. */
  characteristics: tf.Tensor;
  /** 1 for an asset and 0 for padding: [batch, assets]. */
  present?: tf.Tensor;
}

/** The network's prediction of its target, [batch, assets], from a flat tensor of weights. */
export function predict(architecture: Architecture, weights: tf.Tensor, inputs: NetworkInputs): tf.Tensor {
  const parameters = parametersOf(architecture);
  const parts = tf.split(
    weights,
    parameters.map(({ size }) => size),
  );
  const named = Object.fromEntries(
    parameters.map(({ name, shape }, i) => [name, tf.reshape(parts[i], shape)]),
  );
  const dense = (name: string, x: tf.Tensor) => linear(x, named[`${name}.weight`], named[`${name}.bias`]);
  const embed = (name: string, x: tf.Tensor) => dense(`${name}.out`, silu(dense(`${name}.in`, x)));

  const level = tf.expandDims(embed('level', inputs.level), 1);
  const condition = silu(tf.add(embed('factors', inputs.characteristics), level));
  const modulated = (name: string, h: tf.Tensor) => {
    const onePlusScale = linear(
      condition,
      named[`${name}.scale.weight`],
      tf.add(named[`${name}.scale.bias`], 1),
    );
    return tf.add(tf.mul(layerNorm(h), onePlusScale), dense(`${name}.shift`, condition));
  };
  const residual = (name: string, h: tf.Tensor, branch: (name: string, x: tf.Tensor) => tf.Tensor) =>
    tf.add(h, tf.mul(dense(`${name}.gate`, condition), branch(name, modulated(name, h))));
  const attend = (name: string, x: tf.Tensor) => {
    const [q, k, v] = ['query', 'key', 'value'].map((part) => dense(`${name}.${part}`, x));
    return dense(`${name}.out`, attention(q, k, v, architecture.heads, inputs.present));
  };
  const mlp = (name: string, x: tf.Tensor) => dense(`${name}.down`, gelu(dense(`${name}.up`, x)));

  let h = dense('token', tf.expandDims(inputs.noisy, -1)); // [batch, assets, width]
  if (architecture.slots > 0) h = tf.add(h, firstRows(named.slots, inputs.noisy.shape[1] as number));
  for (let i = 0; i < architecture.depth; i++) {
    h = residual(`blocks.${i}.attention`, h, attend);
    h = residual(`blocks.${i}.mlp`, h, mlp);
  }
  return tf.reshape(dense('head', modulated('final', h)), inputs.noisy.shape);
}

function firstRows(matrix: tf.Tensor, count: number): tf.Tensor {
  return count === matrix.shape[0] ? matrix : tf.slice(matrix, 0, count);
}

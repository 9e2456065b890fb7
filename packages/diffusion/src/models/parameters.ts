// A network's weights are one flat array. These functions name its parts.
import { Random } from '@factorlab/core';
import { linear, silu, tf } from '@factorlab/tensor';

export interface Parameter {
  name: string;
  shape: number[];
  size: number;
  /** Initial values are uniform within this distance of 0. */
  bound: number;
}

export function parameter(name: string, shape: number[], bound = 0): Parameter {
  return { name, shape, size: tf.util.sizeFromShape(shape), bound };
}

export function linearParameters(name: string, inputs: number, outputs: number, gain = 1): Parameter[] {
  return [
    parameter(`${name}.weight`, [inputs, outputs], gain / Math.sqrt(inputs)),
    parameter(`${name}.bias`, [outputs]),
  ];
}

export function countWeights(parameters: Parameter[]): number {
  return parameters.reduce((total, { size }) => total + size, 0);
}

/** Each parameter's part of the flat array. Copies nothing. */
export function splitWeights(parameters: Parameter[], weights: Float32Array): Record<string, Float32Array> {
  let end = 0;
  return Object.fromEntries(parameters.map(({ name, size }) => [name, weights.subarray(end, (end += size))]));
}

/** A flat array of the `given` parameters, and of random values for the others. */
export function joinWeights(
  parameters: Parameter[],
  given: Record<string, ArrayLike<number>>,
  seed = 0,
): Float32Array {
  const weights = new Float32Array(countWeights(parameters));
  const parts = splitWeights(parameters, weights);
  for (const { name, bound } of parameters) {
    const random = new Random(seed, 'weights', name);
    parts[name].set(given[name] ?? parts[name].map(() => bound * (2 * random.uniform() - 1)));
  }
  return weights;
}

/** The parameters as tensors, and the layers that look theirs up by name. `weights` may end in padding. */
export function layersOf(parameters: Parameter[], weights: tf.Tensor) {
  const sizes = parameters.map(({ size }) => size);
  const padding = weights.size - countWeights(parameters);
  const parts = tf.split(weights, padding > 0 ? [...sizes, padding] : sizes);
  const named = Object.fromEntries(
    parameters.map(({ name, shape }, i) => [name, tf.reshape(parts[i], shape)]),
  );
  const dense = (name: string, x: tf.Tensor) => linear(x, named[`${name}.weight`], named[`${name}.bias`]);
  const embed = (name: string, x: tf.Tensor) => dense(`${name}.out`, silu(dense(`${name}.in`, x)));
  return { named, dense, embed };
}

// A denoiser's weights are one flat array. These functions lay its named parameters out in it.
import { InputError, parseOptions, quoteNames, Random } from '@factorlab/core';
import { linear, tf } from '@factorlab/tensor';
import { parameterSchema, type Parameter } from '../settings.js';

/** Parameters with their defaults filled in, in the order of the flat array. */
export type Layout = (Required<Parameter> & { name: string; size: number })[];

/** The weight and bias of a linear layer. A gain of 1 gives the weight PyTorch's default initialisation. */
export function linearParameters(name: string, inputs: number, outputs: number, gain = 1) {
  return {
    [`${name}.weight`]: { shape: [inputs, outputs], bound: gain / Math.sqrt(inputs) },
    [`${name}.bias`]: { shape: [outputs] },
  };
}

/** Applies the layers that `linearParameters` declared, by name. */
export const linearLayers = (parameters: Record<string, tf.Tensor>) => (name: string, x: tf.Tensor) =>
  linear(x, parameters[`${name}.weight`], parameters[`${name}.bias`]);

/** The group `characteristics` goes first, so that the optimiser finds its rows aligned. The rest keep their order. */
export function layoutOf(declared: [string, Parameter][], characteristics: number): Layout {
  const layout = declared.map(([name, given]) => {
    if (/^(optimiser\.|__)/.test(name)) throw new InputError(`Model files reserve the name "${name}".`);
    const { shape, bound, ...rest } = blaming(`Parameter "${name}"`, () =>
      parseOptions(parameterSchema, given),
    );
    const defaultBound = shape.length > 1 ? 1 / Math.sqrt(shape[0]) : 0;
    return { ...rest, name, shape, size: tf.util.sizeFromShape(shape), bound: bound ?? defaultBound };
  });
  if (layout.length === 0) throw new InputError('It declares no parameters.');
  const sparse = layout.filter(({ group }) => group === 'characteristics');
  if (sparse.length > 1 || sparse.some(({ shape }) => shape[0] !== characteristics)) {
    throw new InputError(
      `The group "characteristics" takes one parameter with ${characteristics} rows, but has ` +
        `${quoteNames(sparse.map(({ name, shape }) => `${name} [${shape.join(', ')}]`))}.`,
    );
  }
  return [...new Set([...sparse, ...layout])];
}

/** Turns whatever a user's code throws into an `InputError` that says whose it is. */
export function blaming<Result>(subject: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    const message = cause instanceof Error ? cause.message : String(cause);
    throw new InputError(message.startsWith(subject) ? message : `${subject}: ${message}`, { cause });
  }
}

export const countWeights = (layout: Layout) => layout.reduce((total, { size }) => total + size, 0);

/** Each parameter's part of the flat array. Copies nothing. */
export function splitWeights(layout: Layout, weights: Float32Array): Record<string, Float32Array> {
  let end = 0;
  return Object.fromEntries(layout.map(({ name, size }) => [name, weights.subarray(end, (end += size))]));
}

/** A flat array of the `given` parameters, and of initial values for the others. */
export function joinWeights(
  layout: Layout,
  given: Record<string, ArrayLike<number>>,
  seed = 0,
): Float32Array {
  const weights = new Float32Array(countWeights(layout));
  const parts = splitWeights(layout, weights);
  for (const { name, mean, bound } of layout) {
    const random = new Random(seed, 'weights', name);
    parts[name].set(given[name] ?? parts[name].map(() => mean + bound * (2 * random.uniform() - 1)));
  }
  return weights;
}

/** The parameters as tensors. `weights` may end in padding. */
export function splitTensor(layout: Layout, weights: tf.Tensor): Record<string, tf.Tensor> {
  const sizes = layout.map(({ size }) => size);
  const padding = weights.size - countWeights(layout);
  const parts = tf.split(weights, padding > 0 ? [...sizes, padding] : sizes);
  return Object.fromEntries(layout.map(({ name, shape }, i) => [name, tf.reshape(parts[i], shape)]));
}

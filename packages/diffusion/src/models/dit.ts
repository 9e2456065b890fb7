// The diffusion transformer (DiT): one token per asset, each modulated by its own characteristics (adaLN-Zero).
import { attention, gelu, layerNorm, linear, silu, tf } from '@factorlab/tensor';
import type { Parameter } from '../settings.js';
import type { Architecture, Denoiser, DenoiserInputs } from './denoiser.js';
import { linearLayers, linearParameters } from './parameters.js';

/** The names, and their order, are those of model files. `level` is the timestep, and `slots` the position embedding. */
function parameters({ factors, width, depth, slots }: Architecture): Record<string, Parameter> {
  const layers = (name: string, parts: string[], gain = 1) =>
    parts.map((part) => linearParameters(`${name}.${part}`, width, width, gain));
  // Shifts, scales, gates and the head start at zero, so that every block starts as the identity.
  const block = (name: string) => [
    ...layers(`${name}.attention`, ['shift', 'scale', 'gate'], 0),
    ...layers(`${name}.attention`, ['query', 'key', 'value', 'out']),
    ...layers(`${name}.mlp`, ['shift', 'scale', 'gate'], 0),
    linearParameters(`${name}.mlp.up`, width, 4 * width),
    linearParameters(`${name}.mlp.down`, 4 * width, width),
  ];
  const declared: Record<string, Parameter>[] = [
    { 'factors.in.weight': { shape: [factors, width], group: 'characteristics' } },
    { 'factors.in.bias': { shape: [width] } },
    ...layers('factors', ['out']),
    ...layers('level', ['in', 'out']),
    // Without a bias of some size, the first layer norm would keep only the sign of a return.
    { 'token.weight': { shape: [1, width], bound: 0.3 }, 'token.bias': { shape: [width], bound: 1 } },
    slots > 0 ? { slots: { shape: [slots, width], bound: 0.02 } } : {},
    ...Array.from({ length: depth }, (_, i) => block(`blocks.${i}`)).flat(),
    ...layers('final', ['shift', 'scale'], 0),
    linearParameters('head', width, 1, 0),
  ];
  return Object.fromEntries(declared.flatMap((part) => Object.entries(part)));
}

/** A date may have more or fewer assets than training had. Positions that were never seen get no embedding. */
function positionEmbedding(table: tf.Tensor, assets: number): tf.Tensor {
  const [slots, width] = table.shape;
  if (assets === slots) return table;
  return assets < slots ? tf.slice(table, 0, assets) : tf.concat([table, tf.zeros([assets - slots, width])]);
}

function forward(
  weights: Record<string, tf.Tensor>,
  { noisy, timestepEmbedding, characteristics, mask, masked }: DenoiserInputs,
  { depth, heads, slots }: Architecture,
): tf.Tensor {
  const dense = linearLayers(weights);
  const embed = (name: string, x: tf.Tensor) => dense(`${name}.out`, silu(dense(`${name}.in`, x)));
  const ofTimestep = tf.expandDims(embed('level', timestepEmbedding), 1);
  const condition = silu(tf.add(embed('factors', characteristics), ofTimestep)); // [batch or 1, assets, width]

  const adaLN = (name: string, h: tf.Tensor) => {
    const [weight, bias] = [weights[`${name}.scale.weight`], weights[`${name}.scale.bias`]];
    const onePlusScale = linear(condition, weight, tf.add(bias, 1));
    return tf.add(tf.mul(layerNorm(h), onePlusScale), dense(`${name}.shift`, condition));
  };
  const residual = (name: string, h: tf.Tensor, branch: (name: string, x: tf.Tensor) => tf.Tensor) =>
    tf.add(h, tf.mul(dense(`${name}.gate`, condition), branch(name, adaLN(name, h))));
  const attend = (name: string, x: tf.Tensor) => {
    const [q, k, v] = ['query', 'key', 'value'].map((part) => dense(`${name}.${part}`, x));
    return dense(`${name}.out`, attention(q, k, v, heads, masked ? mask : undefined));
  };
  const mlp = (name: string, x: tf.Tensor) => dense(`${name}.down`, gelu(dense(`${name}.up`, x)));

  let h = dense('token', tf.expandDims(noisy, -1)); // [batch, assets, width]
  if (slots > 0) h = tf.add(h, positionEmbedding(weights.slots, h.shape[1] as number));
  for (let i = 0; i < depth; i++) {
    h = residual(`blocks.${i}.attention`, h, attend);
    h = residual(`blocks.${i}.mlp`, h, mlp);
  }
  return tf.reshape(dense('head', adaLN('final', h)), noisy.shape);
}

export const transformer: Denoiser = { name: 'transformer', broadcasts: true, parameters, forward };

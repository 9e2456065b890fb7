// The diffusion transformer: one token per asset, each modulated by its own characteristics (adaLN-Zero).
import { attention, gelu, layerNorm, linear, silu, tf } from '@factorlab/tensor';
import type { Network, NetworkInputs } from './network.js';
import { linearParameters as dense, layersOf, parameter, type Parameter } from './parameters.js';

export interface TransformerArchitecture {
  denoiser: 'transformer';
  factors: number;
  width: number;
  depth: number;
  heads: number;
  /** Learned embeddings, one for each token position. With none, the order of the assets does not matter. */
  slots: number;
}

/** The first parameter has a row for each factor, which is what group sparsity acts on. */
function parametersOf({ factors, width, depth, slots }: TransformerArchitecture): Parameter[] {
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
    ...dense('factors.in', factors, width),
    ...dense('factors.out', width, width),
    ...dense('level.in', width, width),
    ...dense('level.out', width, width),
    parameter('token.weight', [1, width], 0.3),
    // Without a bias of some size, the first layer norm would keep only the sign of a return.
    parameter('token.bias', [width], 1),
    ...(slots > 0 ? [parameter('slots', [slots, width], 0.02)] : []),
    ...Array.from({ length: depth }, (_, i) => block(`blocks.${i}`)).flat(),
    ...modulation('final', ['shift', 'scale']),
    ...dense('head', width, 1, 0),
  ];
}

/** A date may have more or fewer assets than training had. Positions that were never seen get no embedding. */
function withRows(embeddings: tf.Tensor, rows: number): tf.Tensor {
  const [slots, width] = embeddings.shape;
  if (rows === slots) return embeddings;
  return rows < slots
    ? tf.slice(embeddings, 0, rows)
    : tf.concat([embeddings, tf.zeros([rows - slots, width])]);
}

export function transformerNetwork(architecture: TransformerArchitecture): Network {
  const { width, depth, heads, slots } = architecture;
  const parameters = parametersOf(architecture);

  function predict(weights: tf.Tensor, { noisy, level, characteristics, present }: NetworkInputs): tf.Tensor {
    const { named, dense, embed } = layersOf(parameters, weights);
    const ofLevel = tf.expandDims(embed('level', tf.slice(level, [0, 0], [-1, width])), 1);
    const condition = silu(tf.add(embed('factors', characteristics()), ofLevel)); // [batch or 1, assets, width]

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
      return dense(`${name}.out`, attention(q, k, v, heads, present));
    };
    const mlp = (name: string, x: tf.Tensor) => dense(`${name}.down`, gelu(dense(`${name}.up`, x)));

    let h = dense('token', tf.expandDims(noisy, -1)); // [batch, assets, width]
    if (slots > 0) h = tf.add(h, withRows(named.slots, h.shape[1] as number));
    for (let i = 0; i < depth; i++) {
      h = residual(`blocks.${i}.attention`, h, attend);
      h = residual(`blocks.${i}.mlp`, h, mlp);
    }
    return tf.reshape(dense('head', modulated('final', h)), noisy.shape);
  }
  return { parameters, predict };
}

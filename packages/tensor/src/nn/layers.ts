// Network layers in TensorFlow.js operations, with gradients that save work. They run on any backend.
import { tf } from '../tf.js';

/** Layer norm's, as in DiT (Peebles and Xie, 2023). */
const EPSILON = 1e-6;

/** Runs the backend's fused kernel of that name where there is one, and `unfused` otherwise. */
function fused(
  name: string,
  x: tf.Tensor,
  attributes: tf.NamedAttrMap,
  unfused: () => tf.Tensor[],
): tf.Tensor[] {
  return tf.getKernel(name, tf.getBackend()) ? tf.engine().runKernel(name, { x }, attributes) : unfused();
}

/** `forward` returns a layer's value, then whatever else `backward` needs to find the gradient of each input. */
function layer(
  forward: (...inputs: tf.Tensor[]) => tf.Tensor[],
  backward: (dy: tf.Tensor, inputs: tf.Tensor[], results: tf.Tensor[]) => tf.Tensor[],
): (...inputs: tf.Tensor[]) => tf.Tensor {
  return tf.customGrad((...args) => {
    const inputs = args.slice(0, -1) as tf.Tensor[];
    const results = forward(...inputs);
    (args.at(-1) as tf.GradSaveFunc)([...inputs, ...results]);
    return {
      value: results[0],
      gradFunc: (dy, saved) => backward(dy, saved.slice(0, inputs.length), saved.slice(inputs.length)),
    };
  });
}

function rowMean(x: tf.Tensor): tf.Tensor {
  const width = x.shape[x.rank - 1];
  const means = tf.matMul(tf.fill([1, width], 1 / width), tf.reshape(x, [-1, width]), false, true);
  return tf.reshape(means, x.shape.with(-1, 1));
}

/** x W + b, over the last axis of x. */
export function linear(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  const rows = tf.add(tf.matMul(tf.reshape(x, [-1, weight.shape[0]]), weight), bias);
  return tf.reshape(rows, x.shape.with(-1, bias.size));
}

/** Gives the last axis mean 0 and variance 1. It has no scale or shift of its own. */
export const layerNorm: (x: tf.Tensor) => tf.Tensor = layer(
  (x) =>
    fused('LayerNorm', x, { epsilon: EPSILON }, () => {
      const centred = tf.sub(x, rowMean(x));
      const inverseStd = tf.rsqrt(tf.add(rowMean(tf.square(centred)), EPSILON));
      return [tf.mul(centred, inverseStd), inverseStd];
    }),
  (dy, _, [y, inverseStd]) => [
    tf.mul(tf.sub(tf.sub(dy, rowMean(dy)), tf.mul(y, rowMean(tf.mul(dy, y)))), inverseStd),
  ],
);

/** The derivative of x sigmoid(u) is s + y (1 - s) du/dx, where s = sigmoid(u) and y is the value. */
const gateDerivative = (s: tf.Tensor, yTimesDu: tf.Tensor) => tf.add(s, tf.mul(yTimesDu, tf.sub(1, s)));

export const silu: (x: tf.Tensor) => tf.Tensor = layer(
  (x) => {
    const s = tf.sigmoid(x);
    return [tf.mul(x, s), s];
  },
  (dy, _, [y, s]) => [tf.mul(dy, gateDerivative(s, y))],
);

// The tanh form of GELU is x sigmoid(A x + B x^3).
const A = 2 * Math.sqrt(2 / Math.PI);
const B = 0.044715 * A;
const geluGate = (x: tf.Tensor) => tf.sigmoid(tf.mul(x, tf.add(tf.mul(tf.square(x), B), A)));

export const gelu: (x: tf.Tensor) => tf.Tensor = layer(
  (x) => fused('Gelu', x, {}, () => [tf.mul(x, geluGate(x))]),
  (dy, [x], [y]) => [
    tf.mul(dy, gateDerivative(geluGate(x), tf.mul(y, tf.add(tf.mul(tf.square(x), 3 * B), A)))),
  ],
);

const flip = (x: tf.Tensor) => tf.transpose(x, [0, 2, 1]);

/** a'b plus the outer product of two rows. As one more term of the product, that saves a pass over the result. */
const productPlus = (a: tf.Tensor, b: tf.Tensor, rowOfA: tf.Tensor, rowOfB: tf.Tensor) =>
  tf.matMul(tf.concat([a, rowOfA], 1), tf.concat([b, rowOfB], 1), true);

/**
 * Multi-head self-attention over queries, keys and values of shape [batch, tokens, width].
 * `mask`, of shape [batch, tokens], is 0 for padding, which no token then attends to, and 1 otherwise.
 */
export function attention(
  q: tf.Tensor,
  k: tf.Tensor,
  v: tf.Tensor,
  heads: number,
  mask?: tf.Tensor,
): tf.Tensor {
  const [batch, tokens, width] = q.shape;
  // Heads are [batch x heads, width / heads, tokens], since swapping the last two axes is the one fast transpose.
  const byHead = (x: tf.Tensor) => tf.reshape(flip(x), [batch * heads, -1, tokens]);
  const row = [batch * heads, 1, tokens];
  const maskBias = mask && tf.mul(tf.reshape(tf.sub(mask, 1), [batch, 1, tokens]), tf.fill([heads, 1], 1e9));
  const attend = layer(
    (q, k, v) => {
      const scores = maskBias
        ? productPlus(q, k, tf.ones(row), tf.reshape(maskBias, row))
        : tf.matMul(q, k, true);
      const attentionProbs = tf.softmax(scores);
      return [flip(tf.matMul(attentionProbs, v, false, true)), attentionProbs];
    },
    (dy, [q, k, v], [y, attentionProbs]) => {
      const lessAverage = tf.matMul(tf.fill([batch * heads, 1, width / heads], -1), tf.mul(dy, y));
      const dScores = tf.mul(attentionProbs, productPlus(dy, v, lessAverage, tf.ones(row)));
      return [flip(tf.matMul(dScores, k, false, true)), tf.matMul(q, dScores), tf.matMul(dy, attentionProbs)];
    },
  );
  const mixed = attend(byHead(tf.mul(q, Math.sqrt(heads / width))), byHead(k), byHead(v));
  return flip(tf.reshape(mixed, [batch, width, tokens]));
}

// Network layers in TensorFlow.js operations, with gradients that save work. They run on any backend.
import * as tf from '@tensorflow/tfjs-core';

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

const rowMean = (x: tf.Tensor) => tf.mul(tf.sum(x, -1, true), 1 / x.shape[x.rank - 1]);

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
      const inverseSpread = tf.rsqrt(tf.add(rowMean(tf.square(centred)), EPSILON));
      return [tf.mul(centred, inverseSpread), inverseSpread];
    }),
  (dy, _, [y, inverseSpread]) => [
    tf.mul(tf.sub(tf.sub(dy, rowMean(dy)), tf.mul(y, rowMean(tf.mul(dy, y)))), inverseSpread),
  ],
);

/** The slope of x sigmoid(u) is s + y (1 - s) du/dx, where s = sigmoid(u) and y is the value. */
const gateSlope = (s: tf.Tensor, yTimesDu: tf.Tensor) => tf.add(s, tf.mul(yTimesDu, tf.sub(1, s)));

export const silu: (x: tf.Tensor) => tf.Tensor = layer(
  (x) => {
    const s = tf.sigmoid(x);
    return [tf.mul(x, s), s];
  },
  (dy, _, [y, s]) => [tf.mul(dy, gateSlope(s, y))],
);

// The tanh form of GELU is x sigmoid(A x + B x^3).
const A = 2 * Math.sqrt(2 / Math.PI);
const B = 0.044715 * A;
const geluGate = (x: tf.Tensor) => tf.sigmoid(tf.mul(x, tf.add(tf.mul(tf.square(x), B), A)));

export const gelu: (x: tf.Tensor) => tf.Tensor = layer(
  (x) => fused('Gelu', x, {}, () => [tf.mul(x, geluGate(x))]),
  (dy, [x], [y]) => [tf.mul(dy, gateSlope(geluGate(x), tf.mul(y, tf.add(tf.mul(tf.square(x), 3 * B), A))))],
);

/**
 * Multi-head self-attention over queries, keys and values of shape [batch, tokens, width].
 * `present`, of shape [batch, tokens], is 0 for padding, which no token then attends to, and 1 otherwise.
 */
export function attention(
  q: tf.Tensor,
  k: tf.Tensor,
  v: tf.Tensor,
  heads: number,
  present?: tf.Tensor,
): tf.Tensor {
  const [batch, tokens, width] = q.shape;
  const byHead = (x: tf.Tensor) => tf.transpose(tf.reshape(x, [batch, tokens, heads, -1]), [0, 2, 1, 3]);
  const penalty = present && tf.reshape(tf.mul(tf.sub(present, 1), 1e9), [batch, 1, 1, tokens]);
  const attend = layer(
    (q, k, v) => {
      const scores = tf.matMul(q, k, false, true);
      const shares = tf.softmax(penalty ? tf.add(scores, penalty) : scores);
      return [tf.matMul(shares, v), shares];
    },
    (dy, [q, k, v], [y, shares]) => {
      const dScores = tf.mul(shares, tf.sub(tf.matMul(dy, v, false, true), tf.sum(tf.mul(dy, y), -1, true)));
      return [tf.matMul(dScores, k), tf.matMul(dScores, q, true), tf.matMul(shares, dy, true)];
    },
  );
  const mixed = attend(byHead(tf.mul(q, Math.sqrt(heads / width))), byHead(k), byHead(v));
  return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), q.shape);
}

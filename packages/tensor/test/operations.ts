// Every operation that can be recorded: the shapes of its inputs, and a function of them.
import { attention, gelu, layerNorm, linear, silu, tf } from '../src/index.js';

const tokens = [2, 5, 8];
const padding = () => tf.tensor([1, 1, 1, 0, 0, 1, 1, 1, 1, 1], [2, 5]);
const positive = (x) => tf.add(tf.square(x), 0.5);
const unary = (f) => [{ x: [2, 3, 5] }, ({ x }) => f(x)];
const binary = (f) => [{ a: [2, 1, 5], b: [3, 5] }, ({ a, b }) => f(a, b)];
const named = (names, make) => Object.fromEntries(names.split(' ').map((name) => [name, make(tf[name])]));
const reductions = ['sum', 'mean', 'max', 'min', 'logSumExp'].flatMap((name) =>
  [[0], [1, true], [-1], [[0, 1]], [[0, 2], true], [[1, 2]], []].map((how) => [
    `${name} ${JSON.stringify(how)}`,
    unary((x) => tf[name](x, ...how)),
  ]),
);

export const operations = {
  ...named('abs cos elu erf exp expm1 leakyRelu logSigmoid logSoftmax neg relu sigmoid', unary),
  ...named('sin softmax softplus square tanh transpose norm', unary),
  ...named('log log1p reciprocal rsqrt sqrt', (f) => unary((x) => f(positive(x)))),
  ...named('round sign step onesLike zerosLike', (f) => unary((x) => tf.mul(x, f(x)))),
  ...named('add sub mul maximum minimum squaredDifference', binary),
  ...named('equal notEqual greater greaterEqual less lessEqual', (f) =>
    binary((a, b) => tf.where(f(tf.sign(a), tf.sign(b)), a, b)),
  ),
  ...named('logicalAnd logicalOr', (f) => binary((a, b) => tf.mul(a, f(tf.greater(a, 0), tf.less(b, 0))))),
  ...Object.fromEntries(reductions),
  div: binary((a, b) => tf.div(a, positive(b))),
  pow: binary((a, b) => tf.pow(positive(a), b)),
  'pow of a negative base': unary((x) => tf.pow(x, 3)),
  'where with constants': unary((x) => tf.where([true, false, true, true, false], x, -2)),
  logicalNot: unary((x) => tf.mul(x, tf.logicalNot(tf.greater(x, 0)))),
  'a count': unary((x) => tf.mul(x, tf.sum(tf.greater(x, 0), -1, true))),
  'a frequency': unary((x) => tf.mul(x, tf.mean(tf.greater(x, 0)))),
  'a cast to bool': unary((x) => tf.mul(x, tf.cast(tf.relu(x), 'bool'))),
  'max of one entry': [{ x: [3, 1] }, ({ x }) => tf.max(x, 1)],
  'max of a scalar': [{ x: [] }, ({ x }) => tf.max(x)],
  clipByValue: unary((x) => tf.clipByValue(x, -0.5, 0.7)),
  moments: unary((x) => tf.moments(x, 1).variance),
  addN: unary((x) => tf.addN([x, tf.square(x), x])),
  stack: unary((x) => tf.stack([x, tf.square(x)], 1)),
  'stack last': unary((x) => tf.stack([x, tf.square(x)], -1)),
  'stack one': unary((x) => tf.stack([x])),
  unstack: unary((x) => tf.unstack(x, 1)[2]),
  'unstack last': unary((x) => tf.mul(...tf.unstack(x, -1).slice(3))),
  'split and concat': unary((x) => tf.concat(tf.split(x, [3, 2], -1).toReversed(), -1)),
  slice: unary((x) => tf.slice(x, [1, 0, 2], [1, -1, 2])),
  pad: unary((x) =>
    tf.pad(
      x,
      [
        [0, 0],
        [2, 1],
        [0, 3],
      ],
      7,
    ),
  ),
  tile: unary((x) => tf.tile(x, [2, 1, 3])),
  broadcastTo: [{ x: [3, 1] }, ({ x }) => tf.broadcastTo(x, [2, 3, 4])],
  gather: unary((x) => tf.gather(x, [1, 1, 0])),
  'gather last': unary((x) => tf.gather(x, [4, 0, 4], -1)),
  'gather by a matrix': unary((x) =>
    tf.gather(
      x,
      [
        [2, 0],
        [2, 2],
      ],
      1,
    ),
  ),
  'transpose by a permutation': unary((x) => tf.transpose(x, [1, 2, 0])),
  'a stack times a matrix': [{ x: tokens, w: [8, 3] }, ({ x, w }) => tf.matMul(x, w)],
  'a matrix times a stack': [{ x: tokens, w: [3, 8] }, ({ x, w }) => tf.matMul(w, x, false, true)],
  'a product with a row added': [
    { x: [4, 3], w: [3, 4], b: [4, 1] },
    ({ x, w, b }) => tf.add(tf.matMul(x, w), b),
  ],
  linear: [{ x: tokens, w: [8, 3], b: [3] }, ({ x, w, b }) => linear(x, w, b)],
  layerNorm: unary(layerNorm),
  gelu: unary(gelu),
  silu: unary(silu),
  attention: [{ q: tokens, k: tokens, v: tokens }, ({ q, k, v }) => attention(q, k, v, 2)],
  'masked attention': [
    { q: tokens, k: tokens, v: tokens },
    ({ q, k, v }) => attention(q, k, v, 2, padding()),
  ],
};

/** An operation's value, and the gradient in each input of `loss`, a fixed weighted sum of that value. */
export function differentiated([shapes, f]) {
  const names = Object.keys(shapes);
  const loss = (inputs) => {
    const y = f(inputs);
    const weights = Array.from({ length: y.size }, (_, i) => Math.cos(1 + i * i));
    return tf.sum(tf.mul(y, tf.tensor(weights, y.shape)));
  };
  const byName = (list) => Object.fromEntries(names.map((name, i) => [name, list[i]]));
  const gradients = tf.grads((...list) => loss(byName(list)));
  const compute = (inputs) => ({ value: f(inputs), ...byName(gradients(names.map((name) => inputs[name]))) });
  return { loss, compute };
}

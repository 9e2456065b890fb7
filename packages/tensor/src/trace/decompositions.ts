// Kernels that are traced as simpler TensorFlow.js operations, so that a device needs few ONNX operators.
import { tf } from '../tf.js';

type Decomposition = (inputs: Record<string, tf.Tensor>, attributes: never) => tf.Tensor | tf.Tensor[];

const float = (x: tf.Tensor) => tf.cast(x, 'float32');

/** A maximum by repeated halving, since not every CUDA provider has `ReduceMax` at our opset. */
function reduceMax(x: tf.Tensor, axis: number | number[], keepDims: boolean): tf.Tensor {
  const axes = tf.util.parseAxisParam(axis, x.shape);
  for (const at of axes) {
    while (x.shape[at] > 1) {
      // The halves of an odd length share their middle entry.
      const half = x.shape.with(at, Math.ceil(x.shape[at] / 2));
      const offsets = x.shape.map((length, i) => length - half[i]);
      x = tf.maximum(tf.slice(x, 0, half), tf.slice(x, offsets, half));
    }
  }
  return keepDims ? x : tf.squeeze(x, axes);
}

export const decompositions: Record<string, Decomposition> = {
  AddN: (inputs) => Object.values(inputs).reduce((total, x) => tf.add(total, x)),
  SquaredDifference: ({ a, b }) => tf.square(tf.sub(a, b)),
  Rsqrt: ({ x }) => tf.reciprocal(tf.sqrt(x)),
  Square: ({ x }) => tf.mul(x, x),
  // These two keep their relative precision near 0, where 1 + x and exp(x) round it away.
  Expm1: ({ x }) => tf.mul(tf.tanh(tf.div(x, 2)), tf.add(tf.exp(x), 1)),
  Log1p({ x }) {
    const rounded = tf.add(x, 1);
    return tf.where(tf.equal(rounded, 1), x, tf.mul(tf.log(rounded), tf.div(x, tf.sub(rounded, 1))));
  },

  ClipByValue: ({ x }, { clipValueMin, clipValueMax }: tf.ClipByValueAttrs) =>
    tf.minimum(tf.maximum(x, clipValueMin), clipValueMax),
  Elu: ({ x }) => tf.where(tf.greater(x, 0), x, tf.expm1(x)),
  EluGrad: ({ dy, y }) => tf.mul(dy, tf.add(tf.minimum(y, 0), 1)),
  LeakyRelu: ({ x }, { alpha }: tf.LeakyReluAttrs) => tf.mul(x, tf.step(x, alpha)),
  Sign: ({ x }) => tf.sub(tf.step(x), tf.step(tf.neg(x))),
  Softplus: ({ x }) => tf.add(tf.relu(x), tf.log1p(tf.exp(tf.neg(tf.abs(x))))),
  Step: ({ x }, { alpha }: tf.StepAttrs) => tf.where(tf.greater(x, 0), 1, alpha),

  LogicalAnd: ({ a, b }) => tf.greater(tf.minimum(float(a), float(b)), 0),
  LogicalOr: ({ a, b }) => tf.greater(tf.maximum(float(a), float(b)), 0),
  LogicalNot: ({ x }) => tf.equal(x, 0),
  NotEqual: ({ a, b }) => tf.logicalNot(tf.equal(a, b)),

  Max: ({ x }, { reductionIndices, keepDims }: tf.MaxAttrs) => reduceMax(x, reductionIndices, keepDims),
  Min: ({ x }, { axis, keepDims }: tf.MinAttrs) => tf.neg(reduceMax(tf.neg(x), axis, keepDims)),
  Mean({ x }, { axis, keepDims }: tf.MeanAttrs) {
    const total = tf.sum(float(x), axis, keepDims);
    return tf.div(total, x.size / total.size);
  },

  ExpandDims: ({ input }, { dim }: tf.ExpandDimsAttrs) =>
    tf.reshape(input, input.shape.toSpliced(dim < 0 ? input.rank + 1 + dim : dim, 0, 1)),
  Pack(inputs, { axis }: tf.PackAttrs) {
    const parts = Object.values(inputs).map((x) => tf.expandDims(x, axis));
    return tf.concat(parts, axis);
  },
  Unpack: ({ value }, { axis }: tf.UnpackAttrs) =>
    tf.split(value, value.shape.at(axis) as number, axis).map((part) => tf.squeeze(part, [axis])),
  PadV2: ({ x }, { paddings, constantValue }: tf.PadV2Attrs) =>
    paddings.reduce((inner, lengths, axis) => {
      const [before, after] = lengths.map((length) => tf.fill(inner.shape.with(axis, length), constantValue));
      return tf.concat(
        [before, inner, after].filter(({ size }) => size > 0),
        axis,
      );
    }, x),
  // The gradient of `gather`, as a product with a one-hot matrix. A scatter would add in no fixed order on a GPU.
  UnsortedSegmentSum({ x, segmentIds }, { numSegments }: tf.UnsortedSegmentSumAttrs) {
    const segments = Array.from({ length: numSegments }, (_, i) => [i]);
    const oneHot = float(tf.equal(segments, segmentIds));
    const sums = tf.matMul(oneHot, tf.reshape(x, [segmentIds.size, -1]));
    return tf.reshape(sums, x.shape.with(0, numSegments));
  },
};

// What each TensorFlow.js kernel, and each fused kernel of layers.ts, becomes in ONNX.
import { apply, applyMany, filled, integers, sizeOf, type Value } from './graph.js';
import { add, elementwise, matMul, reshape, sum, transpose } from './lowering.js';
import { tf } from '../tf.js';

type Inputs = Record<string, Value>;
export type Kernel = (inputs: Inputs, attributes: never) => Value | Value[];

const unary =
  (op: string): Kernel =>
  ({ x }) =>
    apply(op, [x], x.shape);

const binary =
  (op: string): Kernel =>
  ({ a, b }) =>
    elementwise(op, a, b);

const resized = (shape: number[], axis: number, length: number) => shape.with(axis, length);

export const kernels: Record<string, Kernel> = {
  Add: ({ a, b }) => add(a, b),
  Sub: binary('Sub'),
  Multiply: binary('Mul'),
  RealDiv: binary('Div'),
  Maximum: binary('Max'),
  Minimum: binary('Min'),

  Abs: unary('Abs'),
  Cos: unary('Cos'),
  Exp: unary('Exp'),
  Log: unary('Log'),
  Neg: unary('Neg'),
  Relu: unary('Relu'),
  Round: unary('Round'),
  Sigmoid: unary('Sigmoid'),
  Sin: unary('Sin'),
  Softmax: ({ logits }) => apply('Softmax', [logits], logits.shape),
  Sqrt: unary('Sqrt'),
  Tanh: unary('Tanh'),
  Square: ({ x }) => elementwise('Mul', x, x),
  Rsqrt: ({ x }) => apply('Reciprocal', [apply('Sqrt', [x], x.shape)], x.shape),

  BatchMatMul: ({ a, b }, { transposeA, transposeB }: tf.BatchMatMulAttrs) =>
    matMul(a, b, transposeA, transposeB),
  Sum: ({ x }, { axis, keepDims }: tf.SumAttrs) => sum(x, axis, keepDims),

  Identity: ({ x }) => x,
  Cast: ({ x }, { dtype }: tf.CastAttrs) => {
    if (x.dtype === dtype) return x;
    throw new Error(`A cast from ${x.dtype} to ${dtype} cannot be recorded. Compute in float32.`);
  },
  Fill: (_, { shape, value }: tf.FillAttrs) => filled(shape, Number(value)),
  ZerosLike: ({ x }) => filled(x.shape, 0),
  OnesLike: ({ x }) => filled(x.shape, 1),

  Reshape: ({ x }, { shape }: tf.ReshapeAttrs) =>
    reshape(x, tf.util.inferFromImplicitShape(shape, sizeOf(x.shape))),
  ExpandDims: ({ input }, { dim }: tf.ExpandDimsAttrs) =>
    reshape(input, input.shape.toSpliced(dim < 0 ? input.shape.length + 1 + dim : dim, 0, 1)),
  Transpose: ({ x }, { perm }: tf.TransposeAttrs) => transpose(x, perm),
  Slice: ({ x }, { begin, size }: tf.SliceAttrs) => {
    const [starts, shape] = tf.slice_util.parseSliceParams(x as unknown as tf.TensorInfo, begin, size);
    const ends = starts.map((start, axis) => start + shape[axis]);
    return apply('Slice', [x, integers(starts), integers(ends)], shape);
  },
  SplitV: ({ x }, { numOrSizeSplits, axis }: tf.SplitVAttrs) => {
    const [at] = tf.util.parseAxisParam(axis, x.shape);
    const lengths = tf.backend_util.prepareSplitSize(x as unknown as tf.TensorInfo, numOrSizeSplits, at);
    const shapes = lengths.map((length) => resized(x.shape, at, length));
    return applyMany('Split', [x, integers(lengths)], shapes, { axis: at });
  },
  Concat: (inputs, { axis }: tf.ConcatAttrs) => {
    const parts = Object.values(inputs);
    const [at] = tf.util.parseAxisParam(axis, parts[0].shape);
    const length = parts.reduce((total, part) => total + part.shape[at], 0);
    return apply('Concat', parts, resized(parts[0].shape, at, length), { axis: at });
  },
  GatherV2: ({ x, indices }, { axis, batchDims }: tf.GatherV2Attrs) => {
    if (batchDims) throw new Error('A gather with batch dimensions cannot be recorded.');
    const [at] = tf.util.parseAxisParam(axis, x.shape);
    return apply('Gather', [x, indices], x.shape.toSpliced(at, 1, ...indices.shape), { axis: at });
  },

  LayerNorm: ({ x }, { epsilon }: { epsilon: number }) => {
    const perRow = resized(x.shape, -1, 1);
    const inputs = [x, filled(x.shape.slice(-1), 1)];
    const [normalised, , inverseStd] = applyMany('LayerNormalization', inputs, [x.shape, perRow, perRow], {
      epsilon: { float: epsilon },
    });
    return [normalised, inverseStd];
  },
  Gelu: ({ x }) => [apply('Gelu', [x], x.shape, { approximate: 'tanh' })],
};

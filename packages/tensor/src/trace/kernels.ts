// What each TensorFlow.js kernel, and each fused kernel of layers.ts, becomes in ONNX.
import { InputError } from '@factorlab/core';
import { apply, applyMany, filled, integers, sizeOf, type DataType, type Value } from './graph.js';
import { add, elementwise, matMul, reshape, sum, transpose } from './lowering.js';
import { ELEMENT_TYPES } from './onnx.js';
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

const convert = (x: Value, dtype: DataType) =>
  apply('Cast', [x], x.shape, { to: ELEMENT_TYPES[dtype] }, dtype);

const comparison =
  (op: string): Kernel =>
  ({ a, b }) =>
    convert(elementwise(op, a, b, 'predicate'), 'bool');

export const kernels: Record<string, Kernel> = {
  Add: ({ a, b }) => add(a, b),
  Sub: binary('Sub'),
  Multiply: binary('Mul'),
  RealDiv: binary('Div'),
  Maximum: binary('Max'),
  Minimum: binary('Min'),
  Pow: binary('Pow'),

  Equal: comparison('Equal'),
  Greater: comparison('Greater'),
  GreaterEqual: comparison('GreaterOrEqual'),
  Less: comparison('Less'),
  LessEqual: comparison('LessOrEqual'),
  Select: ({ condition, t, e }) =>
    apply('Where', [convert(condition, 'predicate'), t, e], t.shape, {}, t.dtype),

  Abs: unary('Abs'),
  Cos: unary('Cos'),
  Erf: unary('Erf'),
  Exp: unary('Exp'),
  Log: unary('Log'),
  Neg: unary('Neg'),
  Reciprocal: unary('Reciprocal'),
  Relu: unary('Relu'),
  Round: unary('Round'),
  Sigmoid: unary('Sigmoid'),
  Sin: unary('Sin'),
  Softmax: ({ logits }) => apply('Softmax', [logits], logits.shape),
  Sqrt: unary('Sqrt'),
  Tanh: unary('Tanh'),

  BatchMatMul: ({ a, b }, { transposeA, transposeB }: tf.BatchMatMulAttrs) =>
    matMul(a, b, transposeA, transposeB),
  Sum: ({ x }, { axis, keepDims }: tf.SumAttrs) => sum(x, axis, keepDims),

  Identity: ({ x }) => x,
  Cast: ({ x }, { dtype }: { dtype: DataType }) =>
    x.dtype === dtype ? x : convert(dtype === 'bool' ? convert(x, 'predicate') : x, dtype),
  Fill: (_, { shape, value }: tf.FillAttrs) => filled(shape, Number(value)),
  ZerosLike: ({ x }) => filled(x.shape, 0),
  OnesLike: ({ x }) => filled(x.shape, 1),

  Reshape: ({ x }, { shape }: tf.ReshapeAttrs) =>
    reshape(x, tf.util.inferFromImplicitShape(shape, sizeOf(x.shape))),
  Tile({ x }, { reps }: tf.TileAttrs) {
    const shape = x.shape.map((length, axis) => length * reps[axis]);
    return apply('Tile', [x, integers(reps)], shape);
  },
  Transpose: ({ x }, { perm }: tf.TransposeAttrs) => transpose(x, perm),
  Slice: ({ x }, { begin, size }: tf.SliceAttrs) => {
    const [starts, shape] = tf.slice_util.parseSliceParams(x as unknown as tf.TensorInfo, begin, size);
    const ends = starts.map((start, axis) => start + shape[axis]);
    return apply('Slice', [x, integers(starts), integers(ends)], shape);
  },
  SplitV: ({ x }, { numOrSizeSplits, axis }: tf.SplitVAttrs) => {
    const [at] = tf.util.parseAxisParam(axis, x.shape);
    const lengths = tf.backend_util.prepareSplitSize(x as unknown as tf.TensorInfo, numOrSizeSplits, at);
    const shapes = lengths.map((length) => x.shape.with(at, length));
    return applyMany('Split', [x, integers(lengths)], shapes, { axis: at });
  },
  Concat: (inputs, { axis }: tf.ConcatAttrs) => {
    const parts = Object.values(inputs);
    const [at] = tf.util.parseAxisParam(axis, parts[0].shape);
    const length = parts.reduce((total, part) => total + part.shape[at], 0);
    return apply('Concat', parts, parts[0].shape.with(at, length), { axis: at });
  },
  GatherV2: ({ x, indices }, { axis, batchDims }: tf.GatherV2Attrs) => {
    if (batchDims) throw new InputError('A gather with batch dimensions cannot be recorded.');
    if (indices.data?.some((index) => index < 0)) throw new InputError('A gather takes no negative index.');
    const [at] = tf.util.parseAxisParam(axis, x.shape);
    return apply('Gather', [x, indices], x.shape.toSpliced(at, 1, ...indices.shape), { axis: at });
  },

  LayerNorm: ({ x }, { epsilon }: { epsilon: number }) => {
    const perRow = x.shape.with(-1, 1);
    const inputs = [x, filled(x.shape.slice(-1), 1)];
    const [normalised, , inverseStd] = applyMany('LayerNormalization', inputs, [x.shape, perRow, perRow], {
      epsilon: { float: epsilon },
    });
    return [normalised, inverseStd];
  },
  Gelu: ({ x }) => [apply('Gelu', [x], x.shape, { approximate: 'tanh' })],
};

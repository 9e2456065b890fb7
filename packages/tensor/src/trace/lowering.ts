// Builders for the operators whose plain translation is slow in ONNX Runtime.
import { apply, filled, integers, sizeOf, type DataType, type Value } from './graph.js';
import { tf } from '../tf.js';

const same = (a: readonly number[], b: readonly number[]) => a.join() === b.join();
const unreshaped = (x: Value) => (x.source?.op === 'Reshape' ? x.source.inputs[0] : x);

/** TensorFlow.js reshapes around nearly every kernel, so runs of reshapes are merged. */
export function reshape(x: Value, shape: number[]): Value {
  if (same(x.shape, shape)) return x;
  const origin = unreshaped(x);
  if (same(origin.shape, shape)) return origin;
  return origin.data ? { ...origin, shape } : apply('Reshape', [origin, integers(shape)], shape);
}

export function transpose(x: Value, perm: number[]): Value {
  const shape = perm.map((axis) => x.shape[axis]);
  const moved = perm.filter((axis) => x.shape[axis] > 1);
  const inOrder = moved.every((axis, i) => i === 0 || axis > moved[i - 1]);
  return inOrder ? reshape(x, shape) : apply('Transpose', [x], shape, { perm });
}

/** Swaps the last two axes. */
export function flip(x: Value): Value {
  const axes = [...x.shape.keys()];
  return transpose(x, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
}

export function elementwise(op: string, a: Value, b: Value, dtype?: DataType): Value {
  return apply(op, [a, b], tf.backend_util.assertAndGetBroadcastShape(a.shape, b.shape), {}, dtype);
}

/** A bias added to a matrix product becomes part of that product. */
export function add(a: Value, b: Value): Value {
  const product = unreshaped(a);
  const { source } = product;
  const isBias = same(b.shape, a.shape.slice(-1)) && same(b.shape, product.shape.slice(1));
  if (source?.op !== 'Gemm' || source.inputs.length > 2 || !isBias) return elementwise('Add', a, b);
  return reshape(apply('Gemm', [...source.inputs, b], product.shape, source.attributes), a.shape);
}

/** The product of two matrices, or of two stacks of matrices. */
export function matMul(a: Value, b: Value, transposeA = false, transposeB = false): Value {
  const [matrixA, matrixB] = [a.shape.slice(-2), b.shape.slice(-2)];
  const matrix = [matrixA[transposeA ? 1 : 0], matrixB[transposeB ? 0 : 1]];
  const stack = tf.backend_util.assertAndGetBroadcastShape(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const flips = { transA: Number(transposeA), transB: Number(transposeB) };
  if (sizeOf(stack) > 1) return apply('com.microsoft.FusedMatMul', [a, b], [...stack, ...matrix], flips);
  const product = apply('Gemm', [reshape(a, matrixA), reshape(b, matrixB)], matrix, flips);
  return reshape(product, [...stack, ...matrix]);
}

/** Sums over leading or trailing axes are products with a vector of ones, which beat `ReduceSum`. */
export function sum(x: Value, axis: number | number[] | null | undefined, keepDims: boolean): Value {
  const rank = x.shape.length;
  const axes = [axis ?? [...x.shape.keys()]].flat().map((at) => (at + rank) % rank);
  const kept = x.shape.map((length, at) => (axes.includes(at) ? 1 : length));
  const shape = keepDims ? kept : kept.filter((_, at) => !axes.includes(at));
  const totals = sizeOf(kept);
  const terms = sizeOf(x.shape) / totals;
  if (terms === 1) return reshape(x, shape);

  const order = x.shape
    .flatMap((length, at) => (length === 1 ? [] : [axes.includes(at) ? 's' : 'k']))
    .join('');
  if (x.dtype === 'float32' && /^s+k+$/.test(order)) {
    return reshape(matMul(filled([1, terms], 1), reshape(x, [terms, totals])), shape);
  }
  if (x.dtype === 'float32' && /^k+s+$/.test(order)) {
    return reshape(matMul(filled([1, terms], 1), reshape(x, [totals, terms]), false, true), shape);
  }
  return reshape(apply('ReduceSum', [x, integers(axes)], kept), shape);
}

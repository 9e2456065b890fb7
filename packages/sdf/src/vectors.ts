import { sum } from '@factorlab/core';

export const l1Norm = (values: Float64Array | number[]) => sum(values.map(Math.abs));

/** The position of the entry that is largest in absolute value. */
export function argMaxAbs(values: Float64Array): number {
  let best = 0;
  let top = -1;
  for (let i = 0; i < values.length; i++) {
    if (Math.abs(values[i]) > top) {
      top = Math.abs(values[i]);
      best = i;
    }
  }
  return best;
}

export const maxAbs = (values: Float64Array) => Math.abs(values[argMaxAbs(values)]);

/** 0, 1, ..., count - 1. */
export const range = (count: number): Int32Array => new Int32Array(count).map((_, i) => i);

/** A dense vector with `values` at `indices`. */
export function scatter(indices: readonly number[], values: ArrayLike<number>, length: number): Float64Array {
  const dense = new Float64Array(length);
  indices.forEach((index, i) => (dense[index] = values[i]));
  return dense;
}

/** The elementwise mean of several vectors. */
export function averageOf(vectors: readonly ArrayLike<number>[]): Float64Array {
  const total = new Float64Array(vectors[0].length);
  for (const values of vectors) for (let i = 0; i < total.length; i++) total[i] += values[i];
  return total.map((value) => value / vectors.length);
}

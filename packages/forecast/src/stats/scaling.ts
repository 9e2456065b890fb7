import { axpy } from '@factorlab/core';

/** Welford's algorithm. The function that it returns adds a value, and gives the moments of all so far. */
export function runningMoments(): (value: number) => { mean: number; std: number } {
  let [count, mean, squares] = [0, 0, 0];
  return (value) => {
    const delta = value - mean;
    mean += delta / ++count;
    squares += delta * (value - mean);
    return { mean, std: Math.sqrt(squares / (count - 1)) };
  };
}

/** 1 / std, or 0 for a constant, whose std is only the rounding error of its mean. */
export const inverseStd = (std: number, mean: number) => (std > 1e-12 * Math.abs(mean) ? 1 / std : 0);

/** The mean and the inverse std of each of the rows' first `count` features. */
export function scalingOf(rows: readonly Float64Array[], count: number) {
  const [means, scales] = [new Float64Array(count), new Float64Array(count)];
  for (const row of rows) axpy(means, 1 / rows.length, row);
  for (const row of rows) {
    for (let j = 0; j < count; j++) scales[j] += (row[j] - means[j]) ** 2;
  }
  for (let j = 0; j < count; j++) scales[j] = inverseStd(Math.sqrt(scales[j] / (rows.length - 1)), means[j]);
  return { means, scales };
}

/** The rows as one matrix, with each feature less its mean and times its scale. */
export function rescale(rows: readonly Float64Array[], means: Float64Array, scales: Float64Array) {
  const count = scales.length;
  const scaled = new Float64Array(rows.length * count);
  rows.forEach((row, i) => {
    for (let j = 0; j < count; j++) scaled[i * count + j] = (row[j] - means[j]) * scales[j];
  });
  return scaled;
}

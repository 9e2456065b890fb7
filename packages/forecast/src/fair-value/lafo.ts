// Filters that estimate a fair value from past log prices. Each is held as its gap: the price less the fair value.
import { axpy, dot, gram, matVec, Random, ridge, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { tabulate } from '../series.js';
import type { fairValueSettings } from '../settings.js';

export type LafoSettings = z.output<typeof fairValueSettings>;
type Loss = Pick<LafoSettings, 'average' | 'smoothness' | 'differences'>;

/** The bars before a row that its loss looks back on. */
export const reachOf = ({ average, differences }: Loss) => Math.max(average - 1, differences);

/** The loss on a row is the sum of two squares: `trend` applied to the gap, and `rough` to the fair value. */
function filtersOf(loss: Loss) {
  const length = reachOf(loss) + 1;
  const steps = loss.differences === 1 ? [1, -1] : [1, -2, 1];
  return {
    trend: tabulate(length, (i) => (i >= length - loss.average ? 1 / loss.average : 0)),
    rough: tabulate(length, (i) => Math.sqrt(loss.smoothness) * (steps[length - 1 - i] ?? 0)),
  };
}

/** The filter applied to the values that end at each row. */
const convolve = (filter: Float64Array, values: Float64Array) =>
  values.map((_, t) =>
    t < filter.length - 1 ? NaN : dot(filter, values, filter.length, 0, t + 1 - filter.length),
  );

/** Each row's LAFO loss. */
export function lafoLosses(prices: Float64Array, deviation: Float64Array, loss: Loss): Float64Array {
  const { trend, rough } = filtersOf(loss);
  const roughness = convolve(
    rough,
    prices.map((price, t) => price - deviation[t]),
  );
  return convolve(trend, deviation).map((drift, t) => drift ** 2 + roughness[t] ** 2);
}

/** The price less each of the `lookback` - 1 before it. Any filter whose weights add up to 1 has a mix as its gap. */
const lagDifferences = (prices: Float64Array, lookback: number) =>
  Array.from({ length: lookback - 1 }, (_, j) => prices.map((price, t) => price - prices[t - j - 1]));

function mixOf(changes: Float64Array[], weights: Float64Array): Float64Array {
  const deviation = new Float64Array(changes[0].length);
  changes.forEach((change, j) => axpy(deviation, weights[j], change));
  return deviation;
}

export const movingAverageDeviation = (prices: Float64Array, lookback: number) =>
  mixOf(lagDifferences(prices, lookback), new Float64Array(lookback).fill(1 / lookback));

/** The linear filter with the least loss on the rows before `split`. The loss is quadratic, so it is exact. */
export function linearDeviation(prices: Float64Array, split: number, settings: LafoSettings): Float64Array {
  const { trend, rough } = filtersOf(settings);
  const first = settings.lookback - 1 + reachOf(settings);
  const count = split - first;
  const trained = (filter: Float64Array, values: Float64Array) =>
    convolve(filter, values.subarray(0, split)).subarray(first);
  const changes = lagDifferences(prices, settings.lookback);
  const columns = new Float64Array(changes.length * 2 * count);
  changes.forEach((change, j) => {
    columns.set(trained(trend, change), 2 * j * count);
    columns.set(trained(rough, change), (2 * j + 1) * count);
  });
  const target = new Float64Array(2 * count);
  target.set(trained(rough, prices), count);
  return mixOf(changes, ridge(gram(columns, changes.length), matVec(columns, target)).coefficients);
}

/** Consecutive rows in one step of training. */
export const BATCH_SIZE = 128;
const LEARNING_RATE = 0.003;

/**
 * A tanh layer and a linear one, on the latest returns, added to `base`: the linear filter's gap. It starts as that
 * filter and is trained by Adam on stretches of the rows before `split`, so it is asked only for what is not linear.
 */
export async function networkDeviation(
  prices: Float64Array,
  base: Float64Array,
  split: number,
  settings: LafoSettings,
  { onProgress, signal }: Job,
): Promise<Float64Array> {
  const { compile, tf } = await import('@factorlab/tensor');
  const { lookback, hidden, steps, seed, engine } = settings;
  const { trend, rough } = filtersOf(settings);
  const [first, length] = [lookback - 1, BATCH_SIZE + reachOf(settings)];
  const returns = prices.map((price, t) => price - prices[t - 1]);
  const unit = Math.sqrt(dot(returns, returns, split - 1, 1, 1) / (split - 1));
  const banded = (filter: Float64Array) =>
    Array.from({ length: BATCH_SIZE }, (_, t) => Array.from({ length }, (_, i) => filter[i - t] ?? 0));

  // The first layer's weights, with its biases as the last row, and then the second layer's.
  const size = lookback * hidden;
  const program = await compile(
    {
      inputs: { weights: [size + hidden], x: [length, lookback], deviation: [length, 1], fair: [length, 1] },
    },
    ({ weights, x, deviation, fair }) => {
      const layers = (all: typeof weights) => {
        const [inner, outer] = tf.split(all, [size, hidden]);
        return tf.matMul(
          tf.tanh(tf.matMul(x, tf.reshape(inner, [lookback, hidden]))),
          tf.reshape(outer, [hidden, 1]),
        );
      };
      const loss = (all: typeof weights) => {
        const extra = layers(all);
        const parts = [
          tf.matMul(banded(trend), tf.add(deviation, extra)),
          tf.matMul(banded(rough), tf.sub(fair, extra)),
        ];
        return tf.sum(tf.add(tf.square(parts[0]), tf.square(parts[1])));
      };
      return { extra: layers(weights), gradient: tf.grad(loss)(weights) };
    },
    { engine, device: 'cpu', threads: 1 },
  );

  const random = new Random(seed, 'fair-value');
  const weights = tabulate(size + hidden, (i) => (i < size ? random.normal() / Math.sqrt(lookback) : 0));
  function runFrom(start: number) {
    const x = new Float32Array(length * lookback).fill(1);
    for (let i = 0; i < length; i++) {
      for (let j = 0; j < first; j++) x[i * lookback + j] = (returns[start + i - j] ?? 0) / unit;
    }
    const deviation = tabulate(length, (i) => base[start + i] / unit || 0);
    const fair = deviation.map((value, i) => (prices[start + i] - prices[start]) / unit - value || 0);
    return program.run({ weights, x, deviation, fair });
  }

  try {
    const [velocity, power] = [new Float64Array(weights.length), new Float64Array(weights.length)];
    for (let step = 1; step <= steps; step++) {
      signal?.throwIfAborted();
      const { gradient } = await runFrom(first + random.integer(split - first - length + 1));
      const rate =
        (LEARNING_RATE * (1 - (step - 1) / steps) * Math.sqrt(1 - 0.999 ** step)) / (1 - 0.9 ** step);
      gradient.forEach((slope, i) => {
        velocity[i] += 0.1 * (slope - velocity[i]);
        power[i] += 0.001 * (slope ** 2 - power[i]);
        weights[i] -= (rate * velocity[i]) / (Math.sqrt(power[i]) + 1e-8);
      });
      onProgress?.({ stage: 'training', done: step, total: steps });
    }
    const deviation = base.slice();
    for (let start = first; start < deviation.length; start += length) {
      const { extra } = await runFrom(start);
      axpy(deviation.subarray(start, start + length), unit, Float64Array.from(extra));
    }
    return deviation;
  } finally {
    await program.dispose();
  }
}

// Filters that estimate a fair value from past log prices. Each returns its deviation: price less fair value.
import { axpy, dot, gram, matVec, Random, ridge, type Job } from '@factorlab/core';
import type { AdamwState } from '@factorlab/tensor';
import { convolve, tabulate } from '../series.js';
import type { FairValueSettings } from '../settings.js';

type Loss = Pick<FairValueSettings, 'average' | 'smoothness' | 'differences'>;

/** The bars before a row that its loss looks back on. */
export const reachOf = ({ average, differences }: Loss) => Math.max(average - 1, differences);

/** The loss on a row is the sum of two squares: `trend` applied to the deviation, and `rough` to the fair value. */
function filtersOf(loss: Loss) {
  const length = reachOf(loss) + 1;
  const steps = loss.differences === 1 ? [1, -1] : [1, -2, 1];
  return {
    trend: tabulate(length, (i) => (i >= length - loss.average ? 1 / loss.average : 0)),
    rough: tabulate(length, (i) => Math.sqrt(loss.smoothness) * (steps[length - 1 - i] ?? 0)),
  };
}

/** Each row's LAFO loss. */
export function lafoLosses(prices: Float64Array, deviation: Float64Array, loss: Loss): Float64Array {
  const { trend, rough } = filtersOf(loss);
  const fair = prices.map((price, t) => price - deviation[t]);
  const roughness = convolve(rough, fair);
  return convolve(trend, deviation).map((drift, t) => drift ** 2 + roughness[t] ** 2);
}

/** The price less each earlier one in reach. A filter whose weights sum to 1 has a mix of these as its deviation. */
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
export function linearDeviation(
  prices: Float64Array,
  split: number,
  settings: FairValueSettings,
): Float64Array {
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

/** Consecutive rows in a batch, and Adam's first learning rate, which decays linearly. Both are judgements. */
export const BATCH_SIZE = 128;
const LEARNING_RATE = 0.003;

/**
 * A tanh layer and a linear one, on the latest returns, added to `base`: the linear filter's deviation. It starts as that
 * filter and is trained by Adam on batches of the rows before `split`, so it is asked only for what is not linear.
 */
export async function networkDeviation(
  prices: Float64Array,
  base: Float64Array,
  split: number,
  settings: FairValueSettings,
  { onProgress, signal }: Job,
): Promise<Float64Array> {
  const { adamw, adamwRates, compile, tf } = await import('@factorlab/tensor');
  const { lookback, hidden, steps, seed, engine } = settings;
  const { trend, rough } = filtersOf(settings);
  const [first, length] = [lookback - 1, BATCH_SIZE + reachOf(settings)];
  const returns = prices.map((price, t) => price - prices[t - 1]);
  const unit = Math.sqrt(dot(returns, returns, split - 1, 1, 1) / (split - 1));
  const banded = (filter: Float64Array) =>
    Array.from({ length: BATCH_SIZE }, (_, t) => Array.from({ length }, (_, i) => filter[i - t] ?? 0));

  // The first layer's weights, with its biases as the last row, and then the second layer's.
  const size = lookback * hidden;
  const [all, column] = [[size + hidden], [length, 1]];
  const batch = { x: [length, lookback], deviation: column, fair: column, rates: [3] };
  const program = await compile(
    { inputs: { weights: all, expAvg: all, expAvgSq: all, ...batch } },
    ({ x, deviation, fair, rates, ...state }) => {
      const forward = (weights: typeof x) => {
        const [inner, outer] = tf.split(weights, [size, hidden]);
        const activations = tf.tanh(tf.matMul(x, tf.reshape(inner, [lookback, hidden])));
        return tf.matMul(activations, tf.reshape(outer, [hidden, 1]));
      };
      const loss = (weights: typeof x) => {
        const output = forward(weights);
        const drift = tf.matMul(banded(trend), tf.add(deviation, output));
        const roughness = tf.matMul(banded(rough), tf.sub(fair, output));
        return tf.sum(tf.add(tf.square(drift), tf.square(roughness)));
      };
      return { output: forward(state.weights), ...adamw(state, tf.grad(loss)(state.weights), rates) };
    },
    { engine, device: 'cpu', threads: 1 },
  );

  const random = new Random(seed, 'fair-value');
  const weights = tabulate(size + hidden, (i) => (i < size ? random.normal() / Math.sqrt(lookback) : 0));
  const zeros = new Float32Array(weights.length);
  let state: Record<keyof AdamwState, ArrayLike<number>> = { weights, expAvg: zeros, expAvgSq: zeros };
  // The scaled returns, latest first, after zeros for the rows past the end: each row of inputs is a slice of these.
  const lagged = new Float32Array(tabulate(prices.length + length, (t) => returns[t] / unit || 0)).reverse();
  function runFrom(start: number, rates = [0, 0, 0]) {
    const x = new Float32Array(length * lookback).fill(1);
    for (let i = 0, at = lagged.length - 1 - start; i < length; i++, at--) {
      x.set(lagged.subarray(at, at + first), i * lookback);
    }
    const deviation = tabulate(length, (i) => base[start + i] / unit || 0);
    const fair = deviation.map((value, i) => (prices[start + i] - prices[start]) / unit - value || 0);
    return program.run({ ...state, x, deviation, fair, rates });
  }

  try {
    for (let step = 1; step <= steps; step++) {
      signal?.throwIfAborted();
      const rates = adamwRates(step, LEARNING_RATE * (1 - (step - 1) / steps));
      state = await runFrom(first + random.integer(split - first - length + 1), rates);
      onProgress?.({ stage: 'training', done: step, total: steps });
    }
    const deviation = base.slice();
    for (let start = first; start < deviation.length; start += length) {
      const { output } = await runFrom(start);
      axpy(deviation.subarray(start, start + length), unit, Float64Array.from(output));
    }
    return deviation;
  } finally {
    await program.dispose();
  }
}

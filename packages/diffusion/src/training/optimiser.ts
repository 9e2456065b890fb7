// AdamW with gradient clipping, then group sparsity, then a moving average of the weights.
import { adamw, adamwRates, lerp, stage, tf } from '@factorlab/tensor';
import type { DiffusionModel } from '../model.js';
import type { TrainSettings } from '../settings.js';

const MAX_GRADIENT_NORM = 1;
const WARMUP_FRACTION = 0.05;
/** The most weights in a slab, roughly. A small model is one slab, which one thread updates faster than two. */
const SHARD_SIZE = 100_000;

export const STATE_PARTS = ['weights', 'momentum', 'variance', 'average'] as const;

/** Flat arrays, each with one entry for every weight. */
export type OptimiserState = Record<(typeof STATE_PARTS)[number], Float32Array>;

export function initialState(weights: Float32Array): OptimiserState {
  const zeros = new Float32Array(weights.length);
  return { weights, momentum: zeros, variance: zeros, average: weights };
}

/** The learning rate at a step counted from 1, as a share of its peak. */
function warmupCosine(step: number, steps: number): number {
  const warm = Math.ceil(WARMUP_FRACTION * steps);
  return step <= warm ? step / warm : (1 + Math.cos((Math.PI * (step - warm)) / (steps - warm + 1))) / 2;
}

/**
 * How hard group sparsity pulls, as a share of the most that Adam can move a weight in a step. A factor survives if
 * its gradient is more consistent than that. Among k useless factors and T months, the luckiest has a t-statistic
 * near sqrt(2 ln k), of which a batch shows sqrt(batch / T), so the pull follows that.
 */
function groupLassoStrength({ sparsity, batch }: TrainSettings, factors: number, months: number): number {
  const signalToNoise = 0.35 * sparsity * Math.sqrt((2 * Math.log(factors + 1) * batch) / months);
  return signalToNoise / Math.hypot(1, signalToNoise);
}

/** Shortens each vector along the last axis by its `amount`, stopping at zero. */
function groupSoftThreshold(vectors: tf.Tensor, amounts: tf.Tensor): tf.Tensor {
  const lengths = tf.maximum(tf.sqrt(tf.sum(tf.square(vectors), -1, true)), 1e-20);
  return tf.mul(vectors, tf.relu(tf.sub(1, tf.div(amounts, lengths))));
}

/** The `rates` of step number `step`, counted from 1. */
export function ratesAt(step: number, steps: number, settings: TrainSettings): number[] {
  const rate = settings.learningRate * (settings.anneal ? warmupCosine(step, steps) : 1);
  // The average has a short memory at first, so that it does not cling to the initial weights.
  const decay = Math.min(settings.ema, step / (step + 9));
  return [...adamwRates(step, rate), 1 - decay];
}

/**
 * `stages` take the optimiser's state, `gradient`, `rates` and `constants`, and give the next state. So that threads
 * can share them, they see each flat array as slabs of vectors, padded to `size` numbers.
 */
export function updater({ settings, characteristics, weights: { length } }: DiffusionModel, months: number) {
  const { width } = settings;
  const count = Math.ceil(length / SHARD_SIZE);
  const vectors = Math.ceil(length / count / width);
  const slab = [vectors, width];
  // The first vectors are the factors' own.
  const pull = groupLassoStrength(settings, characteristics.length, months) * Math.sqrt(width);
  const pulls = new Float32Array(count * vectors).fill(pull, 0, characteristics.length);

  const measure = stage({ rows: { gradient: slab }, count, combine: 'sum' }, ({ gradient }) => ({
    squaredNorm: tf.sum(tf.sum(tf.square(gradient), -1)),
  }));
  const rows = { weights: slab, momentum: slab, variance: slab, average: slab, gradient: slab };
  const update = stage(
    { inputs: { rates: [4], squaredNorm: [] }, rows: { ...rows, pulls: [vectors, 1] }, count },
    (old) => {
      const [rates, averageShare] = tf.split(old.rates, [3, 1]);
      const gradient = tf.mul(
        old.gradient,
        tf.div(MAX_GRADIENT_NORM, tf.maximum(tf.sqrt(old.squaredNorm), MAX_GRADIENT_NORM)),
      );
      const state = { weights: old.weights, expAvg: old.momentum, expAvgSq: old.variance };
      const next = adamw(state, gradient, rates, settings.weightDecay);
      const weights =
        pull > 0 ? groupSoftThreshold(next.weights, tf.mul(old.pulls, tf.slice(rates, 0, 1))) : next.weights;
      const average = lerp(old.average, weights, averageShare);
      return { weights, momentum: next.expAvg, variance: next.expAvgSq, average };
    },
  );
  return { stages: [measure, update], constants: { pulls }, size: count * vectors * width };
}

/** A copy with each array cut, or padded with zeros, to `size`. */
export function resized(state: OptimiserState, size: number): OptimiserState {
  const parts = STATE_PARTS.map((part) => {
    const values = new Float32Array(size);
    values.set(state[part].subarray(0, size));
    return [part, values];
  });
  return Object.fromEntries(parts) as OptimiserState;
}

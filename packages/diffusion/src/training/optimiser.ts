// AdamW with gradient clipping, then the group lasso's proximal step, then a moving average (EMA) of the weights.
import { adamw, adamwRates, lerp, stage, tf } from '@factorlab/tensor';
import { OPTIMISER_PARTS, type OptimiserState } from '../model.js';
import { countWeights, splitWeights, type Layout } from '../models/parameters.js';
import type { ModelSettings } from '../settings.js';

/** As in the recipe of `preset` paper, which docs/diffusion.md gives. */
const MAX_GRADIENT_NORM = 1;
/** A judgement: long enough for Adam's moments to settle, and a small part of training. */
const WARMUP_FRACTION = 0.05;
/** The most weights in a shard: a judgement. A small model is one shard, which one thread updates faster than two. */
const SHARD_SIZE = 100_000;

/** The learning rate at a step counted from 1, as a share of its peak. */
function warmupCosine(step: number, steps: number): number {
  const warm = Math.ceil(WARMUP_FRACTION * steps);
  return step <= warm ? step / warm : (1 + Math.cos((Math.PI * (step - warm)) / (steps - warm + 1))) / 2;
}

/**
 * The group lasso's penalty, as a share of the most that Adam can move a weight in a step. A characteristic survives
 * if its gradient is more consistent than that. Among k useless ones and T months, the luckiest has a t-statistic near
 * sqrt(2 ln k), of which a batch shows sqrt(batch / T). 0.35 is a judgement between overfitting and losing weak ones.
 */
function groupLassoStrength({ sparsity, batch }: ModelSettings, factors: number, months: number): number {
  const signalToNoise = 0.35 * sparsity * Math.sqrt((2 * Math.log(factors + 1) * batch) / months);
  return signalToNoise / Math.hypot(1, signalToNoise);
}

/** The proximal operator: lowers the norm of each vector along the last axis by its threshold, stopping at zero. */
function groupSoftThreshold(vectors: tf.Tensor, thresholds: tf.Tensor): tf.Tensor {
  const norms = tf.maximum(tf.sqrt(tf.sum(tf.square(vectors), -1, true)), 1e-20);
  return tf.mul(vectors, tf.relu(tf.sub(1, tf.div(thresholds, norms))));
}

/** The `rates` of step number `step`, counted from 1. */
export function ratesAt(step: number, steps: number, settings: ModelSettings): number[] {
  const rate = settings.learningRate * (settings.anneal ? warmupCosine(step, steps) : 1);
  // EMA warm-up: a short memory at first, so that the average does not cling to the initial weights.
  const decay = Math.min(settings.ema, step / (step + 9));
  return [...adamwRates(step, rate), 1 - decay];
}

/**
 * `stages` take the optimiser's state, `gradient`, `rates` and `constants`, and give the next state. So that threads
 * can share them, they see each flat array, padded to `size` numbers, as shards of rows. The rows are as long as those
 * of the group `characteristics`, which the layout puts first.
 */
export function updater(layout: Layout, settings: ModelSettings, months: number) {
  const sparse = layout.find(({ group }) => group === 'characteristics');
  const [factors, width] = sparse ? [sparse.shape[0], sparse.size / sparse.shape[0]] : [0, settings.width];
  const count = Math.ceil(countWeights(layout) / SHARD_SIZE);
  const vectors = Math.ceil(countWeights(layout) / count / width);
  const [shard, size] = [[vectors, width], count * vectors * width];

  const penalty = groupLassoStrength(settings, factors, months) * Math.sqrt(width);
  const penalties = new Float32Array(count * vectors).fill(penalty, 0, factors);
  const decays = new Float32Array(size).fill(settings.weightDecay);
  const exempt = layout.filter(({ group }) => group === 'noDecay');
  for (const { name } of exempt) splitWeights(layout, decays)[name].fill(0);

  const measure = stage({ rows: { gradient: shard }, count, combine: 'sum' }, ({ gradient }) => ({
    squaredNorm: tf.sum(tf.sum(tf.square(gradient), -1)),
  }));
  // A decay for each weight is one more array to copy in every step, so it is an input only where they differ.
  const arrays = [...OPTIMISER_PARTS, 'gradient', ...(exempt.length > 0 ? ['decays'] : [])];
  const rows = { ...Object.fromEntries(arrays.map((name) => [name, shard])), penalties: [vectors, 1] };
  const update = stage<string, string>({ inputs: { rates: [4], squaredNorm: [] }, rows, count }, (old) => {
    const [rates, emaWeight] = tf.split(old.rates, [3, 1]);
    const clip = tf.div(MAX_GRADIENT_NORM, tf.maximum(tf.sqrt(old.squaredNorm), MAX_GRADIENT_NORM));
    const state = { weights: old.weights, expAvg: old.momentum, expAvgSq: old.variance };
    const next = adamw(state, tf.mul(old.gradient, clip), rates, old.decays ?? settings.weightDecay);
    const thresholds = tf.mul(old.penalties, tf.slice(rates, 0, 1));
    const weights = penalty > 0 ? groupSoftThreshold(next.weights, thresholds) : next.weights;
    const average = lerp(old.average, weights, emaWeight);
    return { weights, momentum: next.expAvg, variance: next.expAvgSq, average };
  });
  return { stages: [measure, update], constants: { penalties, ...(exempt.length > 0 && { decays }) }, size };
}

/** A copy with each array cut, or padded with zeros, to `size`. */
export function resized(state: OptimiserState, size: number): OptimiserState {
  const parts = OPTIMISER_PARTS.map((part) => {
    const values = new Float32Array(size);
    values.set(state[part].subarray(0, size));
    return [part, values];
  });
  return Object.fromEntries(parts) as OptimiserState;
}

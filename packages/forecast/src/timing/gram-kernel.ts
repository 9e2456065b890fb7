// The Gram matrices of many rolling windows, over thousands of random features, in float32.
//
// Each window divides each feature by its own standard deviation, so windows share no inner products. They do share
// the terms: rows a and b meet in window t as the sum over features p of (S[a, p] S[b, p]) / variance[t, p]. So each
// pair of rows is multiplied once, and one matrix product with the precisions gives its entry in every window.
import { compile, tf } from '@factorlab/tensor';
import type { EngineOptions } from '@factorlab/tensor/settings';

import { kernelSmoother, type RidgeSmoother } from './ridge-smoother.js';

/** Features in one run of the program. A judgement: cache use against overhead. */
const TILE = 2000;
/** Matrix products are fastest in multiples of this. */
const STRIP = 16;
// Three limits on the use of float32, all judgements, which the tests hold to an error of 1e-4 against float64.
/** Pivots must stay above this share of the largest, so that rounding is not magnified. */
const TOLERANCE = 1e-3;
/** On the precisions' mean square: small variances are lost to cancellation. */
const MAX_PRECISION = 1e4;
/** A larger input leaves an angle too few digits. */
const MAX_INPUT = 200;

/** Rows from `late`, each paired with the rows from `early`, and the windows that forecast the rows from `first`. */
interface Block {
  late: number;
  lates: number;
  early: number;
  earlies: number;
  first: number;
  windows: number;
}

/** Covers the pairs of rows that some window holds, for `span` windows in a row. */
function layOut(window: number) {
  const group = 4 + ((STRIP - ((window + 4) % STRIP)) % STRIP);
  // A longer span repeats less at its edges. A shorter one keeps small windows in cache, and large ones in memory.
  const span = window > 48 && window <= 240 ? 256 : 160;
  const rows = span + window;
  const blocks: Block[] = [];
  // A pair's entry in the window that forecasts row t lies at offsets[late * (window + 1) + lag] + t.
  const offsets = new Int32Array(rows * (window + 1));
  let size = 0;
  for (let late = 0; late < rows; late += group) {
    const lates = Math.min(group, rows - late);
    for (let from = late - window; from < late + lates; from += STRIP) {
      const [early, end] = [Math.max(from, 0), Math.min(from + STRIP, late + lates)];
      if (end <= early) continue;
      const first = Math.max(late, window);
      const windows = Math.min(end + window, rows) - first;
      blocks.push({ late, lates, early, earlies: end - early, first, windows });
      for (let a = late; a < late + lates; a++) {
        for (let b = early; b < end; b++, size += windows) {
          if (b <= a && a - b <= window) offsets[a * (window + 1) + a - b] = size - first;
        }
      }
    }
  }
  return { span, rows, blocks, offsets, size };
}

/** One over each feature's variance in each window, or 0 for a feature that is not `used`: windows x features. */
function precisionsOf(signals: tf.Tensor, used: tf.Tensor, window: number, span: number): tf.Tensor {
  const band = tf.tensor2d(
    Array.from({ length: STRIP }, (_, t) =>
      Array.from({ length: STRIP + window }, (_, row) => (row >= t && row < t + window ? 1 / window : 0)),
    ),
  );
  const numerator = tf.mul(used, (window - 1) / window);
  const parts = Array.from({ length: span / STRIP }, (_, i) => {
    const held = tf.slice(signals, i * STRIP, STRIP + window);
    const variance = tf.sub(tf.matMul(band, tf.square(held)), tf.square(tf.matMul(band, held)));
    return tf.div(numerator, tf.maximum(variance, 1e-9));
  });
  return tf.concat(parts);
}

/** Compiles the products for a window and a number of inputs, of which the last is the constant 1. */
export async function compileGramKernel(window: number, inputs: number, { engine }: EngineOptions = {}) {
  const { span, rows, blocks, offsets, size } = layOut(window);
  const program = await compile(
    { inputs: { x: [rows, inputs], angles: [TILE, inputs], used: [TILE] } },
    ({ x, angles, used }) => {
      const signals = tf.sin(tf.matMul(x, angles, false, true));
      const precisions = precisionsOf(signals, used, window, span);
      const parts = blocks.map(({ late, lates, early, earlies, first, windows }) => {
        const lateRows = tf.expandDims(tf.slice(signals, late, lates), 1);
        const pairs = tf.mul(lateRows, tf.slice(signals, early, earlies));
        const scales = tf.slice(precisions, first - window, windows);
        return tf.reshape(tf.matMul(tf.reshape(pairs, [-1, TILE]), scales, false, true), [-1]);
      });
      return { products: tf.concat(parts), squares: tf.sum(tf.square(precisions), 1) };
    },
    // A GPU may multiply in TF32, which is coarser than the limits above allow for.
    { engine, device: 'cpu', threads: 1 },
  );
  const padded = (values: Float64Array, length: number) => {
    const whole = new Float32Array(length);
    whole.set(values.subarray(0, length));
    return whole;
  };
  const [totals, squares] = [new Float64Array(size), new Float64Array(span)];
  let [x, count] = [new Float32Array(0), 0];

  return {
    /** The number of windows that are worked on at once. */
    span,
    dispose: () => program.dispose(),

    /** Turns to the windows over the first of these rows, with no features yet. */
    reset(predictors: Float64Array): void {
      [x, count] = [padded(predictors, rows * inputs), 0];
      totals.fill(0);
      squares.fill(0);
    },

    /** Adds the features that are not yet in, up to the first `features` of `angles`. */
    async extend(angles: Float64Array, features: number): Promise<void> {
      while (count < features) {
        const taken = Math.min(TILE, features - count);
        const tile = await program.run({
          x,
          angles: padded(angles.subarray(count * inputs), TILE * inputs),
          used: new Float32Array(TILE).fill(1, 0, taken),
        });
        accumulate(totals, tile.products);
        accumulate(squares, tile.squares);
        count += taken;
      }
    },

    /** Weights for the window that begins at row `start`. There are none where float32 falls short. */
    smoother(start: number): RidgeSmoother<Float64Array | undefined> {
      const held = x.subarray(start * inputs, (start + window + 1) * inputs);
      const isSafe =
        squares[start] <= MAX_PRECISION * count && held.every((value) => Math.abs(value) <= MAX_INPUT);
      if (!isSafe) return () => undefined;
      const entry = (i: number, j: number) =>
        totals[offsets[(start + i) * (window + 1) + i - j] + start + window];
      const [kernel, crossKernel] = [new Float64Array(window * window), new Float64Array(window)];
      for (let i = 0; i < window; i++) {
        for (let j = 0; j <= i; j++) kernel[i * window + j] = kernel[j * window + i] = entry(i, j);
        crossKernel[i] = entry(window, i);
      }
      return kernelSmoother(kernel, crossKernel, TOLERANCE);
    },
  };
}

function accumulate(totals: Float64Array, values: Float32Array): void {
  for (let i = 0; i < totals.length; i++) totals[i] += values[i];
}

export type GramKernel = Awaited<ReturnType<typeof compileGramKernel>>;

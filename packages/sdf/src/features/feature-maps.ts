// The three feature maps. Angles are in turns, so a whole circle is 1.
import { tf } from '@factorlab/tensor';

/** One slab of assets, for some blocks of features. */
export interface Slab {
  /** Blocks x angles x assets. */
  turns: tf.Tensor;
  /** 1 x assets. */
  returns: tf.Tensor;
  /** Blocks x 1 x features, for each portfolio. */
  loadings: tf.Tensor[];
}

export interface FeatureMap {
  /** The angles and the features in a block, and the assets in a slab. Judgements: cache use against overhead. */
  angles: number;
  features: number;
  slab: number;
  /** The standard deviations from which a block's frequencies pick, given the user's. `turn` counts blocks from a random start. */
  bandwidths(given: number[], turn: number): number[];
  /** Whether angles have a random phase. */
  phases: boolean;
  /** A feature is `scale` times the value that `apply` works with, plus `offset`. */
  scale: number;
  offset: number;
  /** Where a block's nth feature lies in the tensors of `apply`. */
  slot(n: number): number;
  /** Features times returns (blocks x features), then loadings times features (blocks x assets) for each portfolio. */
  apply(slab: Slab): tf.Tensor[];
}

/** Adding this to a float32, and taking it off again, rounds it to a whole number. */
const ROUNDER = 1.5 * 2 ** 23;

/**
 * The cosine is `scale * wave + offset`, to within 6e-6. The wave is a quartic in a quarter of the angle, doubled
 * twice, with its constants fitted to minimise the largest error. It takes half the time of ONNX Runtime's `Cos`.
 */
const WAVE = {
  shifts: [-2.2803187222941323, -1.415268872952723, -7.327669991151066],
  scale: 0.04086981123997836,
  offset: -0.9999978375298317,
};

function wave(turns: tf.Tensor): tf.Tensor {
  const fraction = tf.sub(turns, tf.sub(tf.add(turns, ROUNDER), ROUNDER));
  return WAVE.shifts.reduce((value, shift) => tf.square(tf.add(value, shift)), tf.square(fraction));
}

const quarterBack = (turns: tf.Tensor) => tf.sub(turns, 0.25);

function contract(features: tf.Tensor, returns: tf.Tensor, loadings: tf.Tensor[]): tf.Tensor[] {
  const [blocks, count, assets] = features.shape;
  return [
    tf.matMul(returns, tf.reshape(features, [-1, assets]), false, true),
    ...loadings.map((loading) => tf.matMul(tf.reshape(loading, [blocks, 1, count]), features)),
  ].map((result) => tf.reshape(result, [blocks, -1]));
}

/** cos(w'z + b). */
const cosine: FeatureMap = {
  ...WAVE,
  angles: 1024,
  features: 1024,
  slab: 64,
  bandwidths: (given) => given,
  phases: true,
  slot: (n) => n,
  apply: ({ turns, returns, loadings }) => contract(wave(turns), returns, loadings),
};

/** cos(w'z), then sin(w'z). */
const pairs: FeatureMap = {
  ...cosine,
  angles: 512,
  phases: false,
  slot: (n) => (n % 2) * 512 + (n >> 1),
  apply({ turns, returns, loadings }) {
    const halves = loadings.map((loading) => tf.split(loading, 2, -1));
    const [cosines, sines] = [turns, quarterBack(turns)].map((angles, i) =>
      contract(
        wave(angles),
        returns,
        halves.map((half) => half[i]),
      ),
    );
    return cosines.map((part, k) => (k === 0 ? tf.concat([part, sines[k]], 1) : tf.add(part, sines[k])));
  },
};

const SIDE = 64;

/** cos(u + v) = cos u cos v - sin u sin v, for each of 64 angles u and 64 angles v, at half the variance. */
const product: FeatureMap = {
  angles: 2 * SIDE,
  features: SIDE * SIDE,
  slab: 256,
  // Mixing bandwidths within a block would average them, which loses the smoothest features. So blocks take turns.
  bandwidths: (given, turn) => [given[turn % given.length] * Math.SQRT1_2],
  phases: true,
  scale: WAVE.scale ** 2,
  offset: 0,
  // Diagonal by diagonal, so that the first 64 features share no angle.
  slot: (n) => (n % SIDE) * SIDE + ((n + Math.floor(n / SIDE)) % SIDE),
  apply({ turns, returns, loadings }) {
    const blocks = turns.shape[0];
    const halves = (angles: tf.Tensor) => tf.split(tf.add(wave(angles), WAVE.offset / WAVE.scale), 2, 1);
    const [[cosU, cosV], [sinU, sinV]] = [halves(turns), halves(quarterBack(turns))];
    const earned = (u: tf.Tensor, v: tf.Tensor) => tf.matMul(tf.mul(u, returns), v, false, true);
    const weights = loadings.map((loading) => {
      const grid = tf.reshape(loading, [blocks, SIDE, SIDE]);
      const terms = tf.sub(tf.mul(cosU, tf.matMul(grid, cosV)), tf.mul(sinU, tf.matMul(grid, sinV)));
      return tf.matMul(tf.ones([blocks, 1, SIDE]), terms);
    });
    const factors = tf.sub(earned(cosU, cosV), earned(sinU, sinV));
    return [factors, ...weights].map((result) => tf.reshape(result, [blocks, -1]));
  },
};

export const featureMaps = { cosine, pairs, product };

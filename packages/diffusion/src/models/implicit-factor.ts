// The implicit factor model of Chen, Xu, Xu and Zhang: r = V f + e, with the factors f learned, not
// Given x = alpha r + sigma noise, its score is alpha D V g - D x, where D = diag(1 / (sigma^2 + alpha^2 c)),
// c holds the variances of e, and g is the expected f given x.
import { silu, tf } from '@factorlab/tensor';
import type { TrainSettings } from '../settings.js';
import type { Denoiser } from './denoiser.js';
import { linearLayers, linearParameters } from './parameters.js';

export interface ImplicitArchitecture {
  denoiser: 'implicit';
  factors: number;
  width: number;
  target: TrainSettings['target'];
  /** The assets that it describes, in token order. */
  ids: string[];
}

/** The columns of V are close to orthogonal, so a few Jacobi iterations solve for g. How few is a judgement. */
const JACOBI_ITERATIONS = 6;

export const implicit: Denoiser<ImplicitArchitecture> = {
  name: 'implicit',
  broadcasts: true,
  parameters: ({ factors, width, ids }) => ({
    loadings: { shape: [factors, ids.length] },
    logVariances: { shape: [ids.length] },
    factorMeans: { shape: [factors] },
    ...linearParameters('correction.factors', factors, width),
    ...linearParameters('correction.level', width, width),
    ...linearParameters('correction.out', width, factors, 0),
  }),

  forward(weights, { noisy: x, timestepEmbedding, alpha, sigma, mask, masked }, { factors, target }) {
    const { loadings, logVariances, factorMeans } = weights;
    const dense = linearLayers(weights);
    const c = tf.exp(logVariances);
    const D = tf.div(masked ? mask : 1, tf.add(tf.square(sigma), tf.mul(tf.square(alpha), c)));
    const common = (f: tf.Tensor) => tf.matMul(f, loadings); // V f: [batch, assets]
    const precisionResidual = (f: tf.Tensor) => tf.mul(D, tf.sub(x, tf.mul(alpha, common(f))));

    // For normal factors with mean m and unit covariance, g solves (I + alpha^2 V'DV) g = m + alpha V'D x.
    const diagonal = tf.add(1, tf.mul(tf.square(alpha), tf.matMul(D, tf.square(loadings), false, true)));
    let g: tf.Tensor = tf.zeros([x.shape[0], factors]);
    for (let i = 0; i < JACOBI_ITERATIONS; i++) {
      const evidence = tf.mul(alpha, tf.matMul(precisionResidual(g), loadings, false, true));
      g = tf.add(g, tf.div(tf.add(evidence, tf.sub(factorMeans, g)), diagonal));
    }
    // A small network learns how the factors differ from normal ones, in units of their posterior variance.
    const hidden = silu(tf.add(dense('correction.factors', g), dense('correction.level', timestepEmbedding)));
    g = tf.add(g, tf.div(tf.mul(alpha, dense('correction.out', hidden)), diagonal));

    if (target === 'noise') return tf.mul(sigma, precisionResidual(g));
    return tf.mul(tf.mul(sigma, D), tf.sub(tf.mul(tf.mul(alpha, tf.sub(1, c)), x), common(g)));
  },
};

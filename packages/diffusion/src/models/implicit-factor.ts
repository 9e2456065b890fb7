// The implicit factor model of Chen, Xu, Xu and Zhang: r = V f + e, with the factors f learned, not named.
// Given x = alpha r + sigma noise, its score is alpha D V g - D x, where D = diag(1 / (sigma^2 + alpha^2 c)),
// c holds the variances of e, and g is the expected f given x.
import { silu, tf } from '@factorlab/tensor';
import type { Network, NetworkInputs } from './network.js';
import { linearParameters, layersOf, parameter } from './parameters.js';
import type { TrainSettings } from '../settings.js';

export interface ImplicitArchitecture {
  denoiser: 'implicit';
  factors: number;
  width: number;
  target: TrainSettings['target'];
  /** The assets that it describes, in token order. */
  ids: string[];
}

/** The columns of V are close to orthogonal, so a few sweeps solve for what they share. */
const SWEEPS = 6;

export function implicitNetwork({ factors, width, target, ids }: ImplicitArchitecture): Network {
  const parameters = [
    parameter('loadings', [factors, ids.length]),
    parameter('logVariances', [ids.length]),
    parameter('factorMeans', [factors]),
    ...linearParameters('correction.factors', factors, width),
    ...linearParameters('correction.level', width, width),
    ...linearParameters('correction.out', width, factors, 0),
  ];

  function predict(weights: tf.Tensor, { noisy: x, level, present }: NetworkInputs): tf.Tensor {
    const { named, dense } = layersOf(parameters, weights);
    const [embedding, alpha, sigma] = tf.split(level, [width, 1, 1], 1);
    const c = tf.exp(named.logVariances);
    const D = tf.div(present ?? 1, tf.add(tf.square(sigma), tf.mul(tf.square(alpha), c)));
    const common = (f: tf.Tensor) => tf.matMul(f, named.loadings); // V f: [batch, assets]
    const unexplained = (f: tf.Tensor) => tf.mul(D, tf.sub(x, tf.mul(alpha, common(f))));

    // For normal factors with mean m and unit covariance, g solves (I + alpha^2 V'DV) g = m + alpha V'D x.
    const diagonal = tf.add(
      1,
      tf.mul(tf.square(alpha), tf.matMul(D, tf.square(named.loadings), false, true)),
    );
    let g: tf.Tensor = tf.zeros([x.shape[0], factors]);
    for (let sweep = 0; sweep < SWEEPS; sweep++) {
      const evidence = tf.mul(alpha, tf.matMul(unexplained(g), named.loadings, false, true));
      g = tf.add(g, tf.div(tf.add(evidence, tf.sub(named.factorMeans, g)), diagonal));
    }
    // A small network learns how the factors differ from normal ones, in units of what is still unknown about them.
    const hidden = silu(tf.add(dense('correction.factors', g), dense('correction.level', embedding)));
    g = tf.add(g, tf.div(tf.mul(alpha, dense('correction.out', hidden)), diagonal));

    if (target === 'noise') return tf.mul(sigma, unexplained(g));
    return tf.mul(tf.mul(sigma, D), tf.sub(tf.mul(tf.mul(alpha, tf.sub(1, c)), x), common(g)));
  }
  return { parameters, predict };
}

import { dot, Random } from '@factorlab/core';
import { compile, tf } from '@factorlab/tensor';
import '@tensorflow/tfjs-backend-cpu';
import { describe, expect, test } from 'vitest';
import { networkOf, timestepInputs } from '../src/models/network.js';
import { countWeights, joinWeights, splitWeights } from '../src/models/parameters.js';
import { makeSchedule } from '../src/schedulers/noise-schedule.js';

tf.env().set('PROD', true);
await tf.setBackend('cpu');

const ASSETS = 6;
const schedule = makeSchedule('linear');
const normals = (label, count, scale = 1) =>
  Float32Array.from(new Random(1, label).normals(count), (x) => scale * x);
const transformer = { denoiser: 'transformer', factors: 3, width: 8, depth: 2, heads: 2, slots: 0 };
const implicit = { denoiser: 'implicit', factors: 2, width: 8, target: 'v', ids: [...'abcdef'] };

const data = {
  noisy: normals('noisy', 2 * ASSETS),
  timesteps: [100, 600],
  characteristics: normals('characteristics', 2 * ASSETS * 3),
  mask: [1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1],
};

function predict(architecture, weights, { noisy, timesteps, characteristics, mask }) {
  const rows = (values) => tf.reshape(values, [timesteps.length, -1]);
  const { timestepEmbedding, alpha, sigma } = timestepInputs(schedule, timesteps, 8);
  return networkOf({ architecture }).predict(weights, {
    noisy: rows(noisy),
    timestepEmbedding: rows(timestepEmbedding),
    alpha: rows(alpha),
    sigma: rows(sigma),
    characteristics: tf.reshape(characteristics, [timesteps.length, -1, 3]),
    mask: mask && rows(mask),
  });
}

/** Weights away from their initial zeros, so that every path carries a signal. */
const busyWeights = (architecture) =>
  normals('weights', countWeights(networkOf({ architecture }).layout), 0.3);

async function recorded(compute, weights) {
  const program = await compile({ inputs: { weights: [weights.length] } }, (inputs) =>
    compute(inputs.weights),
  );
  return program.run({ weights }).finally(() => program.dispose());
}

const predicted = async (architecture, weights, inputs) =>
  (await recorded((w) => ({ y: predict(architecture, w, inputs) }), weights)).y;

function expectClose(actual, expected, digits) {
  expect([...actual]).toEqual(Array.from(expected, (value) => expect.closeTo(value, digits)));
}

describe.each([
  ['the transformer', transformer],
  ['the transformer with slots', { ...transformer, slots: ASSETS }],
  ['the implicit model', implicit],
])('%s', (_, architecture) => {
  const weights = busyWeights(architecture);
  const loss = (w) => tf.sum(tf.square(tf.sub(predict(architecture, w, data), 0.5)));
  const everything = (w) => ({ y: predict(architecture, w, data), gradient: tf.grad(loss)(w) });

  test('recorded, agrees with eager TensorFlow.js', async () => {
    const [actual, expected] = [await recorded(everything, weights), everything(tf.tensor(weights))];
    expectClose(actual.y, expected.y.dataSync(), 4);
    expectClose(actual.gradient, expected.gradient.dataSync(), 3);
  });

  test('has a gradient that agrees with finite differences, in every parameter', async () => {
    const { gradient } = await recorded(everything, weights);
    const { layout } = networkOf({ architecture });
    for (const { name, size } of layout) {
      const direction = new Float32Array(weights.length);
      splitWeights(layout, direction)[name].set(normals(name, size, 1 / Math.sqrt(size)));
      const at = (step) => loss(tf.tensor(weights.map((w, i) => w + step * direction[i]))).dataSync()[0];
      const derivative = (at(0.005) - at(-0.005)) / 0.01;
      expect(Math.abs(dot(gradient, direction) - derivative), name).toBeLessThan(
        0.003 * (1 + Math.abs(derivative)),
      );
    }
  });
});

describe('the transformer', () => {
  const weights = busyWeights(transformer);
  /** The first example, with only these assets, in this order. */
  const only = (order) => ({
    noisy: order.map((i) => data.noisy[i]),
    timesteps: [100],
    characteristics: order.flatMap((i) => [...data.characteristics.subarray(3 * i, 3 * i + 3)]),
  });

  test('permutes its output when the assets are permuted', async () => {
    const plain = await predicted(transformer, weights, only([0, 1, 2, 3, 4, 5]));
    for (const seed of [1, 2, 3]) {
      const order = new Random(seed).permutation(ASSETS);
      expectClose(
        await predicted(transformer, weights, only(order)),
        order.map((i) => plain[i]),
        5,
      );
    }
  });

  test('ignores padding, but not other assets', async () => {
    const padded = (await predicted(transformer, weights, data)).subarray(0, 4);
    expectClose(padded, await predicted(transformer, weights, only([0, 1, 2, 3])), 5);
    expect(padded[0]).not.toBeCloseTo((await predicted(transformer, weights, only([0, 1, 2, 3, 4])))[0], 3);
  });

  test('starts by predicting zero', async () => {
    const initial = joinWeights(networkOf({ architecture: transformer }).layout, {}, 1);
    expectClose(await predicted(transformer, initial, data), new Array(2 * ASSETS).fill(0), 12);
  });
});

test('the untrained implicit model has the exact score of its normal distribution', async () => {
  const loadings = [1, 0.8, 1.2, 0.9, 1.1, 1, 0.5, -0.4, 0.3, -0.6, 0.4, -0.1];
  const [variances, factorMeans] = [
    [0.5, 1, 0.7, 0.3, 1.5, 0.9],
    [0.2, -0.3],
  ];
  const architecture = { ...implicit, target: 'noise' };
  const given = { loadings, logVariances: variances.map(Math.log), factorMeans };
  const weights = joinWeights(networkOf({ architecture }).layout, given, 1);
  for (const t of [10, 300, 900]) {
    const [alpha, sigma, x] = [schedule.alpha[t], schedule.sigma[t], data.noisy.slice(0, ASSETS)];
    const noise = await predicted(architecture, weights, {
      ...data,
      mask: undefined,
      noisy: x,
      timesteps: [t],
    });
    // The expected noise e solves (alpha^2 Cov + sigma^2 I) e / sigma = x - alpha mean.
    const exposures = [0, 6].map((at) => dot(noise, loadings, ASSETS, 0, at));
    const common = (f, i) => loadings[i] * f[0] + loadings[6 + i] * f[1];
    expectClose(
      noise.map((e, i) => (alpha ** 2 * (common(exposures, i) + variances[i] * e) + sigma ** 2 * e) / sigma),
      x.map((value, i) => value - alpha * common(factorMeans, i)),
      2,
    );
  }
});

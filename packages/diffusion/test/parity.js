// Checks one engine and device against independent answers, or else against ONNX Runtime on one CPU thread.
// It needs no test runner: node --expose-gc parity.js --engine onnx --device webgpu [--long] [--only TEXT]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { knownAt, Random } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { managedFactors } from '@factorlab/sdf';
import { compile, repeat, silu, stage, tf } from '@factorlab/tensor';
import { resolveDevice } from '@factorlab/tensor/devices';
import '@tensorflow/tfjs-backend-cpu';
import { denoisingLoss, loadModel, sampleDiffusion, saveModel, trainDiffusion } from '../dist/index.js';
import { networkOf, timestepInputs } from '../dist/models/network.js';
import { countWeights } from '../dist/models/parameters.js';
import { makeSchedule } from '../dist/schedulers/noise-schedule.js';

const text = { type: 'string' };
const options = { engine: text, device: text, only: text, long: { type: 'boolean' } };
const { only = '', long, ...asked } = parseArgs({ options }).values;
const here = await resolveDevice(asked).catch((error) => {
  console.error(error.message);
  process.exit(2);
});
const reference = { engine: 'onnx', device: 'cpu', threads: 1 };
tf.env().set('PROD', true);
await tf.setBackend('cpu');

const ASSETS = 64;
const { panel } = simulateMarket({ assets: ASSETS, months: 40, characteristics: 4 });
const past = knownAt(panel, 38);
const tiny = { width: 8, depth: 1, heads: 2, batch: 2, holdout: 0, learningRate: 0.01 };

/** The largest difference, as a share of the largest expected value. */
function distance(actual, expected) {
  const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  if (actual.length !== expected.length) return Infinity;
  return largest(Array.from(actual, (value, i) => value - expected[i])) / largest(expected);
}

/** The distance between what `find` gives here and on the reference. */
const compare = async (find) => distance(await find(here), await find(reference));

/** A network with busy weights and some padding, against TensorFlow.js's plain JavaScript backend. */
async function network(output) {
  const architecture = { denoiser: 'transformer', factors: 3, width: 16, depth: 2, heads: 2, slots: ASSETS };
  const { layout, predict } = networkOf({ architecture });
  const normals = (label, count, scale = 1) =>
    Float32Array.from(new Random(1, label).normals(count), (x) => scale * x);
  const weights = normals('weights', countWeights(layout), 0.2);
  const { timestepEmbedding } = timestepInputs(makeSchedule('linear'), [100, 600], 16);
  const forward = (w) =>
    predict(w, {
      noisy: tf.tensor(normals('noisy', 2 * ASSETS), [2, ASSETS]),
      timestepEmbedding: tf.tensor(timestepEmbedding, [2, 16]),
      characteristics: tf.tensor(normals('characteristics', 6 * ASSETS), [2, ASSETS, 3]),
      mask: tf.tensor(new Float32Array(2 * ASSETS).fill(1, 5), [2, ASSETS]),
    });
  const f = output === 'gradient' ? tf.grad((w) => tf.sum(tf.square(forward(w)))) : forward;
  const program = await compile({ inputs: { w: [weights.length] } }, ({ w }) => ({ y: f(w) }), here);
  const { y } = await program.run({ w: weights }).finally(() => program.dispose());
  return distance(y, f(tf.tensor(weights)).dataSync());
}

const models = new Map();
function trained(where, denoiser = 'transformer') {
  const key = JSON.stringify([where, denoiser]);
  const size = denoiser === 'implicit' ? { factors: 2 } : {};
  if (!models.has(key))
    models.set(key, trainDiffusion(past, { ...tiny, ...size, denoiser, steps: 50, ...where }));
  return models.get(key);
}

async function draws(model, where, sampler = 'adams') {
  const options = { draws: 6, noise: 'independent', sampler, samplingSteps: 12, ...where };
  return (await sampleDiffusion(model, past, options)).scenarios;
}

async function throughFile(model) {
  const folder = mkdtempSync(join(tmpdir(), 'factorlab-'));
  try {
    await saveModel(join(folder, 'model'), model);
    return await loadModel(join(folder, 'model'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** With so little memory allowed, a GPU takes rows in several batches. */
async function inSmallBatches(check) {
  const allowed = process.env.FACTORLAB_DEVICE_MIB ?? '';
  process.env.FACTORLAB_DEVICE_MIB = '0.5';
  return check().finally(() => (process.env.FACTORLAB_DEVICE_MIB = allowed));
}

/** The least memory in use late in a run less the least early on, in MiB. A tensor that is left over fails it. */
async function growth(run) {
  const [used, tensors] = [[], new Set()];
  await run(async () => {
    globalThis.gc();
    await setImmediate();
    used.push(process.memoryUsage.rss() / 2 ** 20);
    tensors.add(tf.memory().numTensors);
  });
  return tensors.size > 1 ? Infinity : Math.min(...used.slice(-4)) - Math.min(...used.slice(3, 7));
}

const longTraining = (onCheckpoint) => trainDiffusion(past, { ...tiny, steps: 1001, onCheckpoint, ...here });

/** Few operators, for SwiftShader's sake, on tensors so large that losing one in each step would fail the check. */
async function longDescent(measure) {
  const shape = [ASSETS, 256];
  const descend = stage({ inputs: { w: shape, x: shape } }, ({ w, x }) => {
    const gradient = tf.grad((weights) => tf.sum(silu(tf.mul(weights, x))))(w);
    return { w: tf.sub(w, tf.mul(gradient, 1e-3)) };
  });
  const loop = await repeat([descend], { carry: ['w'] }, here);
  const x = new Random(1).normals(ASSETS * 256);
  for (let step = 0, state = { w: x }; step < 1000; step += 50) {
    state = await loop.run(state, Array(50).fill({ x }));
    await measure();
  }
  await loop.dispose();
}

const factors = (featureMap, features) => () =>
  compare(async (where) => {
    const options = { featureMap, features, window: 12, ...where };
    return (await managedFactors(knownAt(panel, 14), options)).returns.flatMap((month) => [...month]);
  });
const sampling = (sampler) => () => compare(async (where) => draws(await trained(reference), where, sampler));
const training = (denoiser) => () =>
  compare(async (where) => {
    const model = await trained(where, denoiser);
    return [model.losses[0].training, ...(await draws(model, reference))];
  });

/** Each check, with the most that it may give. */
const checks = {
  'forward pass': [1e-5, () => network('value')],
  gradients: [2e-5, () => network('gradient')],
  '50 training steps': [1e-4, training('transformer')],
  '50 training steps, implicit factors': [1e-4, training('implicit')],
  'sampling, Adams': [1e-4, sampling('adams')],
  'sampling, ancestral, in batches': [1e-4, () => inSmallBatches(sampling('ancestral'))],
  'held-out loss, in batches': [
    1e-5,
    () =>
      inSmallBatches(() =>
        compare(async (where) =>
          (await denoisingLoss(await trained(reference), panel, where)).map(({ loss }) => loss),
        ),
      ),
  ],
  'a checkpoint from here, sampled elsewhere': [
    1e-4,
    async () => {
      const model = await trained(here);
      return distance(await draws(await throughFile(model), reference), await draws(model, here));
    },
  ],
  'managed factors, cosine, in batches': [2e-5, () => inSmallBatches(factors('cosine', 1200))],
  'managed factors, pairs': [2e-5, factors('pairs', 600)],
  'managed factors, product': [2e-5, factors('product', 5000)],
  'MiB gained over 1,000 steps': [16, () => growth(longDescent)],
  ...(long && { 'MiB gained over 1,000 training steps': [16, () => growth(longTraining)] }),
};

for (const [name, [limit, check]] of Object.entries(checks)) {
  if (!name.includes(only)) continue;
  const start = process.cpuUsage();
  const value = await check();
  if (!(value <= limit)) process.exitCode = 1;
  const { user, system } = process.cpuUsage(start);
  const figures = `${value.toPrecision(2)} (limit ${limit}; ${((user + system) / 1e6).toFixed(1)} s of CPU)`;
  console.log(`${value <= limit ? 'ok' : 'FAILED'} ${here.engine}/${here.device} ${name}: ${figures}`);
}

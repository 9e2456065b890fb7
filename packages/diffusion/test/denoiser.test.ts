import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError, knownAt, largestAssets } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { linear, tf } from '@factorlab/tensor';
import { afterAll, expect, test } from 'vitest';
import {
  denoisingLoss,
  factorImportance,
  loadModel,
  sampleDiffusion,
  saveModel,
  trainDiffusion,
  transformer,
} from '../src/index.js';

const { panel } = simulateMarket({ assets: 12, months: 40, characteristics: 4 });
const past = knownAt(panel, 36);
const small = { width: 8, depth: 1, batch: 4, steps: 100 };
const dir = mkdtempSync(join(tmpdir(), 'factorlab-'));
afterAll(() => rmSync(dir, { recursive: true }));

// Its characteristics are neither first, nor first by name, nor as wide as `width`.
const mlp = {
  name: 'mlp',
  version: 2,
  parameters: ({ factors }) => ({
    input: { shape: [3, 5] },
    bias: { shape: [5], group: 'noDecay' },
    loadings: { shape: [factors, 5], group: 'characteristics' },
    output: { shape: [5, 1] },
  }),
  forward({ loadings, input, bias, output }, { noisy, characteristics, sigma, mask }) {
    const market = tf.div(tf.sum(tf.mul(noisy, mask), 1, true), tf.sum(mask, 1, true));
    const token = tf.stack([noisy, ...[sigma, market].map((x) => tf.broadcastTo(x, noisy.shape))], 2);
    const weight = tf.concat([input, loadings]);
    const hidden = tf.relu(linear(tf.concat([token, characteristics], 2), weight, bias));
    return tf.reshape(tf.matMul(hidden, output), noisy.shape);
  },
};
const reversed = (denoiser) => ({
  ...denoiser,
  parameters: (sizes) => Object.fromEntries(Object.entries(denoiser.parameters(sizes)).reverse()),
});
const train = (denoiser, options = {}) => trainDiffusion(past, { ...small, denoiser, ...options });
const model = await train(mlp);
const [path, builtIn] = [join(dir, 'mlp'), join(dir, 'transformer')];
await saveModel(path, model);
await saveModel(builtIn, await train(transformer, { steps: 1 }));

test('it learns, and samples any number of assets', async () => {
  const { losses } = await train(mlp, { steps: 400, batch: 16, learningRate: 0.02, target: 'noise' });
  // Predicting no noise scores 1.
  expect(losses.at(-1).training).toBeLessThan(0.4);
  expect(await denoisingLoss(model, panel)).toEqual(
    panel.dates.slice(37).map((date) => ({ date, loss: expect.any(Number) })),
  );
  expect((await sampleDiffusion(model, largestAssets(past, 7))).scenarios).toHaveLength(400 * 7);
});

test('one that predicts a v of 0 gives the normal distribution of the training returns', async () => {
  const zero = {
    name: 'zero',
    parameters: () => ({ gain: { shape: [] } }),
    forward: ({ gain }, { noisy }) => tf.mul(tf.mul(noisy, gain), 0),
  };
  const trained = await train(zero, { steps: 1 });
  const draws = await sampleDiffusion(trained, past, { draws: 2000 });
  expect(draws.mean[3]).toBeCloseTo(trained.scaling.centre, 6);
  expect(Math.sqrt(draws.covariance[0]) / trained.scaling.spread).toBeCloseTo(1, 1);
  expect(factorImportance(trained)).toEqual([]);
});

test('a copy of the transformer trains and samples as the built-in one does, to rounding', async () => {
  const copy = { ...reversed(transformer), name: 'copy', broadcasts: false };
  const [ours, theirs] = [await train(copy, { steps: 20 }), await train('transformer', { steps: 20 })];
  const close = (values) => Array.from(values, (value) => expect.closeTo(value, 5));
  const importance = (trained) => factorImportance(trained).map(({ weight }) => weight);
  expect(importance(ours)).toEqual(close(importance(theirs)));
  expect([...(await sampleDiffusion(ours, past)).mean]).toEqual(
    close((await sampleDiffusion(theirs, past)).mean),
  );
});

test('group sparsity acts on the marked parameter alone', async () => {
  const sparse = await train(mlp, { sparsity: 100, ema: 0 });
  expect(factorImportance(sparse)).toEqual(past.characteristics.map((name) => ({ name, weight: 0 })));
  expect(sparse.weights.filter((weight) => weight === 0).length).toBeLessThanOrEqual(4 * 5 + 5);
});

test('reordering the parameters changes no bit, even between a checkpoint and its resumption', async () => {
  const [denoiser, unfinished] = [reversed(mlp), join(dir, 'unfinished')];
  expect(await train(denoiser, { onCheckpoint: (saved) => saveModel(unfinished, saved) })).toEqual({
    ...model,
    denoiser,
  });
  const resume = await loadModel(unfinished, { denoiser: mlp });
  expect(resume.stepsRun).toBe(50);
  expect(await train(mlp, { resume })).toEqual(model);
});

test('a file gives the model back, whose settings are plain JSON', async () => {
  expect(await loadModel(path, { denoiser: mlp })).toEqual(model);
  expect(JSON.parse(JSON.stringify(model.settings))).toEqual({ ...model.settings, denoiser: 'mlp' });
});

const changed = (change) => () => train({ ...mlp, ...change });
const declaring = (more) => ({ ...mlp, parameters: (sizes) => ({ ...mlp.parameters(sizes), ...more }) });

test.each([
  [/denoiser "mlp" version 2, but was given none/, () => loadModel(path)],
  [/but was given "other" version 2/, () => loadModel(path, { denoiser: { ...mlp, name: 'other' } })],
  [/but was given "mlp" version 3/, () => loadModel(path, { denoiser: { ...mlp, version: 3 } })],
  [/denoiser "transformer", but was given "mlp"/, () => loadModel(builtIn, { denoiser: mlp })],
  [
    /"bias" as \[5\], but the denoiser declares \[6\]/,
    () => loadModel(path, { denoiser: declaring({ bias: { shape: [6] } }) }),
  ],
  [/but was given none/, () => sampleDiffusion({ ...model, denoiser: undefined }, past)],
  [/other settings or data/, () => train({ ...mlp, version: 3 }, { resume: model })],
  [/`denoiser`.*transformer/, () => train('mlp')],
  [/not a Denoiser/, () => train(null)],
  [/not a Denoiser: `forward`/, changed({ forward: undefined })],
  [/not a Denoiser: `name`/, changed({ name: '' })],
  [/name of a built-in/, changed({ name: 'implicit' })],
  [
    /\[batch, assets\], here \[1,12\], but returned \[1,12,1\]/,
    changed({ forward: (_, { noisy }) => tf.expandDims(noisy, 2) }),
  ],
  [/but returned no tensor/, changed({ forward() {} })],
  [/"mlp" version 2: .*Cumsum/, changed({ forward: (_, { noisy }) => tf.cumsum(noisy, 1) })],
  [/Cannot compute gradient/, changed({ forward: (_, { noisy }) => noisy })],
  [/declares no parameters/, changed({ parameters: () => ({}) })],
  [/Parameter "bias": `shape`/, () => train(declaring({ bias: { shape: [0] } }))],
  [
    /Parameter "bias": There is no option "grop"/,
    () => train(declaring({ bias: { shape: [5], grop: 'noDecay' } })),
  ],
  [
    /one parameter with 4 rows.*loadings \[5, 4\]/,
    () => train(declaring({ loadings: { shape: [5, 4], group: 'characteristics' } })),
  ],
  [/reserve the name/, () => train(declaring({ 'optimiser.weights': { shape: [1] } }))],
])('refuses with %s', async (message, attempt) => {
  const error = await attempt().catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

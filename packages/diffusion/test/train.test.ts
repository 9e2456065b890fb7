import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, knownAt, largestAssets, selectCharacteristics } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { afterAll, describe, expect, test } from 'vitest';
import {
  denoisingLoss,
  factorImportance,
  loadModel,
  sampleDiffusion,
  saveModel,
  trainDiffusion,
} from '../src/index.js';
import { resolveSampling, resolveTraining } from '../src/settings.js';

const { panel } = simulateMarket({ assets: 12, months: 40, characteristics: 4 });
const past = knownAt(panel, 36);
const small = { width: 8, depth: 1, batch: 4, steps: 120, holdout: 0.2 };
const model = await trainDiffusion(past, small);
const dir = mkdtempSync(join(tmpdir(), 'factorlab-'));
afterAll(() => rmSync(dir, { recursive: true }));

test('a seed gives the same model and draws on any number of threads, and another seed does not', async () => {
  for (const threads of [1, 3]) expect(await trainDiffusion(past, { ...small, threads })).toEqual(model);
  expect((await trainDiffusion(past, { ...small, seed: 2 })).weights).not.toEqual(model.weights);

  const draws = await sampleDiffusion(model, past, { threads: 1 });
  expect(await sampleDiffusion(model, past, { threads: 3 })).toEqual(draws);
  expect((await sampleDiffusion(model, past, { seed: 2 })).scenarios).not.toEqual(draws.scenarios);
  expect([draws.ids.length, draws.scenarios.length]).toEqual([12, 400 * 12]);
});

test.each(['transformer', 'implicit'])(
  'an interrupted %s resumes from its file to the same model',
  async (denoiser) => {
    const [path, options, stop] = [join(dir, denoiser), { ...small, denoiser }, new AbortController()];
    const onCheckpoint = (unfinished) => saveModel(path, unfinished).then(() => stop.abort());
    await expect(trainDiffusion(past, { ...options, onCheckpoint, signal: stop.signal })).rejects.toThrow(
      /abort/,
    );

    const resume = await loadModel(path);
    expect(resume.stepsRun).toBe(50);
    expect(await trainDiffusion(past, { ...options, resume })).toEqual(await trainDiffusion(past, options));
    await expect(trainDiffusion(past, { ...options, resume, seed: 2 })).rejects.toThrow(
      /other settings or data/,
    );
    await expect(trainDiffusion(knownAt(panel, 35), { ...options, resume })).rejects.toThrow(
      /other settings or data/,
    );
  },
);

test('early stopping keeps the weights with the best held-out loss', async () => {
  const options = { ...small, sparsity: 0, learningRate: 0.02, anneal: false, patience: 100 };
  const stopped = await trainDiffusion(past, { ...options, steps: 3000 });
  const best = stopped.losses.toSorted((a, b) => a.heldOut - b.heldOut)[0];
  expect([stopped.bestStep, stopped.stepsRun]).toEqual([best.step, best.step + 100]);
  expect(stopped.stepsRun).toBeLessThan(3000);
  expect((await trainDiffusion(past, { ...options, steps: best.step })).weights).toEqual(stopped.weights);
});

test('strong group sparsity removes every characteristic, and none keeps them all', async () => {
  const weightsAt = async (sparsity) =>
    factorImportance(await trainDiffusion(past, { ...small, holdout: 0, ema: 0, sparsity })).map(
      ({ weight }) => weight,
    );
  expect(await weightsAt(100)).toEqual([0, 0, 0, 0]);
  expect(Math.min(...(await weightsAt(0)))).toBeGreaterThan(0.1);
});

test('ranking finds the characteristics that matter, wherever they stand in the file', async () => {
  const market = simulateMarket({ months: 120, characteristics: 60 });
  const reversed = selectCharacteristics(market.panel, market.panel.characteristics.toReversed());
  const chosen = async (order, factors) =>
    (await trainDiffusion(reversed, { ...small, steps: 1, holdout: 0, order, factors })).characteristics;
  expect(market.relevant).toEqual(expect.arrayContaining(await chosen('ranked', 7)));
  expect(await chosen('file', 2)).toEqual(reversed.characteristics.slice(0, 2));
  expect((await chosen('random', 9)).slice(0, 3)).toEqual(await chosen('random', 3));
});

test('held-out months have no say in the ranking', async () => {
  const start = { ...small, steps: 1, holdout: 0.25, order: 'ranked' };
  // In the last nine months alone, returns follow one characteristic.
  const following = (column) => ({
    ...past,
    returns: past.returns.map((row, t) => {
      const { members, values } = past.sections[Math.max(0, t - 1)];
      return t < 28
        ? row
        : row.map((value, asset) =>
            members.includes(asset) ? values[4 * members.indexOf(asset) + column] / 20 || 0 : value,
          );
    }),
  });
  const ranking = async (column, holdout) =>
    (await trainDiffusion(following(column), { ...start, holdout })).characteristics;
  expect(await ranking(2, 0.25)).toEqual(await ranking(3, 0.25));
  expect(await ranking(2, 0)).not.toEqual(await ranking(3, 0));
});

test('the denoising loss covers only the dates after training', async () => {
  const losses = await denoisingLoss(model, panel);
  expect(losses.map(({ date }) => date)).toEqual(panel.dates.slice(37));
  await expect(denoisingLoss(model, past)).rejects.toThrow(/no return after 2003-01-31/);
});

test("the paper's preset gives way to explicit settings, and runs", async () => {
  const paper = {
    width: 256,
    depth: 6,
    heads: 8,
    target: 'noise',
    learningRate: 1e-4,
    epochs: 1000,
    sparsity: 0,
  };
  expect(resolveTraining({ preset: 'paper' })).toMatchObject(paper);
  expect(resolveSampling({ preset: 'paper' })).toMatchObject({ sampler: 'ancestral', draws: 200 });
  const tiny = await trainDiffusion(past, { preset: 'paper', width: 16, depth: 1, steps: 3 });
  expect([tiny.stepsRun, tiny.architecture.width, tiny.architecture.slots]).toEqual([3, 16, 12]);
  expect((await sampleDiffusion(tiny, past, { preset: 'paper', samplingSteps: 5 })).scenarios).toHaveLength(
    200 * 12,
  );
});

test('a model with slots takes more assets, or fewer, than it was trained on', async () => {
  const slotted = await trainDiffusion(largestAssets(past, 10), { ...small, steps: 5, slotEmbedding: true });
  for (const count of [8, 12]) {
    expect((await sampleDiffusion(slotted, largestAssets(past, count), { draws: 24 })).ids).toHaveLength(
      count,
    );
    expect(await denoisingLoss(slotted, largestAssets(panel, count))).toHaveLength(4);
  }
});

test.each([
  [/5 characteristics, but the panel has 4/, () => trainDiffusion(past, { factors: 5 })],
  [/no characteristics/, () => trainDiffusion(selectCharacteristics(past, []))],
  [/Too few months to train on: there are 11/, () => trainDiffusion(knownAt(panel, 11))],
  [
    /loss became \w+ at step \d+.*Lower `learningRate`/,
    () => trainDiffusion(past, { ...small, learningRate: 1e12 }),
  ],
  [/`width` \(8\) must be a multiple of `heads` \(3\)/, () => trainDiffusion(past, { width: 8, heads: 3 })],
  [/ends with no signal/, () => trainDiffusion(past, { target: 'noise', schedule: 'cosine' })],
  [
    /needs about \d+ GB.*Lower `assets`/,
    () =>
      trainDiffusion(simulateMarket({ assets: 5000, months: 2, characteristics: 1 }).panel, {
        width: 2048,
        heads: 1024,
        depth: 48,
      }),
  ],
  [/no option "learningrate". Did you mean "learningRate"/, () => trainDiffusion(past, { learningrate: 1 })],
  [/no option "draw". Did you mean "draws"/, () => sampleDiffusion(model, past, { draw: 4 })],
  [/no option "thread". Did you mean "threads"/, () => denoisingLoss(model, panel, { thread: 1 })],
  [/no option "denoisers". Did you mean "denoiser"/, () => loadModel('model', { denoisers: [] })],
  [/other settings or data/, () => trainDiffusion(past, { resume: 'model.safetensors' })],
  [/returns must be.*37 entries/, () => trainDiffusion({ ...past, returns: past.returns.slice(1) })],
  [/returns must be.*41 entries/, () => denoisingLoss(model, { ...panel, returns: past.returns })],
  [/values must be.*members x char/, () => sampleDiffusion(model, { ...past, characteristics: ['beta'] })],
  [/support 2 at most/, () => trainDiffusion(past, { denoiser: 'implicit', factors: 4 })],
  [/`samplingSteps`/, () => sampleDiffusion(model, past, { samplingSteps: 0 })],
  [/at least 24 for 12 assets/, () => sampleDiffusion(model, past, { noise: 'balanced', draws: 22 })],
  [/would have seen the future/, () => sampleDiffusion(model, knownAt(panel, 35))],
  [/no characteristic "ivol"/, () => sampleDiffusion(model, selectCharacteristics(past, ['beta']))],
])('refuses with %s', async (message, attempt) => {
  const error = await attempt().catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

describe('model files', () => {
  const path = join(dir, 'model.safetensors');

  test('hold the whole model', async () => {
    await saveModel(path, model);
    expect(await loadModel(path)).toEqual(model);
  });

  test.each([
    ['cut short', (bytes) => bytes.subarray(0, -4), /cut short or damaged/],
    ['empty', () => '', /cut short or damaged/],
    [
      'with a changed weight',
      (bytes) => Buffer.concat([bytes.subarray(0, -1), Buffer.of(bytes.at(-1) ^ 1)]),
      /damaged/,
    ],
    [
      'from a later release',
      (bytes) => Buffer.from(bytes.toString('latin1').replace('"version":"1"', '"version":"9"'), 'latin1'),
      /version 9/,
    ],
  ])('are refused when %s', async (_, spoil, message) => {
    await saveModel(path, model);
    writeFileSync(path, spoil(readFileSync(path)));
    await expect(loadModel(path)).rejects.toThrow(message);
  });

  // Each fixture was saved by the release that introduced its version, beside the means that it gave then.
  test.each(['transformer-v1', 'implicit-v1'])('of format %s open and give the same draws', async (name) => {
    const fixture = (ending) => fileURLToPath(new URL(`fixtures/${name}.${ending}`, import.meta.url));
    const { date, ids, values, mean } = JSON.parse(readFileSync(fixture('json'), 'utf8'));
    const stored = await loadModel(fixture('safetensors'));
    const section = { members: Int32Array.from(ids.keys()), values: Float32Array.from(values) };
    const day = {
      dates: [date],
      assets: ids,
      characteristics: stored.characteristics,
      sections: [section],
      returns: [],
    };
    const options = { draws: 24, sampler: 'ddim', samplingSteps: 10, noise: 'independent' };
    expect([...(await sampleDiffusion(stored, day, options)).mean]).toEqual(
      mean.map((value) => expect.closeTo(value, 5)),
    );
  });
});

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { memberIds } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { backtest, baselines, ledoitWolf, recentReturns, summarise } from '@factorlab/portfolio';
import { ablate, backtestStudy, computeCell, inlineExecutor, planAblation, runStudy } from '@factorlab/study';
import { afterAll, describe, expect, test } from 'vitest';

const dir = mkdtempSync(join(tmpdir(), 'factorlab-study-'));
afterAll(() => rmSync(dir, { recursive: true }));

const { panel } = simulateMarket({ assets: 12, months: 40, characteristics: 9 });
const TINY = {
  steps: 20,
  width: 8,
  depth: 1,
  batch: 4,
  draws: 24,
  samplingSteps: 2,
  testMonths: 4,
  device: 'cpu',
};
const SMALL = { ...TINY, factors: [1, 3], baselines: ['equal-weight'] };

/** An executor that lists what it is asked to compute. */
function counting() {
  const labels = [];
  const run = (batch, job) => (
    labels.push(...batch.tasks.map(({ label }) => label)),
    inlineExecutor.run(batch, job)
  );
  return { labels, executor: { run } };
}

const stamps = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, statSync(join(folder, name)).ino]));

const holding = (count, more = {}) => ({
  name: 'My best/few',
  weights(past) {
    const ids = memberIds(past, past.dates.length - 1).slice(0, count);
    return { ids, weights: ids.map(() => 1 / count) };
  },
  ...more,
});

test("the README's example runs, in under 40 lines", () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(new URL('../README.md', import.meta.url), 'utf8'));
  expect(code.split('\n').length).toBeLessThan(40);
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const before = readdirSync(cwd);
  const printed = execFileSync(process.execPath, ['--input-type=module'], {
    input: code,
    cwd,
    encoding: 'utf8',
  });
  expect(stripVTControlCharacters(printed)).toMatch(/mlp-k1.*\d.*mlp-k3.*\d.*first-five.*\d.*\n[13]\n$/s);
  expect(readdirSync(cwd)).toEqual(before);
});

describe('a grid that grows', () => {
  test('computes only what is new, and ends as if it had been run whole', async () => {
    const out = join(dir, 'growing');
    await ablate(panel, { ...SMALL, out, threads: 1 });
    const before = stamps(join(out, 'baselines'));
    const grown = {
      ...SMALL,
      factors: [1, 2, 3],
      seeds: 2,
      baselines: ['equal-weight', 'empirical'],
      window: 20,
    };
    const { labels, executor } = counting();
    const summary = await ablate(panel, { ...grown, out, executor });
    expect(labels).toEqual(
      ['k1-seed2', 'k2-seed1', 'k2-seed2', 'k3-seed2'].map((cell) => `diffusion-${cell}`),
    );
    expect(stamps(join(out, 'baselines'))).toMatchObject(before);
    expect(summary).toEqual(await ablate(panel, { ...grown, threads: 2 }));

    await expect(ablate(panel, { ...SMALL, out })).rejects.toThrow(/extend `factors` from \[1,2,3\]/);
    await expect(ablate(panel, { ...grown, out, gamma: 5 })).rejects.toThrow(/another `gamma`/);
    await expect(ablate(panel, { ...grown, out, trainMonths: 20 })).rejects.toThrow(/another `trainMonths`/);
  });

  test('from one k keeps its model, and adds the validation that a choice needs', async () => {
    const out = join(dir, 'single');
    expect((await ablate(panel, { ...SMALL, factors: [1], out })).recommendedFactors).toBeNull();
    const before = stamps(join(out, 'models'));
    const { models } = await ablate(panel, { ...SMALL, out, threads: 1 });
    expect(stamps(join(out, 'models'))).toMatchObject(before);
    expect(models.map(({ validationLosses }) => validationLosses.length)).toEqual([7, 7]);
  });

  test('is refused once a limit is dropped', async () => {
    const options = { strategies: ['value-weight'], out: join(dir, 'limited'), threads: 1 };
    await backtestStudy(panel, { ...options, maxWeight: 0.1 });
    await expect(backtestStudy(panel, options)).rejects.toThrow(/another `maxWeight`/);
  });
});

test('a setting that has no effect is refused, and is neither recorded nor hashed', async () => {
  const out = join(dir, 'unused');
  await backtestStudy(panel, { strategies: ['empirical'], window: 12, out });
  const { settings, unused } = JSON.parse(readFileSync(join(out, 'run.json'), 'utf8'));
  expect(unused).toEqual(expect.arrayContaining(['sampler', 'halfLife', 'cvarLevel']));
  expect(unused.filter((name) => name in settings)).toEqual([]);
  await expect(backtestStudy(panel, { halfLife: 3 })).rejects.toThrow(/`halfLife` has no effect/);
  await expect(backtestStudy(panel, { maxweight: 0.1 })).rejects.toThrow(/Did you mean "maxWeight"/);
  await expect(ablate(panel, { factor: [1] })).rejects.toThrow(/Did you mean "factors"/);
  await expect(ablate(panel, { denoiser: 'implicite' })).rejects.toThrow(/Did you mean "implicit"/);
  await expect(ablate({ ...panel, returns: panel.returns.slice(1) })).rejects.toThrow(/returns/);
});

describe('plug-ins', () => {
  const costs = { buyCost: 20, sellCost: 30 };

  test('an estimator is traded as the baseline that it copies, with the costs given once', async () => {
    const estimator = { name: 'copy', estimate: (past) => ledoitWolf(recentReturns(past, { window: 12 })) };
    const options = { strategies: ['ledoit-wolf'], window: 12, gamma: 5, ...costs, threads: 1 };
    const { strategies, test } = await backtestStudy(panel, { ...options, estimator });
    const alone = baselines['ledoit-wolf']({ window: 12, gamma: 5, ...costs });
    const expected = summarise(await backtest(panel, alone, { from: test.from, ...costs }));
    expect(strategies).toEqual([expect.objectContaining(expected), expect.objectContaining(expected)]);
  });

  test('a strategy obeys the limits', async () => {
    const options = { strategies: ['equal-weight'], strategy: holding(2), threads: 1 };
    const holdings = async (more) =>
      (await backtestStudy(panel, { ...options, ...more })).strategies[1].effectiveHoldings;
    expect(await holdings({})).toBeCloseTo(2, 10);
    // Two assets at the cap, and the other ten share the rest.
    expect(await holdings({ maxWeight: 0.25 })).toBeCloseTo(1 / (2 * 0.25 ** 2 + 10 * 0.05 ** 2), 8);
  });

  test('results are reused only under a version, which a closure cannot outwit by default', async () => {
    const options = { strategies: ['equal-weight'], out: join(dir, 'closure'), threads: 1 };
    const holdings = async (strategy) =>
      (await backtestStudy(panel, { ...options, strategy })).strategies[1].effectiveHoldings;
    expect(await holdings(holding(2))).toBeCloseTo(2);
    expect(await holdings(holding(4))).toBeCloseTo(4);
    expect(await holdings(holding(2, { version: 1 }))).toBeCloseTo(2);
    expect(await holdings(holding(4, { version: 1 }))).toBeCloseTo(2);
    expect(await holdings(holding(4, { version: 2 }))).toBeCloseTo(4);
  });

  test('a module may export a function, and is loaded afresh once edited', async () => {
    const strategy = join(dir, 'mine.mjs');
    const run = async (row) => {
      writeFileSync(
        strategy,
        `export default (past) => ({ ids: [past.assets[past.sections.at(-1).members[${row}]]], weights: [1] });`,
      );
      return (await backtestStudy(panel, { strategies: ['equal-weight'], strategy, threads: 1 }))
        .strategies[1];
    };
    const first = await run(0);
    expect(first.name).toBe('mine');
    expect((await run(1)).mean).not.toBe(first.mean);
  });

  test('one that is malformed, or named like another, is refused', async () => {
    await expect(backtestStudy(panel, { strategy: { name: 'x' } })).rejects.toThrow(/method "weights"/);
    await expect(backtestStudy(panel, { estimator: 'absent.js' })).rejects.toThrow(
      /"absent.js" cannot be read/,
    );
    await expect(ablate(panel, { strategy: holding(2, { name: 'Empirical' }) })).rejects.toThrow(
      /Two strategies/,
    );
  });
});

test('an executor that queues gives no summary until its cells are finished', async () => {
  const queue = [];
  const executor = {
    run: async ({ tasks, data }) => void queue.push(...tasks.map((task) => () => computeCell(task, data))),
    async wait() {
      for (const compute of queue.splice(0)) await compute();
    },
  };
  const out = join(dir, 'queued');
  expect((await runStudy(await planAblation(panel, SMALL), { out, executor })).summary).toBeUndefined();
  expect(queue.splice(0)).toHaveLength(2);
  expect(await ablate(panel, { ...SMALL, out, executor })).toEqual(
    await ablate(panel, { ...SMALL, threads: 1 }),
  );
});

test.each([1, 2])('a signal stops a study on %i threads, and unlocks its folder', async (threads) => {
  const controller = new AbortController();
  const out = join(dir, `stopped-${threads}`);
  const onProgress = ({ stage }) => stage.includes('validating') && controller.abort();
  const options = { ...SMALL, steps: 1e6, out, threads, onProgress, signal: controller.signal };
  await expect(ablate(panel, options)).rejects.toMatchObject({ name: 'AbortError' });
  expect(readdirSync(out).filter((name) => /lock|summary/.test(name))).toEqual([]);
});

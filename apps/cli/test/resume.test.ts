import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Random } from '@factorlab/core';
import { loadModel } from '@factorlab/diffusion';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bin, workspace } from './cli.js';
import { ABLATE, cellStamps, contents, CURVE, gate, SIMULATE, start, TRAIN } from './fixtures/runs.js';

const { json, path, read, refusal, run } = workspace();
const lines = { ablate: ABLATE, train: TRAIN, curve: CURVE };
const command = (name, out) => `${lines[name]} --threads 2 --out ${out}`;
const launch = (name, out, env?) => start(path(), command(name, out).split(' '), env);
const duration = {};

beforeAll(() => {
  json(SIMULATE);
  for (const name of Object.keys(lines)) {
    const began = performance.now();
    json(command(name, `whole-${name}`));
    duration[name] = performance.now() - began;
  }
});

/** Kills a run's first process, alone, while one of its processes is busy with a half-written file. */
async function killAt(name, out, file, { passes = 0, signal = 'SIGKILL' } = {}) {
  const held = gate(path(`gate-${out}`), file, passes);
  onTestFinished(held.open);
  const { child, ended } = launch(name, out, held.env);
  await held.reached();
  child.kill(signal);
  // The gate is still shut, so an orphan would never end.
  expect((await ended).signal).toBe(signal);
  held.open();
}

describe('a killed run, run again, is an unbroken one', () => {
  // What is checked holds at every moment, so it does not matter where in its work a signal finds the run.
  async function killAtRandomAndFinish(name, out) {
    const random = new Random(1, name);
    const moments = Array.from({ length: 4 }, () => random.uniform()).sort((a, b) => a - b);
    let stamps = cellStamps(path(out));
    for (const [i, moment] of [...moments, undefined].entries()) {
      const { child, ended } = launch(name, out);
      const signal = i % 2 ? 'SIGKILL' : 'SIGINT';
      const timer = moment && setTimeout(() => child.kill(signal), 0.7 * moment * duration[name]);
      const end = await ended;
      clearTimeout(timer);
      expect(end.signal ?? end.status, end.stderr).toBeOneOf(moment ? [signal, 0] : [0]);
      expect(cellStamps(path(out))).toMatchObject(stamps);
      stamps = cellStamps(path(out));
    }
    expect(contents(path(out))).toEqual(contents(path(`whole-${name}`)));
  }

  test('ablate', async () => {
    await killAt('ablate', 'ablate', /k3-seed1.*safetensors$/, { passes: 1 });
    await killAtRandomAndFinish('ablate', 'ablate');
  });

  test('diffusion train', async () => {
    await killAt('train', 'train', /model\.safetensors$/, { passes: 2 });
    expect((await loadModel(path('train/model.safetensors'))).stepsRun).toBe(100);
    await killAtRandomAndFinish('train', 'train');
  });

  test('sdf curve', async () => {
    await killAt('curve', 'curve', /draw-3-.*json$/, { signal: 'SIGINT' });
    expect(Object.keys(cellStamps(path('curve'))).length).toBeGreaterThan(0);
    expect(readdirSync(path('curve/cells')).join()).toMatch(/draw-3-.*partial/);
    expect(refusal('report curve')).toMatch(/unfinished/);
    await killAtRandomAndFinish('curve', 'curve');
  });
});

test.each([
  [
    'backtest',
    'portfolio backtest market.csv --window 12 --strategies equal-weight,empirical',
    /empirical.*json$/,
  ],
  ['timing', 'forecast timing series.csv --features 8 --draws 2 --placebos 3', /draws-2-2.*json$/],
])('a killed %s keeps its finished cell, and ends as an unbroken run', async (name, line, cell) => {
  const random = new Random(1);
  const years = Array.from({ length: 70 }, (_, t) => [1950 + t, random.normal(), 0.1 * random.normal()]);
  writeFileSync(path('series.csv'), ['date,x,ret', ...years].join('\n'));
  const alone = `${line} --threads 1 --out`;
  const held = gate(path(`gate-${name}`), cell);
  onTestFinished(held.open);
  const { child, ended } = start(path(), `${alone} ${name}`.split(' '), held.env);
  await held.reached();
  child.kill('SIGKILL');
  await ended;
  const stamps = cellStamps(path(name));
  expect(Object.keys(stamps)).toHaveLength(1);
  for (const out of [name, `whole-${name}`]) json(`${alone} ${out}`);
  expect(cellStamps(path(name))).toMatchObject(stamps);
  expect(contents(path(name))).toEqual(contents(path(`whole-${name}`)));
});

test('the death of a cell process stops the run, and names the cell', async () => {
  const held = gate(path('gate'), /draw-2-.*json$/);
  onTestFinished(held.open);
  const { ended } = launch('curve', 'starved', held.env);
  process.kill((await held.reached())[0], 'SIGKILL');
  expect(await ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/draw-2 ended early \(SIGKILL\)/),
  });
});

describe('with no room to write', () => {
  test('a limit on file size leaves every result whole', () => {
    cpSync(path('whole-curve'), path('limited'), { recursive: true });
    const words = [process.execPath, bin, ...command('curve', 'limited').split(' ')];
    const { status, stderr } = spawnSync('sh', ['-c', 'ulimit -f 8 && exec "$@"', 'sh', ...words], {
      cwd: path(),
    });
    expect(String(stderr)).toMatch(
      /error: A limit on the size of files is reached, so "limited\/\S+" cannot be/,
    );
    expect(status).toBe(1);
    expect(contents(path('limited'))).toEqual(contents(path('whole-curve')));
  });

  test('a model that does not fit is not left cut short', () => {
    const words = [process.execPath, bin, ...command('train', 'cramped').split(' ')];
    const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 8 && exec "$@"', 'sh', ...words], { cwd: path() });
    expect(String(stderr)).toMatch(/error: A limit on the size of files is reached/);
    expect(readdirSync(path('cramped'))).toEqual(['run.json']);
    json(command('train', 'cramped'));
    expect(contents(path('cramped'))).toEqual(contents(path('whole-train')));
  });

  test('a full disk keeps the finished cells, and the run ends once there is room', ({ skip }) => {
    mkdirSync(path('disk'));
    if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', path('disk')]).status !== 0)
      skip('A small disk cannot be mounted here.');
    onTestFinished(() => void spawnSync('umount', [path('disk')]));
    cpSync(path('whole-curve'), path('disk/run'), { recursive: true });
    for (const name of readdirSync(path('disk/run/cells')).slice(1)) rmSync(path('disk/run/cells', name));
    const before = contents(path('disk/run'));
    // There is room for the record and for a part of a cell.
    writeFileSync(path('disk/spare'), 'x');
    expect(() => writeFileSync(path('disk/filler'), Buffer.alloc(5e6))).toThrow(/ENOSPC/);
    rmSync(path('disk/spare'));

    const { status, stderr } = run(command('curve', 'disk/run'));
    expect(stderr).toMatch(/error: draw-\d: The disk is full.*finished work is kept/);
    expect(status).toBe(1);
    expect(contents(path('disk/run'))).toEqual(before);
    rmSync(path('disk/filler'));
    json(command('curve', 'disk/run'));
    expect(contents(path('disk/run'))).toEqual(contents(path('whole-curve')));
  });
});

describe('a folder is refused, and left as it was,', () => {
  test('while another run is writing to it', async () => {
    const held = gate(path('gate'), /losses\.csv$/);
    onTestFinished(held.open);
    const { child, ended } = launch('train', 'busy', held.env);
    await held.reached();
    const before = contents(path('busy'));
    expect(refusal(command('train', 'busy'))).toContain(`Another run (process ${child.pid} `);
    expect(contents(path('busy'))).toEqual(before);
    held.open();
    expect((await ended).status).toBe(0);
    expect(contents(path('busy'))).toEqual(contents(path('whole-train')));
  });

  test('while another machine holds its lock', async () => {
    mkdirSync(path('remote'));
    writeFileSync(path('remote/.lock-7-login2'), '');
    expect(refusal(command('train', 'remote'))).toMatch(/process 7 on login2.*delete/);
    expect(readdirSync(path('remote'))).toEqual(['.lock-7-login2']);
  });

  test("if it holds a different run, or someone's own results", () => {
    const before = contents(path('whole-curve'));
    expect(refusal(`${command('curve', 'whole-curve')} --seed 2`)).toMatch(/different run.*another --seed/);
    expect(refusal(command('train', 'whole-curve'))).toMatch(/different run \("sdf curve"/);
    expect(contents(path('whole-curve'))).toEqual(before);
    mkdirSync(path('own'));
    writeFileSync(path('own/weights.csv'), 'mine');
    expect(refusal(command('curve', 'own'))).toMatch(/already holds "weights.csv"/);
    expect(readdirSync(path('own'))).toEqual(['weights.csv']);
    expect(read('own/weights.csv')).toBe('mine');
  });
});

describe('a stored run of version 1', () => {
  const stored = fileURLToPath(new URL('./fixtures/run-v1', import.meta.url));
  const cell = `cells/${readdirSync(`${stored}/cells`)[0]}`;
  const restore = () => cpSync(stored, path('stored'), { recursive: true });

  test('is redrawn', () => {
    restore();
    const { strategies } = json('report stored');
    expect(strategies.map(({ name }) => name)).toEqual(['diffusion-k1', 'diffusion-k3', 'equal-weight']);
    for (const { sharpe } of strategies)
      expect(read('stored/report.html')).toContain(`${sharpe.toFixed(2)} ±`);
  });

  const edit = (from, to) => (file) => writeFileSync(path(file), read(file).replace(from, to));
  const cut = (file) => truncateSync(path(file), 100);
  const changeDigit = edit(/(?<=0\.\d\d)\d(?=\d{8})/, (digit) => (Number(digit) + 1) % 10);
  test.each([
    ['run.json', 'cut short', cut, /cut short or damaged/],
    ['run.json', 'of a later version', edit('"version": 1', '"version": 2'), /version 2.*Upgrade/],
    ['summary.json', 'changed by a digit', changeDigit, /damaged. Run the command/],
    ['backtests.json', 'cut short', cut, /damaged. Run the command/],
    ['backtests.json', 'of another shape', edit(/.*/s, '{}'), /damaged. Run the command/],
    [cell, 'cut short', cut, /damaged. Delete it/],
    [cell, 'changed by a digit', changeDigit, /damaged. Delete it/],
  ])('is refused if its %s is %s', (name, _, damage, remedy) => {
    restore();
    damage(`stored/${name}`);
    const message = refusal('report stored');
    expect(message).toContain(`"stored/${name}"`);
    expect(message).toMatch(remedy);
  });
});

test('a folder whose cells were keyed by their place in the grid is taken over, with none computed again', () => {
  cpSync(path('whole-ablate'), path('earlier'), { recursive: true });
  const { unused, settings, ...record } = JSON.parse(read('earlier/run.json'));
  expect(unused).toContain('patience');
  writeFileSync(
    path('earlier/run.json'),
    JSON.stringify({ ...record, settings: { ...settings, patience: 500, solver: undefined } }),
  );
  for (const name of readdirSync(path('earlier/cells')))
    renameSync(
      path('earlier/cells', name),
      path('earlier/cells', name.replace(/\w+\.json$/, '0123456789ab.json')),
    );
  rmSync(path('earlier/models'), { recursive: true });
  expect(json(command('ablate', 'earlier'))).toEqual(JSON.parse(read('whole-ablate/summary.json')));
  expect(readdirSync(path('earlier'))).not.toContain('models');
});

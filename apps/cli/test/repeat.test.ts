// Every command that makes a run repeats from its run.json, in another folder, to the same files.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { Random } from '@factorlab/core';
import { beforeAll, expect, test } from 'vitest';
import { commandsOf, topics } from '../dist/commands/index.js';
import { bin, workspace } from './cli.js';
import { contents } from './fixtures/runs.js';

const { json, path } = workspace();
const TINY = '--steps 20 --width 8 --depth 1 --batch 4';
const SDF = 'market.csv --window 12';

const LINES = [
  `demo ${TINY} --assets 8 --months 30 --characteristics 9 --factors 2 --test-months 3 --sampling-steps 2 --threads 1`,
  `ablate market.csv ${TINY} --characteristics beta --draws 24 --sampling-steps 2 --strategy mine.mjs --denoiser net.mjs`,
  `diffusion train market.csv ${TINY} --preset paper --heads 2 --factors 2 --to 2002-06`,
  `diffusion train market.csv ${TINY} --denoiser net.mjs --to 2002-06`,
  'diffusion sample run-2 market.csv --date 2002-09 --sampling-steps 2',
  'diffusion sample run-3 market.csv --denoiser net.mjs --draws 24',
  'portfolio optimize --scenarios wide.csv --held held.csv --frontier 3 --gamma 4',
  'portfolio backtest wide.csv --strategies equal-weight --risk-free rates.csv --risk-free-units decimal',
  'portfolio backtest market.csv --strategies empirical --model run-2 --sampling-steps 2 --threads 1',
  'portfolio backtest market.csv --strategies equal-weight --model run-3 --denoiser net.mjs --draws 24',
  `sdf curve ${SDF} --complexity 2 --draws 1 --components 1`,
  'sdf fit wide.csv --window 12 --benchmarks rates.csv',
  `sdf weights ${SDF} --complexity 2 --draws 1 --date 2002-06`,
  `sdf factors ${SDF} --features 4`,
  'forecast timing series.csv --features 8 --draws 1 --placebos 3',
  'forecast timing series.csv --model linear --preset paper --from 2016 --placebos 3',
  'forecast weak-signals series.csv --simulations 2 --simulated-rows 20 --simulated-predictors 5',
  'forecast book book.csv --horizon 2',
  'forecast price late.csv --history early.csv',
  'forecast fair-value early.csv --steps 20 --lookback 4 --average 2',
];

beforeAll(() => {
  json('data simulate --assets 12 --months 40 --characteristics 9 --out market.csv');
  const random = new Random(1);
  const noise = (size) => size * random.normal();
  const write = (name, head, count, row) =>
    writeFileSync(path(name), [head, ...Array.from({ length: count }, (_, t) => row(t))].join('\n'));
  const month = (t) => new Date(Date.UTC(2012, t + 1, 0)).toISOString().slice(0, 10);
  const minute = (t) => new Date(Date.UTC(2020, 0, 1, 0, t)).toISOString();
  let price = 100;
  write('wide.csv', 'date,A,B,C', 80, (t) => [month(t), noise(0.05), noise(0.05), noise(0.05)]);
  write('rates.csv', 'date,bill', 80, (t) => [month(t), 0.001 + noise(0.002)]);
  write('held.csv', 'id,weight', 1, () => 'A,1');
  write('series.csv', 'date,x,ret', 90, (t) => [month(t), noise(1), noise(0.05)]);
  write('early.csv', 'time,close', 1000, (t) => [minute(t), (price += noise(0.1))]);
  write('late.csv', 'time,close', 100, (t) => [minute(1000 + t), (price += noise(0.1))]);
  const size = () => 1 + random.uniform();
  const quote = (t) => [1_600_000_000 + t, (price += noise(0.1)), size(), price + 0.1, size()];
  write('book.csv', 'timestamp,bid_price_1,bid_size_1,ask_price_1,ask_size_1', 300, quote);
  writeFileSync(
    path('mine.mjs'),
    'export default (past) => ({ ids: [past.assets[past.sections.at(-1).members[0]]], weights: [1] });',
  );
  writeFileSync(
    path('net.mjs'),
    `export default ({ tf }) => ({
      name: 'my net',
      parameters: ({ factors }) => ({ slopes: { shape: [factors, 1], group: 'characteristics' }, scale: { shape: [1] } }),
      forward: ({ slopes, scale }, { noisy, characteristics }) =>
        tf.add(tf.mul(noisy, scale), tf.reshape(tf.matMul(characteristics, slopes), noisy.shape)),
    });`,
  );
  mkdirSync(path('elsewhere'));
});

const nameOf = (line) => /^(demo|ablate|\S+ \S+)/.exec(line)[0];

test('the cases cover every command that has a run folder', async () => {
  const commands = (await Promise.all(Object.keys(topics).map(commandsOf))).flat();
  const withFolder = commands.filter(({ settings }) => 'parquet' in settings.shape);
  expect(new Set(LINES.map(nameOf))).toEqual(new Set(withFolder.map(({ name }) => name)));
});

test.each([...LINES.entries()])('%i: %s', (i, line) => {
  json(`${line} --out run-${i}`);
  const words = [bin, ...nameOf(line).split(' '), '--config', `../run-${i}/run.json`, '--out', `run-${i}`];
  const { status, stderr } = spawnSync(process.execPath, words, { cwd: path('elsewhere'), encoding: 'utf8' });
  expect(status, stderr).toBe(0);
  expect(contents(path(`elsewhere/run-${i}`))).toEqual(contents(path(`run-${i}`)));
});

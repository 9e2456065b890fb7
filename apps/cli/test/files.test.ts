// One market, with awkward names, saved in each ordinary way and given to the commands.
import { readdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Random } from '@factorlab/core';
import { panelToArrow } from '@factorlab/core/arrow';
import { readTable, simulateMarket, writeTable } from '@factorlab/data';
import { tableToIPC } from 'apache-arrow';
import { beforeAll, describe, expect, test } from 'vitest';
import { workspace } from './cli.js';

const { json, path, read, refusal } = workspace();

const IDS = [
  '=1+1',
  '@SUM(A1)',
  '<img src=x>',
  `O'Neil "B", Inc`,
  '$(echo a); b',
  '__proto__',
  'Nestlé',
  'a|b\\',
].sort();
const NAMES = ['<b>value</b>', '=2+2', `it's "x"`];
const FILES = ['a.csv', `<i>it's "$HOME" [1].tsv`, 'a.csv.gz', `it's *.parquet`, 'a.arrow'];
const TINY = '--steps 2 --width 8 --depth 1 --sampling-steps 2 --seeds 1 --threads 1';

/** As a German spreadsheet saves Unicode text, under a title. */
function saveAsSpreadsheet(file, head, rows) {
  const german = (cell) =>
    typeof cell === 'number' ? String(cell).replace('.', ',') : `"${cell.replaceAll('"', '""')}"`;
  const lines = ['My data', '', ...[head, ...rows].map((row) => row.map(german).join('\t'))];
  writeFileSync(path(file), `\uFEFF${lines.join('\r\n')}`, 'utf16le');
}

beforeAll(async () => {
  const { panel } = simulateMarket({ assets: 8, months: 30, characteristics: 3, seed: 2 });
  const assets = panel.assets.map((id, asset) => IDS[asset] ?? `é${id}`);
  const table = panelToArrow({ ...panel, assets, characteristics: NAMES });
  writeFileSync(path(FILES[4]), tableToIPC(table, 'file'));

  const head = table.schema.fields.map(({ name }) => name);
  const rows = table
    .toArray()
    .map((row) =>
      head.map((name) => (name === 'date' ? new Date(row.date).toJSON().slice(0, 10) : row[name])),
    );
  await writeTable(path(FILES[0]), head, rows);
  await writeTable(path(FILES[3]), head, rows.toReversed());
  writeFileSync(path(FILES[2]), gzipSync(read(FILES[0])));
  saveAsSpreadsheet(FILES[1], head, rows);
});

/** No name has become markup in a page, or a formula in a table. */
function expectOnlyText(out) {
  for (const name of readdirSync(path(out), { recursive: true })) {
    if (/\.(html|svg)$/.test(name)) expect(read(out, name), name).not.toMatch(/<img src=x|<b>value|<i>it/);
    if (name.endsWith('.csv')) expect(read(out, name), name).not.toMatch(/(^|,)"?[=@]/m);
  }
}

test('inspect finds the same panel in every format', { timeout: 60_000 }, () => {
  const [first, ...others] = FILES.map((file) => ({ ...json('data inspect', file), file: '', format: '' }));
  expect(first).toMatchObject({ dates: 30, characteristics: NAMES });
  for (const other of others) expect(other).toEqual(first);
});

test.each([
  ['portfolio backtest --window 12 --gamma 1000', FILES[3]],
  ['sdf curve --window 12 --complexity 0.5,3 --draws 1 --threads 1', FILES[4]],
  [`ablate --factors 1,3 --test-months 4 --validation-months 0 --window 12 ${TINY}`, FILES[0]],
])('%s gives one result, in which names stay text', { timeout: 120_000 }, async (line, file) => {
  const [one, two] = [file, FILES[1]].map((input, k) => {
    const out = `${line.split(' ')[0]} ${k} <i>it's $(echo a)`;
    json(line, input, '--out', out);
    expectOnlyText(out);
    return out;
  });
  for (const name of ['returns.csv', 'weights.csv']) expect(read(two, name)).toBe(read(one, name));
  const held = (await readTable(path(one, 'weights.csv'))).text('id');
  // A few stocks have delisted, and the new ones have plain ids.
  const awkward = [...new Set(held)].filter((id) => !id.startsWith('é'));
  expect(awkward.length).toBeGreaterThan(5);
  expect(IDS).toEqual(expect.arrayContaining(awkward));
});

/** Runs a command on two files, each given to the flags in `more` too, and expects the same tables from both. */
function expectSameTables(line, files, more = []) {
  const [one, two] = files.map((file, k) => {
    const out = `${line.split(' ', 2).join('-')}-${k}`;
    json(line, file, ...more.flatMap((flag) => [flag, file]), '--out', out);
    expectOnlyText(out);
    const tables = readdirSync(path(out)).filter((name) => name.endsWith('.csv'));
    return Object.fromEntries(tables.map((name) => [name, read(out, name)]));
  });
  expect(Object.values(one).join().split('\n').length).toBeGreaterThan(8);
  expect(two).toEqual(one);
}

test.each([
  ['sdf weights --window 12 --complexity 2 --draws 1 --threads 1', FILES[2]],
  ['sdf factors --window 12 --features 4 --threads 1', FILES[3]],
])('%s gives one result', { timeout: 60_000 }, (line, file) => expectSameTables(line, [file, FILES[1]]));

describe('a table of series gives one result', { timeout: 60_000 }, () => {
  const random = new Random(1);
  const days = Array.from({ length: 240 }, (_, t) =>
    new Date(Date.UTC(2020, 0, 1 + t)).toJSON().slice(0, 10),
  );
  let mid = 1000;
  const prices = days.map(() => (mid *= 1 + 0.01 * random.normal()));
  const noise = () => days.map(() => 0.01 * random.normal());
  const sizes = () => days.map(() => random.uniform());
  const book = {
    bid_price: prices,
    bid_size: sizes(),
    ask_price: prices.map((bid) => bid + 0.5),
    ask_size: sizes(),
  };
  const predictors = { ret: noise(), [NAMES[0]]: noise(), [NAMES[1]]: noise() };
  const wide = Object.fromEntries(NAMES.map((name) => [name, noise()]));
  const bars = {
    close: prices,
    [NAMES[0]]: prices.map((price) => price + 1),
    [NAMES[1]]: prices.map(() => 1000),
  };
  const SIMULATION = '--simulations 2 --simulated-rows 10 --simulated-predictors 2';

  test.each([
    ['forecast timing --features 8 --draws 1 --placebos 0', predictors],
    [`forecast weak-signals --window 220 ${SIMULATION}`, predictors],
    ['forecast book --horizon 86400', book],
    ['forecast price', bars, ['--forecasts']],
    [
      'forecast fair-value --lookback 4 --average 2 --steps 2 --device auto --engine onnx',
      bars,
      ['--forecasts'],
    ],
    ['sdf fit --window 12 --from 2020-08', wide],
    ['portfolio optimize --frontier 8 --scenarios', wide],
  ])('from %s', async (line, columns, more?) => {
    const head = ['date', ...Object.keys(columns)];
    const rows = days.map((day, t) => [day, ...Object.values(columns).map((values) => values[t])]);
    await writeTable(path('series.parquet'), head, rows);
    const dated = rows.map(([day, ...values]) => [day.split('-').reverse().join('.'), ...values]);
    // The order of scenarios changes the last bits of their sums.
    saveAsSpreadsheet('series.tsv', head, line.includes('optimize') ? dated : dated.toReversed());
    expectSameTables(line, ['series.parquet', 'series.tsv'], more);
  });
});

test('`sdf fit` takes factors for excess returns, and says so', () => {
  writeFileSync(path('factors.csv'), 'date,a,b\n2001,0.1,0\n2002,0,0.2\n2003,0.1,-0.1\n2004,0.2,0.1\n');
  expect(json('sdf fit factors.csv --window 2 --out fit')).toMatchObject({
    returns: 'excess',
    assumedExcess: true,
  });
  expect(read('fit/report.html')).toMatch(/annual excess returns.*right for long-short factors/);
});

test('--parquet adds a copy of each result to the same run', { timeout: 60_000 }, async () => {
  const line = 'portfolio backtest a.csv --window 12 --strategies equal-weight --out';
  json(`${line} twins`);
  const before = read('twins/weights.csv');
  json(`${line} twins --parquet`);
  expect(read('twins/weights.csv')).toBe(before);
  const [text, typed] = await Promise.all(
    ['csv', 'parquet'].map((end) => readTable(path(`twins/weights.${end}`))),
  );
  expect(typed.names).toEqual(['date', 'strategy', 'id', 'weight']);
  for (const name of typed.names) expect(typed.text(name)).toEqual(text.text(name));

  writeFileSync(path('returns.parquet'), 'mine');
  expect(refusal(`${line} . --parquet`)).toMatch(/already holds "returns.parquet"/);
});

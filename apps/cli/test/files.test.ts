// One market, with awkward names, saved in each ordinary way and given to the commands.
import { readdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { panelToArrow } from '@factorlab/core/arrow';
import { readTable, simulateMarket, writeTable } from '@factorlab/data';
import { tableToIPC } from 'apache-arrow';
import { beforeAll, expect, test } from 'vitest';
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
  const german = (cell) =>
    typeof cell === 'number' ? String(cell).replace('.', ',') : `"${cell.replaceAll('"', '""')}"`;
  const lines = ['My panel', '', ...[head, ...rows].map((row) => row.map(german).join('\t'))];
  writeFileSync(path(FILES[1]), `\uFEFF${lines.join('\r\n')}`, 'utf16le');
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

// Files that pandas, pyarrow and openpyxl wrote, by saved/make.py, and Arrow tables in memory.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { panelToArrow } from '@factorlab/core/arrow';
import { describe, expect, test, vi } from 'vitest';
import { readPanel, readTable, simulateMarket, writeTable } from '../src/index.js';
import { content, hasShared, refusal, scratch, shared } from './files.js';

const { path, save, saveParquet } = scratch();
const saved = (name) => fileURLToPath(new URL(`saved/${name}`, import.meta.url));
const clean = content(await readPanel(saved('panel.csv')));

test.each(readdirSync(saved('')).filter((name) => name.startsWith('panel')))(
  '%s is the same panel',
  async (name) => {
    expect(content(await readPanel(saved(name)))).toEqual(clean);
  },
);

test.each(['panel.xlsx', 'panel.zip', 'panel-plain.feather', 'panel-stream.arrow', 'panel-plain.parquet'])(
  '%s is refused if it is cut short',
  async (name) => {
    const bytes = readFileSync(saved(name));
    for (const lost of [8, 20, bytes.length >> 2, bytes.length >> 1]) {
      expect(await refusal(readPanel(save(bytes.subarray(0, -lost))))).toMatch(/cut short/);
    }
  },
);

test('a pandas period is its last day', async () => {
  const table = await readTable(saved('periods.parquet'));
  expect(table.names).toHaveLength(16);
  for (const name of table.names.slice(0, 8))
    expect(table.text(name), name).toEqual(table.text(`${name} end`));
});

test('a time keeps its zone', async () => {
  expect((await readTable(saved('panel-tokyo.parquet'))).text('date')[0]).toBe('2019-11-30 00:00:00+09:00');
});

describe('a Parquet time that was saved without its zone', () => {
  const datesOf = async (times, options?) => {
    const file = await saveParquet(`SELECT unnest([${times}]) AS date, 0.01 AS ret`);
    return (await readPanel(file, options)).dates;
  };

  test('is not moved to the day before', async () => {
    expect(await refusal(readPanel(saved('spark.parquet')))).toMatch(/"date".*`timeZone`/);
    expect(content(await readPanel(saved('spark.parquet'), { timeZone: 'Asia/Tokyo' }))).toEqual(clean);
    const london = "TIMESTAMPTZ '2020-03-01 00:00:00+00', TIMESTAMPTZ '2020-04-01 00:00:00+01'";
    expect(await refusal(datesOf(london))).toMatch(/`timeZone`/);
    expect(await datesOf(london, { timeZone: 'Europe/London' })).toEqual(['2020-03-01', '2020-04-01']);
    expect(await refusal(datesOf(london, { timeZone: 'London' }))).toMatch(/`timeZone`: expected a zone/);
  });

  test.each(["TIMESTAMP '# 23:00:00'", "TIMESTAMPTZ '# 00:00:00+00'", "TIMESTAMPTZ '# 00:00:00-05'"])(
    'needs no flag if it is like %s',
    async (time) => {
      const dates = ['2020-01-01', '2020-02-01'];
      expect(await datesOf(dates.map((date) => time.replace('#', date)))).toEqual(dates);
    },
  );
});

test('a formula gives its saved value, and is refused if it has none', async () => {
  const read = (table) => readTable(saved('formulas.xlsx'), { table });
  for (const sheet of ['P&L', 'Zero'])
    expect(await refusal(read(sheet))).toContain(`cell C3 of sheet "${sheet}": the formula has never been`);
  expect([...(await read('Saved')).numbers('b')]).toEqual([0.02, 0.04]);
  expect([...(await read('Blank')).numbers('b')]).toEqual([0.02, NaN]);
});

test("a workbook's times keep their minutes", async () => {
  const times = (await readTable(saved('formulas.xlsx'), { table: 'Minutes' })).times('time');
  expect([...times]).toEqual(Array.from({ length: 20 }, (_, k) => Date.UTC(2020, 0, 31, 23, 50 + k)));
});

test('a long Feather file is read whole', async () => {
  const values = (await readTable(saved('long.feather'))).numbers('x');
  expect(values).toHaveLength(100_000);
  expect(values.findIndex((value, row) => !Object.is(value, row % 7 ? row % 13 : NaN))).toBe(-1);
});

test('Parquet columns stay in step across row groups, with nulls and infinities', async () => {
  const file = await saveParquet(
    "SELECT i // 100 AS id, DATE '2000-01-01' + (i % 100)::INT AS date, 0.01 AS ret, nullif(i % 7, 0) AS a, " +
      "if(i % 11 = 0, 'inf'::DOUBLE, i) AS b, nullif(i % 5, 0)::VARCHAR AS c FROM range(130000) t(i)",
  );
  const wrong = (await readPanel(file)).sections.filter(({ members, values }, t) => {
    const ids = [...Array(1300).keys()].sort();
    const rows = Array.from(members, (asset) => 100 * ids[asset] + t);
    const expected = rows.flatMap((i) => [i % 7 || NaN, i % 11 ? i : NaN, i % 5 || NaN]);
    return members.length !== 1300 || expected.some((value, at) => !Object.is(value, values[at]));
  });
  expect(wrong).toHaveLength(0);
});

test('a Parquet column that is constant or empty has a value for each row', async () => {
  const table = await readTable(
    await saveParquet('SELECT 0.5::DOUBLE AS a, NULL::DOUBLE AS b FROM range(30000)'),
  );
  expect([new Set(table.numbers('a')), new Set(table.numbers('b'))]).toEqual([
    new Set([0.5]),
    new Set([NaN]),
  ]);
});

describe('a long Parquet read that is broken off', async () => {
  const file = await saveParquet(
    "SELECT i // 100 AS id, DATE '2000-01-01' + (i % 100)::INT AS date, 0.01 AS ret, i AS a, -i AS b FROM range(30000) t(i)",
  );

  test('rejects with the reason of its signal', async () => {
    const stop = new AbortController();
    const onProgress = () => stop.abort(new RangeError('enough'));
    await expect(readPanel(file, { signal: stop.signal, onProgress })).rejects.toThrow(RangeError);
  });

  test('lets the process exit', () => {
    const script = `const { readPanel } = await import(process.argv[1]);
      await readPanel(process.argv[2], { onProgress: () => process.exit(3) });`;
    const words = [
      '--input-type=module',
      '-e',
      script,
      new URL('../dist/index.js', import.meta.url).href,
      file,
    ];
    expect(spawnSync(process.execPath, words, { timeout: 60_000 }).status).toBe(3);
  });
});

test('`table` picks a sheet, or a file in an archive', async () => {
  expect(await refusal(readPanel(saved('panel.xlsx'), { table: 'faulty' }))).toMatch(/row 3: "none known"/);
  expect(await refusal(readPanel(saved('panel.xlsx'), { table: 'Daily' }))).toMatch(/"Monthly", "Faulty"/);
  expect(await refusal(readPanel(saved('several.zip')))).toMatch(/`table`.*"panel.csv"/);
  expect(content(await readPanel(saved('several.zip'), { table: 'panel.csv' }))).toEqual(clean);
  expect(await refusal(readPanel(saved('panel-plain.parquet'), { table: 'x' }))).toMatch(/single table/);
});

test("a decimal comma does not change a workbook's own numbers", async () => {
  expect(content(await readPanel(saved('panel.xlsx'), { decimal: 'comma' }))).toEqual(clean);
});

test('a changed digit in an archive is caught', async () => {
  const bytes = readFileSync(saved('several.zip'));
  bytes.write('5', bytes.indexOf('4766'));
  expect(await refusal(readPanel(save(bytes), { table: 'panel.csv' }))).toMatch(/corrupt/);
});

test('a panel comes back from Arrow unchanged, with the returns of assets that have left', async () => {
  const { panel } = simulateMarket({ assets: 80, months: 40, characteristics: 5 });
  expect(content(await readPanel(panelToArrow(panel)))).toEqual(panel);
});

test.each(['csv', 'parquet'])('writeTable keeps text and numbers in %s', async (extension) => {
  const names = ['date', '=id"', '7', "x'); --"];
  await writeTable(path(`table.${extension}`), names, [
    ['2020-01-31', '=1+1', 0.1 + 0.2, null],
    ['2020-02-29', '007', NaN, 1e-300],
  ]);
  const table = await readTable(path(`table.${extension}`));
  expect(table.names).toEqual(names);
  expect([table.text('date'), table.text('=id"')]).toEqual([
    ['2020-01-31', '2020-02-29'],
    ['=1+1', '007'],
  ]);
  expect([...table.numbers('7'), ...table.numbers(names[3])]).toEqual([0.1 + 0.2, NaN, NaN, 1e-300]);
});

test.each(['csv', 'parquet'])('a %s file that cannot fit in memory is refused', async (extension) => {
  const names = ['id', 'date', 'ret', ...Array.from({ length: 100 }, (_, j) => `x${j}`)];
  const rows = Array.from({ length: 500 }, (_, i) => [
    `A${i}`,
    '2020-01-31',
    ...names.slice(2).map(() => 0.01),
  ]);
  await writeTable(path(`large.${extension}`), names, rows);
  const limit = vi.spyOn(process, 'constrainedMemory').mockReturnValue(150_000);
  try {
    expect(await refusal(readPanel(path(`large.${extension}`)))).toMatch(
      /about [\d.]+ GB.*`characteristics`/,
    );
    expect((await readPanel(path(`large.${extension}`), { characteristics: ['x1'] })).assets).toHaveLength(
      500,
    );
  } finally {
    limit.mockRestore();
  }
});

describe.skipIf(!hasShared)('real files, as downloaded', () => {
  test("Goyal's workbook agrees with its CSV", async () => {
    const [book, text] = await Promise.all(
      ['.xlsx', '_Monthly.csv'].map((end) => readTable(`${shared}goyal-welch/PredictorData2020${end}`)),
    );
    expect([book.names, book.text('yyyymm')]).toEqual([text.names, text.text('yyyymm')]);
    expect(book.numbers('Index')).toEqual(text.numbers('Index'));
  });

  test("French's archive gives any of its tables", async () => {
    const options = { table: 'equal monthly' };
    const zipped = await readPanel(`${shared}french/49_Industry_Portfolios_CSV.zip`, options);
    expect([zipped.assets.length, zipped.dates[0]]).toEqual([49, '1926-07-31']);
    const plain = await readPanel(`${shared}french/49_Industry_Portfolios.csv`, options);
    expect(zipped.returns[0]).toEqual(plain.returns[0]);
  });
});

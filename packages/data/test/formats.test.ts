import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { isoDate } from '@factorlab/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseDate } from '../src/parse/dates.js';
import { csvCell, readPanel, readTable, simulateMarket, writeMarket } from '../src/index.js';
import { content, refusal, scratch } from './files.js';

const { dir, path, save, saveParquet, read } = scratch();

const ROWS = [
  ['id', 'date', 'ret', 'me', 'value'],
  ['10001', '2019-11-30', '0.01', '4766.18', '0.5'],
  ['10002', '2019-11-30', '-0.025', '900', ''],
  ['10001', '2019-12-31', '0.03', '5000', '-1.25'],
  ['10002', '2019-12-31', '0.125', '1012.5', '2'],
];
const written = (change?, delimiter = ',') =>
  ROWS.map((row, i) => row.map((cell, j) => change?.(cell, j, i) ?? cell).join(delimiter));
const body = (column, change) => written((cell, j, i) => (i > 0 && j === column ? change(cell) : cell));
const CLEAN = written();

describe('the same panel, saved another way', () => {
  const variants = {
    tabs: written(undefined, '\t'),
    'semicolons and decimal commas': written((cell) => cell.replace('.', ','), ';'),
    'quoted decimal commas': written((cell) => `"${cell.replace('.', ',')}"`),
    'a byte-order mark and CRLF': `\uFEFF${CLEAN.join('\r\n')}\r\n`,
    'mixed line endings': CLEAN.map((line, i) => line + ['\r', '\n', '\r\n'][i % 3]).join(''),
    'spaces and capitals': written((cell) => ` ${cell.toUpperCase().replace('VALUE', 'value')} `),
    'a pandas index': CLEAN.map((line, i) => `${i ? i - 1 : ''},${line}`),
    'titles, blank rows and a footnote': [
      'Returns, monthly',
      'My fund,,,,',
      '',
      CLEAN[0],
      ',,,,',
      ...CLEAN.slice(1),
      '',
      'Source: a vendor',
    ],
    'a trailing delimiter': CLEAN.map((line) => `${line},`),
    'thousands separators': body(3, (cell) => `"${Number(cell).toLocaleString('en-US')}"`),
    'percent signs': body(2, (cell) => `${100 * cell}%`),
    'ids as floats': body(0, (cell) => `${cell}.0`),
    'dates as 20191231': body(1, (cell) => cell.replaceAll('-', '')),
    'dates as 201912': body(1, (cell) => cell.replaceAll('-', '').slice(0, 6)),
    'US dates': body(1, (cell) => cell.replace(/(\d+)-(\d+)-(\d+)/, '$2/$3/$1')),
    'German dates': body(1, (cell) => cell.split('-').reverse().join('.')),
    'rows reversed': [CLEAN[0], ...CLEAN.slice(1).reverse()],
    'a column of notes': CLEAN.map((line, i) => `${line},${i ? '"a, ""b""\nc"' : 'notes'}`),
    'spaces around quotes': written((cell) => ` "${cell}" `),
    'a title that starts with a quote': ['"Value" stocks', ...CLEAN],
    'UTF-16': Buffer.from(`\uFEFF${CLEAN.join('\r\n')}`, 'utf16le'),
    'big-endian UTF-16': Buffer.from(`\uFEFF${CLEAN.join('\n')}`, 'utf16le').swap16(),
    gzip: gzipSync(CLEAN.join('\n')),
  };

  test('the clean file', async () => {
    expect(content(await read(CLEAN))).toEqual({
      dates: ['2019-11-30', '2019-12-31'],
      assets: ['10001', '10002'],
      characteristics: ['me', 'value'],
      returns: [Float64Array.of(0.01, -0.025), Float64Array.of(0.03, 0.125)],
      sections: [
        {
          members: Int32Array.of(0, 1),
          values: Float32Array.of(4766.18, 0.5, 900, NaN),
          size: Float64Array.of(4766.18, 900),
        },
        {
          members: Int32Array.of(0, 1),
          values: Float32Array.of(5000, -1.25, 1012.5, 2),
          size: Float64Array.of(5000, 1012.5),
        },
      ],
    });
  });

  test.each(Object.keys(variants))('%s', async (name) => {
    const panel = await read(variants[name]);
    const characteristics = panel.characteristics.map((column) => column.toLowerCase());
    expect(content({ ...panel, characteristics })).toEqual(content(await read(CLEAN)));
  });

  test.each([
    '*',
    "id::DOUBLE AS id, strftime(date, '%Y%m%d')::DOUBLE AS date, ret, me, value",
    'id, date::TIMESTAMP AS date, ret::VARCHAR AS ret, me::DECIMAL(9, 2) AS me, value::VARCHAR AS value, 7 AS __index_level_0__',
  ])('Parquet of %s', async (select) => {
    const file = await saveParquet(`SELECT ${select} FROM '${save(CLEAN)}'`);
    expect(content(await readPanel(file))).toEqual(content(await read(CLEAN)));
  });

  test.each(['NaN', 'NA', '.', 'B', 'C', '#N/A', '-99'])('%s is a missing return', async (mark) => {
    expect([...(await read(body(2, (cell) => (cell === '0.03' ? mark : cell)))).returns[1]]).toEqual([
      NaN,
      0.125,
    ]);
  });

  test('NA and C are tickers', async () => {
    expect((await read(body(0, (cell) => (cell === '10001' ? 'NA' : 'C')))).assets).toEqual(['C', 'NA']);
  });
});

test.each([
  ['2019-12-31T23:00:00-05:00', '2019-12-31'],
  ['2019/1/5', '2019-01-05'],
  ['31DEC2019', '2019-12-31'],
  ['31-Dec-99', '1999-12-31'],
  ['Tuesday, December 31, 2019', '2019-12-31'],
  ['1/31/29', '2029-01-31'],
  ['Feb 2020', '2020-02-29'],
  ['2019m2', '2019-02-28'],
  ['2019Q3', '2019-09-30'],
  ['1871', '1871-12-31'],
  ['12/31/2019 4:00 PM', '2019-12-31'],
  ['1577750400000', '2019-12-31'],
])('%s is %s', (text, iso) => expect(isoDate(parseDate(text, 'mdy'))).toBe(iso));

describe('a file that cannot be read says why', () => {
  const numbered = Array.from({ length: 5000 }, (_, i) => `${i},2019-12-31,0.01,1,${i}`);
  const zipped = gzipSync([CLEAN[0], ...numbered].join('\n'));
  test.each([
    [
      'an ambiguous date',
      ['date,A', '01/02/2020,0.01', '01/03/2020,0.02'],
      /line 2: "01\/02\/2020".*`dateOrder`/,
    ],
    [
      'an impossible date',
      body(1, (cell) => cell.replace('11-30', '11-31')),
      /line 2: "2019-11-31".*not a date/,
    ],
    ['a year of either century', ['date,A', '31-Dec-35,0.01'], /is not a date/],
    ['serial dates', ['date,A', '43830,0.01'], /counts days/],
    ['an ambiguous mark', ['date;A', '2020-01-31;1,234'], /"1,234".*`decimal`/],
    [
      'a word among numbers',
      body(4, (cell) => (cell === '2' ? 'two' : cell)),
      /line 5: "two" in column "value"/,
    ],
    [
      'an unknown word for a missing value',
      written((cell, j, i) => (j === 4 && i > 1 ? 'missing' : cell)),
      /line 3: "missing"/,
    ],
    ['a short row', [...CLEAN, '10001,2020-01-31,0.0'], /line 6 has 3 cells/],
    ['a long row', [...CLEAN, '10001,2020-01-31,0.01,4,766.18,1'], /line 6 has 6 cells/],
    [
      'an unclosed quote',
      [...CLEAN, '10001,2020-01-31,0.01,1,"2', '10002,2020-01-31,0.01,1,2'],
      /line 6: a quotation/,
    ],
    ['a repeated column', ['date,A,A', '2020-01-31,0.01,0.02'], /more than one column named "A"/],
    ['no header', ['2020-01-31,0.01,0.02', '2020-02-29,0.01,0.03'], /Add a row of column names/],
    ['no rows', [CLEAN[0]], /no rows/],
    ['nothing', '', /holds no table/],

    [
      'Latin-1 ids',
      Buffer.from('id,date,ret\nNestlé,2020-01-31,0.01', 'latin1'),
      /line 2: the text is not UTF-8/,
    ],
    ['half a gzip file', zipped.subarray(0, zipped.length / 2), /cut short/],
    ['half a Parquet file', 'PAR1 and no more of it', /cannot be read as Parquet/],
    ['half a workbook', 'PK\x03\x04', /cut short/],
    ['half a Feather file', 'ARROW1\0\0', /cut short/],
  ])('%s', async (_, text, message) => expect(await refusal(read(text))).toMatch(message));

  test('a Parquet file damaged in the middle', async () => {
    const whole = await saveParquet(
      "SELECT i // 100 AS id, DATE '2000-01-01' + (i % 100)::INT AS date, 0.01 AS ret, sqrt(i) AS x FROM range(400000) t(i)",
    );
    const bytes = readFileSync(whole);
    bytes.fill(255, Math.floor(bytes.length * 0.5), Math.floor(bytes.length * 0.95));
    expect(await refusal(readPanel(save(bytes)))).toMatch(/cannot be read as Parquet/);
  });

  test('a path that is not a file', async () => {
    expect(await refusal(readPanel(path('absent.csv')))).toMatch(/no such file/);
    expect(await refusal(readPanel(dir))).toMatch(/folder/);
  });

  test('the named settings settle what is ambiguous', async () => {
    const panel = await read(['date;A', '01/02/2020;1,234', '01/03/2020;1,500'], {
      dateOrder: 'dmy',
      decimal: 'comma',
      units: 'percent',
    });
    expect(panel.dates).toEqual(['2020-02-01', '2020-03-01']);
    expect(panel.returns[1][0]).toBe(0.015);
  });
});

test('paths and column names stay text', async () => {
  mkdirSync(path('id=7'));
  const select = (ret) => `SELECT 'A' AS id, '2020-01' AS date, ${ret} AS ret, 1 AS "x""); --'"`;
  await saveParquet(select(0.02), "id=7/it's 1x.parquet");
  const panel = await readPanel(await saveParquet(select(0.01), "id=7/it's [1]*.parquet"));
  expect([panel.assets, panel.characteristics, panel.returns[0][0]]).toEqual([['A'], [`x"); --'`], 0.01]);
});

test.each(['csv', 'csv.gz', 'parquet'])(
  'a simulated market reads back from %s unchanged',
  async (extension) => {
    const options = { assets: 60, months: 80, characteristics: 45, seed: 3 };
    const { out } = await writeMarket(path(`market.${extension}`), options);
    const panel = await readPanel(out);
    expect(content(panel)).toEqual(simulateMarket(options).panel);
    expect(panel.source.returns).toBe('excess');
    expect(readdirSync(dir).filter((name) => name.endsWith('.partial'))).toEqual([]);
  },
);

test('a write that is stopped leaves the earlier file whole', async () => {
  const out = save('earlier', 'kept.csv');
  const stop = new AbortController();
  await expect(writeMarket(out, { signal: stop.signal, onProgress: () => stop.abort() })).rejects.toThrow(
    /abort/,
  );
  expect(readFileSync(out, 'utf8')).toBe('earlier');
});

describe('a fault far down a long file is found on its line', () => {
  const rows = Array.from({ length: 30_000 }, (_, i) => `A${i},${i},1`);
  test.each([
    ['a short row', ['B,1'], /line 20002 has 2 cells/],
    ['a short row and a long one', ['B,1', 'C,1,2,3'], /line 20002 has 2 cells/],
    ['a long row', ['B,1,2,3'], /line 20002 has 4 cells/],
    ['a short row of quoted cells', ['"B","1"'], /line 20002 has 2 cells/],
    ['a row after blank lines and a quoted line break', ['', '"B', 'C",1,2', 'D,1'], /line 20005 has 2/],
    ['an unclosed quote', ['"B,1,2'], /line 20002: a quotation/],
    ['a stray quote', ['"B,1,2', 'C,1,2', '"D",1,2'], /line 20002: a quotation/],
  ])('%s', async (_, faulty, message) => {
    const file = save(['id,x,y', ...rows.toSpliced(20_000, 0, ...faulty)].join('\r\n'));
    expect(await refusal(readTable(file))).toMatch(message);
  });

  test('a last row that is cut short', async () => {
    expect(await refusal(readTable(save(['id,x,y', ...rows, 'B,1'])))).toMatch(/line 30002 has 2 cells/);
  });
});

describe('readTable', () => {
  test('keeps quotes that do not enclose a cell', async () => {
    const table = await readTable(save(['id,x', '"A" shares,1', '5" disks,2', '"a,",3', '"1,2"5,4']));
    expect(table.text('id')).toEqual(['"A" shares', '5" disks', 'a,', '"1,2"5']);
  });

  test('gives columns as numbers or text', async () => {
    const table = await readTable(save([';ID;Mean', '0;007;0,01', '1;10001,0;', '2;C;-1e-3']));
    expect([table.names, table.rows, table.find('mu', 'mean')]).toEqual([['ID', 'Mean'], 3, 'Mean']);
    expect(table.text('id')).toEqual(['007', '10001', 'C']);
    expect([...table.numbers('mean')]).toEqual([0.01, NaN, -0.001]);
    expect(() => table.numbers('sd')).toThrow(/no column "sd"/);
  });

  test('keeps the row labels of a matrix, first', async () => {
    expect((await readTable(save([',0,1', '0,1,0.5', '1,0.5,2']))).text('')).toEqual(['0', '1']);
    const table = await readTable(await saveParquet("SELECT 0.5 AS A, 'A' AS __index_level_0__"));
    expect(table.text(table.names[0])).toEqual(['A']);
  });

  test('reads back whatever csvCell wrote', async () => {
    const id = fc
      .string({ unit: fc.constantFrom(...`'=+-@",;\n aé`), minLength: 1 })
      .filter((text) => text === text.trim());
    const rows = fc.array(fc.tuple(id, fc.double({ noNaN: true, noDefaultInfinity: true })), {
      minLength: 1,
    });
    await fc.assert(
      fc.asyncProperty(rows, async (cells) => {
        const table = await readTable(save(['id,x', ...cells.map((row) => row.map(csvCell).join())]));
        expect(table.text('id')).toEqual(cells.map(([text]) => text));
        expect(Array.from(table.numbers('x'), (x) => x + 0)).toEqual(cells.map(([, x]) => x + 0));
      }),
      { seed: 1, numRuns: 60 },
    );
    expect(['=1+1', '-A', "'@x", -1].map(csvCell)).toEqual(["'=1+1", "'-A", "''@x", '-1']);
  });

  test('rounds decimals as JavaScript does, in a file of many pieces', async () => {
    const cells = Array.from({ length: 90_000 }, (_, i) => (Math.tan(i) + 0.5).toFixed(i % 19));
    const table = await readTable(
      save(['x,note', ...cells.map((cell) => `${cell},"one\r\ntwo"`)].join('\r\n')),
    );
    expect(table.numbers('x').findIndex((value, i) => value !== Number(cells[i]))).toBe(-1);
    expect(table.rows).toBe(cells.length);
  });
});

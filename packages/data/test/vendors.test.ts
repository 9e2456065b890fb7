// The layouts of CRSP, JKP, Gu, Kelly and Xiu, and Open Source Asset Pricing, with made-up numbers.
import { gzipSync } from 'node:zlib';
import { memberIds, nextReturns } from '@factorlab/core';
import { panelToArrow } from '@factorlab/core/arrow';
import { describe, expect, test } from 'vitest';
import { inspectPanel, priceFeatures, readPanel, writeFeatures } from '../src/index.js';
import { refusal, returnsOf, scratch, weekdays } from './files.js';

const { path, save, read } = scratch();

describe('CRSP', () => {
  const LEGACY = [
    'PERMNO,date,NAMEENDT,NEXTDT,DLAMT,DLSTCD,NWPERM,DLRET,PRC,VOL,RET,SHROUT,CFACPR,vwretd,bm',
    '1,20200131,,,,,,,-10,5,0.1,300,2,0.01,0.5',
    '1,20200228,20200228,20200302,4,560,77,-0.5,-8,5,-0.2,300,2,0.01,0.6',
    '2,20200131,,,,,,,20,5,C,100,1,0.01,0.7',
    '2,20200228,,,,,,,22,5,0.1,100,1,0.01,0.8',
    '2,20200331,,,,100,,A,11,5,-0.5,100,1,0.01,0.9',
    '3,20200131,,,,,,,,,,,,0.01,',
    '3,20200228,,,,,,,5,5,C,10,1,0.01,0.1',
    '3,20200331,,,,574,,-1,,,,10,1,0.01,0.1',
  ];

  test('a delisting return is compounded, and ends the listing', async () => {
    const panel = await read(LEGACY);
    expect([returnsOf(panel, '1')[1], returnsOf(panel, '3')[2]]).toEqual([
      expect.closeTo(0.8 * 0.5 - 1, 14),
      -1,
    ]);
    expect(panel.dates.map((_, t) => memberIds(panel, t))).toEqual([['1', '2'], ['2', '3'], ['2']]);
    expect(inspectPanel(panel).meanReturn).toBeCloseTo((0.1 - 0.6 + 0.1 - 0.5 - 1) / 5, 14);
  });

  test('it survives the making of characteristics', async () => {
    const panel = await readPanel((await writeFeatures(save(LEGACY), path('crsp.csv'))).out);
    expect([[...nextReturns(panel, 1)], memberIds(panel, 2)]).toEqual([[-0.5, -1], ['2']]);
  });

  test("only the user's own columns are characteristics, and size is price times shares", async () => {
    const panel = await read(LEGACY);
    expect([panel.characteristics, [...panel.sections[0].size]]).toEqual([['bm'], [3000, 2000]]);
    expect(await refusal(read(LEGACY, { characteristics: ['nwperm'] }))).toMatch(/dated later/);
  });

  test('CIZ returns hold their delisting return already, and a row repeats for each distribution', async () => {
    const panel = await read([
      'PERMNO,SecurityBegDt,SecurityEndDt,YYYYMM,MthCalDt,MthDelFlg,MthPrc,MthCap,MthPrevPrc,MthRet,MthCumFacPr,ShrOut,DelRet,DisDivAmt',
      '1,19990104,20200228,202001,20200131,N,10,900,9,0.1,2,90,,0.2',
      '1,19990104,20200228,202001,20200131,N,10,900,9,0.1,2,90,,0.3',
      '1,19990104,20200228,202002,20200228,P,7,630,10,-0.3,2,90,-0.3,',
    ]);
    expect([panel.characteristics, returnsOf(panel, '1'), memberIds(panel, 1)]).toEqual([
      [],
      [0.1, -0.3],
      [],
    ]);
    expect([...panel.sections[0].size]).toEqual([900]);
  });

  test('a stock that goes in the middle of a month of daily rows cannot be held at its end', async () => {
    const rows = weekdays('2021-02-01', 43).flatMap((day, t) => [
      `1,${day},0.01,`,
      ...(t < 40 ? [`2,${day},0,${t === 39 ? -0.4 : ''}`] : []),
    ]);
    const panel = await priceFeatures(save(['permno,date,ret,dlret', ...rows]));
    expect([returnsOf(panel, '2'), memberIds(panel, 1)]).toEqual([[0, -0.4], ['1']]);
  });
});

test("in Gu, Kelly and Xiu's layout a row's return is its response", async () => {
  const file = ['permno,DATE,mvel1,RET,mom1m,sic2', '1,20200131,50,0.1,0.3,35', '1,20200229,55,-0.2,0.1,35'];
  const panel = await read(file);
  expect(panel.dates).toEqual(['2019-12-31', '2020-01-31', '2020-02-29']);
  expect([panel.sections[1].size[0], panel.sections[1].values[1], nextReturns(panel, 1)[0]]).toEqual([
    55,
    Math.fround(0.1),
    -0.2,
  ]);
  expect((await read(file, { lagged: false })).dates[0]).toBe('2020-01-31');
});

test("JKP's rows from Compustat are screened out, with their returns, where CRSP covers the country", async () => {
  const file = [
    'id,eom,excntry,source_crsp,ret_exc_lead1m',
    '1,20200131,USA,1,0.1',
    '1,20200229,USA,0,40',
    '2,20200131,GBR,0,0.2',
  ];
  const panel = await read(file);
  expect([returnsOf(panel, '1'), panel.source.dropped.source_crsp]).toEqual([[NaN, 0.1, NaN], 1]);
  expect((await read(file, { country: 'GBR' })).assets).toEqual(['2']);
  expect((await readPanel(panelToArrow(panel))).source.returns).toBe('excess');
});

describe('a file of signals', () => {
  const SIGNALS = [
    'permno,yyyymm,BM',
    '1,202001,0.5',
    '1,202002,0.6',
    '2,202001,0.7',
    '2,202002,0.8',
    '9,202001,1',
  ];

  test('says that it has no returns', async () => {
    expect(await refusal(read(SIGNALS))).toMatch(/has no returns.*`returns`/);
    expect(await refusal(read(SIGNALS, { returns: save(['id,date,ret', 'X,2020-01-31,0']) }))).toMatch(
      /share no asset/,
    );
  });

  test.each([
    [
      'long, in percent',
      [
        'PERMNO,date,RET',
        '1,20200131,1',
        '1,20200228,10',
        '1,20200331,-20',
        '2,20200131,1',
        '2,20200228,0',
        '2,20200331,25',
      ],
      { units: 'percent' },
    ],
    ['wide, from the month after', ['date,1,2', '2020-02-29,0.1,0', '2020-03-31,-0.2,0.25'], {}],
    [
      'daily prices',
      [
        'date,1,2',
        ...weekdays('2020-01-02', 64).map((day) => `${day},${['10,8', '11,8', '8.8,10'][day[6] - 1]}`),
      ],
      {},
    ],
  ])("earns the next month's returns of another file: %s", async (_, lines, options) => {
    const panel = await read(SIGNALS, { returns: save(lines), ...options });
    expect([memberIds(panel, 0), [...panel.sections[1].values]]).toEqual([
      ['1', '2'],
      [0.6, 0.8].map(Math.fround),
    ]);
    expect([...nextReturns(panel, 0), ...nextReturns(panel, 1)]).toEqual(
      [0.1, 0, -0.2, 0.25].map((value) => expect.closeTo(value, 12)),
    );
  });
});

describe('units', () => {
  const quiet = weekdays('2021-01-04', 60).map((day, t) => `${day},${(0.08 * Math.sin(t * t)).toFixed(4)}`);

  test("a bond's daily percent is not taken for decimals", async () => {
    expect(await refusal(read(['date,A', ...quiet]))).toMatch(/`units`/);
  });

  test.each(['log_ret', 'LogReturn', 'ret (%)'])('a column named %s must say its units', async (name) => {
    expect(await refusal(read([`date,${name}`, '2020-01-31,0.01'], { return: name }))).toMatch(/`units`/);
  });

  test('log returns become simple ones', async () => {
    expect((await read(['date,A', `2020-01-31,${Math.log(0.5)}`], { units: 'log' })).returns[0][0]).toBe(
      -0.5,
    );
  });
});

test.each([
  [Buffer.from([0x72, 2, 1, 0, 3, 0]), /Stata file.*export delimited/],
  ['<stata_dta><header><release>118', /Stata file/],
  [Buffer.from(`${'00'.repeat(12)}c2ea8160b31411cf`, 'hex'), /SAS file.*read_sas/],
  ['HEADER RECORD*******LIBRARY HEADER RECORD', /SAS file/],
  [gzipSync(Buffer.from('580a000000030004', 'hex')), /R data file/],
  [' 2\n .001 .04\n .002 .05\n 1 1 1.0\n 1 2 .3\n 2 2 1.0\n', /OR-Library.*covariance/],
])('a format that is not read is named, with the way to convert it %#', async (bytes, message) => {
  expect(await refusal(read(bytes))).toMatch(message);
});

import { readFileSync } from 'node:fs';
import { memberIds, nextReturns, Random } from '@factorlab/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { inspectPanel, readPanel } from '../src/index.js';
import { JKP_153 } from '../src/vendors/jkp.js';
import { content, hasShared, refusal, returnsOf, scratch, shared } from './files.js';

const { save, read } = scratch();

/** Twelve assets over two years, with random returns, and more columns made from this month's and the next. */
function market(extra = {}, scale = 1) {
  const random = new Random(1);
  const rows = Array.from({ length: 12 }, (_, asset) => {
    const returns = random.normals(25).map((z) => 0.08 * z);
    return Array.from({ length: 24 }, (_, t) => [
      `S${asset}`,
      `${2018 + Math.floor(t / 12)}-${(t % 12) + 1}`,
      scale * returns[t],
      ...Object.values(extra).map((make) => make(returns[t], returns[t + 1], random)),
    ]);
  });
  return [['id', 'date', 'ret', ...Object.keys(extra)], ...rows.flat()].map((row) => row.join());
}
const noise = (_now, _next, random) => random.normal();

describe('a JKP file', () => {
  const JKP = [
    'id,eom,excntry,common,obs_main,primary_sec,exch_main,size_grp,me,ret,ret_exc_lead1m,be_me',
    '1.0,20191130,USA,1,1,1,1,large,900,0.5,0.01,0.3',
    '1.0,20191231,USA,1,1,1,1,large,800,0.5,-0.9,0.4',
    '1.0,20200131,USA,1,1,1,0,nano,80,0.5,0.2,4',
    '2.0,20191130,USA,1,1,1,1,nano,5,0.5,0.02,1',
    '2.0,20191130,USA,1,0,1,1,nano,5,0.5,0.07,1',
    '2.0,20200131,USA,1,1,1,1,micro,9,0.5,,1',
    '3.0,20191130,CAN,1,1,1,1,large,700,0.5,0.03,1',
    '4.0,20191130,USA,0,1,1,1,large,700,0.5,0.03,1',
  ];

  test("puts next month's return on next month, even for a row that fails a screen", async () => {
    const panel = await read(JKP);
    expect(panel.dates).toEqual(['2019-11-30', '2019-12-31', '2020-01-31', '2020-02-29']);
    expect(panel.dates.map((_, t) => memberIds(panel, t))).toEqual([['1', '2'], ['1'], ['2'], []]);
    expect(returnsOf(panel, '1')).toEqual([NaN, 0.01, -0.9, 0.2]);
    expect(returnsOf(panel, '2')).toEqual([NaN, 0.02, NaN, NaN]);
    expect(panel.characteristics).toEqual(['be_me']);
    expect(panel.source).toMatchObject({
      returns: 'excess',
      columns: { id: 'id', date: 'eom', nextReturn: 'ret_exc_lead1m', size: 'me' },
      dropped: { common: 1, obs_main: 1, primary_sec: 0, exch_main: 1, excntry: 1 },
    });
  });

  test('has screens that can be changed', async () => {
    expect(memberIds(await read(JKP, { dropNano: true }), 0)).toEqual(['1']);
    expect((await read(JKP, { country: 'can' })).assets).toEqual(['3']);
    expect(await refusal(read(JKP, { country: 'GBR' }))).toMatch(/excntry dropped 5.*`country`/);
    expect(await refusal(read(JKP, { screens: false }))).toMatch(/duplicate rows for "2"/);
  });

  test('is inspected', async () => {
    const found = inspectPanel(await read(JKP));
    expect(found).toMatchObject({
      assets: 2,
      dates: 3,
      to: '2020-01-31',
      frequency: 'monthly',
      returnGaps: 0.25,
    });
    expect(found.meanReturn).toBeCloseTo((0.01 - 0.9 + 0.02) / 3, 12);
    expect(found.means.be_me).toBeCloseTo(2.7 / 4, 6);
    expect(found.extremeReturns).toEqual([{ id: '1', date: '2020-01-31', return: -0.9 }]);
  });

  test('gives the 153 standard characteristics by default', async () => {
    const names = ['assets', ...JKP_153.toReversed()];
    const file = [`id,eom,ret_exc_lead1m,${names}`, `1,20191231,0.01,${names.map((_, j) => j)}`];
    expect((await read(file)).characteristics).toEqual(names.slice(1));
    const list = save(['characteristic,cluster', 'AGE,x', 'assets,y']);
    expect([...(await read(file, { characteristics: [list] })).sections[0].values]).toEqual([153, 0]);
    expect((await read(JKP, { characteristics: ['jkp153'] })).characteristics).toEqual(['be_me']);
  });

  test('is not made excess twice', async () => {
    expect(await refusal(read(JKP, { riskFree: '0.03' }))).toMatch(/already holds excess/);
  });
});

describe('the calendar', () => {
  test('a crash out of the screens still counts', async () => {
    const panel = await read([
      'id,date,ret,exch_main',
      'A,2020-01,0.01,1',
      'A,2020-02,-0.9,0',
      'B,2020-02,0,1',
    ]);
    expect([[...nextReturns(panel, 0)], memberIds(panel, 1)]).toEqual([[-0.9], ['B']]);
  });

  test('a missing month stays empty, for one asset or for all', async () => {
    const panel = await read([
      'id,date,ret',
      'A,2020-01,0.01',
      'A,2020-02,0.02',
      'A,2020-04,0.04',
      'B,2020-01,0.05',
      'B,2020-04,0.06',
    ]);
    expect(panel.dates).toEqual(['2020-01-31', '2020-02-29', '2020-03-31', '2020-04-30']);
    expect([returnsOf(panel, 'A'), returnsOf(panel, 'B')]).toEqual([
      [0.01, 0.02, NaN, 0.04],
      [0.05, NaN, NaN, 0.06],
    ]);
    expect(inspectPanel(panel).emptyDates).toEqual(['2020-03-31']);
  });

  test('rows of one month may carry different days', async () => {
    const rows = [
      'id,date,ret',
      'A,2020-01-31,0.01',
      'B,2020-01-30,0.02',
      'A,2020-02-28,0.03',
      'B,2020-02-12,0.04',
      'A,2020-03-31,0',
    ];
    const panel = await read(rows);
    expect(panel.dates).toEqual(['2020-01-31', '2020-02-28', '2020-03-31']);
    expect([...nextReturns(panel, 0)]).toEqual([0.03, 0.04]);
    expect(await refusal(read([...rows, 'A,2020-03-30,0']))).toMatch(
      /"A" on 2020-03-31 and 2020-03-30 \(line 6 and line 7\)/,
    );
  });

  test.each([
    ['days', '01-02 01-03 01-06 01-07', '01-02 01-03 01-06 01-07 01-08'],
    ['days with a hole', '01-02 01-03 03-02 03-03 03-04', '01-02 01-03 01-06 03-02 03-03 03-04 03-05'],
    ['weeks', '01-03 01-10 01-16 01-31', '01-03 01-10 01-16 01-23 01-31 02-07'],
    ['month starts', '01-01 02-01 04-01', '01-01 02-01 03-01 04-01 05-01'],
    ['quarters', '01-31 04-30 07-31', '01-31 04-30 07-31 10-31'],
  ])('%s', async (_, given, expected) => {
    const panel = await read(['date,lead', ...given.split(' ').map((day) => `2020-${day},0.01`)], {
      nextReturn: 'lead',
    });
    expect(panel.dates.map((date) => date.slice(5)).join(' ')).toBe(expected);
  });

  test('the order of rows is irrelevant, and so are later ones', async () => {
    const [head, ...rows] = market({ x: noise });
    const whole = content(await read([head, ...rows]));
    const shuffled = fc.shuffledSubarray(rows, { minLength: rows.length });
    await fc.assert(
      fc.asyncProperty(shuffled, async (order) => {
        expect(content(await read([head, ...order]))).toEqual(whole);
        const early = await read([head, ...order.filter((row) => row.includes(',2018-'))]);
        expect([early.sections, early.returns]).toEqual([
          whole.sections.slice(0, 12),
          whole.returns.slice(0, 12),
        ]);
      }),
      { seed: 1, numRuns: 8 },
    );
  });
});

describe('ids and columns', () => {
  test.each([
    [
      ['id,date,ret', 'A,2020-01,0.01', 'A,2020-01,0.01'],
      {},
      /duplicate rows for "A" on 2020-01-31 \(line 2 and line 3\)/,
    ],
    [['code,date,ret', 'A,2020-01,0.01', 'B,2020-01,0.01'], {}, /`id`/],
    [['id,date,ret', 'IBM,2020-01,0.01', 'ibm,2020-02,0.01'], {}, /"IBM", "ibm"/],
    [['id,date,ret', ',2020-01,0.01'], {}, /line 2 has no id/],
    [['id,date,gain', 'A,2020-01,0.01'], {}, /`return`.*"gain"/],
    [['id,ret', 'A,0.01'], {}, /`date`/],
    [['id,date,ret', 'A,2020-01,0.01'], { size: 'cap' }, /no column "cap" for `size`/],
    [['id,date,ret', 'A,2020-01,'], {}, /only missing values/],
  ])('%j is refused', async (rows, options, message) =>
    expect(await refusal(read(rows, options))).toMatch(message),
  );

  test('only what was known on the date is a characteristic', async () => {
    const never = [
      'Unnamed: 0',
      'permco',
      'gvkey',
      'shrcd',
      'year',
      'Adj. Close',
      'cfacpr',
      'me_lead1m',
      'fwd_ret_3m',
      'nextdt',
    ];
    const file = market(Object.fromEntries([...never, 'b', 'vol_adj_mom', 'a'].map((name) => [name, noise])));
    const panel = await read(file);
    expect(panel.characteristics).toEqual(['b', 'vol_adj_mom', 'a']);
    expect(Object.keys(panel.source.ignored)).toEqual(never);
    expect(await refusal(read(file, { characteristics: ['a', 'adj_close'] }))).toMatch(
      /"adj_close" is an adjusted level/,
    );
  });

  test.each([
    ['a copy', (_, next) => next],
    ['in percent, rounded', (_, next) => (100 * next).toFixed(1)],
    ['a sign, reversed', (_, next) => Number(next < 0)],
    ['at a correlation of 0.98', (_, next, random) => next + 0.016 * random.normal()],
    ['at a correlation of 0.75', (_, next, random) => next + 0.07 * random.normal()],
  ])("next month's return is refused by name: %s", async (_, leak) => {
    const file = market({ x: noise, quality: leak });
    expect(await refusal(read(file))).toMatch(/"quality" ranks assets as next period's return does/);
    expect((await read(file, { characteristics: ['quality'] })).characteristics).toEqual(['quality']);
  });

  test("a strong predictor and this month's return are not", async () => {
    const file = market({
      reversal: (now) => now,
      signal: (_, next, random) => next + 0.2 * random.normal(),
    });
    expect((await read(file)).characteristics).toEqual(['reversal', 'signal']);
  });

  test('what comes after many missing values or whole numbers is read properly', async () => {
    const rows = Array.from({ length: 2000 }, (_, i) => `${i},2020-01,0.01,1,`);
    const panel = await read(['id,date,ret,x,remark', ...rows, 'Z,2020-01,0.01,0.4,merged']);
    expect([panel.characteristics, panel.sections[0].values.at(-1)]).toEqual([['x'], Math.fround(0.4)]);
  });
});

describe('a wide file', () => {
  test('has as members the assets with a return on the date', async () => {
    const panel = await read([
      ',RF,ID,DAY',
      '2020-01-31,0.01,,0.02',
      '2020-02-29,,0.03,0.02',
      '2020-03-31,0.04,0.05,',
    ]);
    expect(panel.dates.map((_, t) => memberIds(panel, t))).toEqual([
      ['DAY', 'RF'],
      ['DAY', 'ID'],
      ['ID', 'RF'],
    ]);
    expect(returnsOf(panel, 'RF')).toEqual([0.01, NaN, 0.04]);
  });

  const STACKED = [
    'This file was created by hand, for a test, in the style of a well-known library.',
    '',
    '  Value Weighted Returns -- Monthly',
    ',Food ,Beer',
    '202001,   1.50, -99.99',
    '202002,  -2.00,   0.50',
    '',
    '  Value Weighted Returns -- Annual',
    ',Food ,Beer',
    '  2020,  25.00,  -999',
  ];

  test("in French's style gives its first table, or another by name", async () => {
    expect((await read(STACKED)).returns).toEqual([
      Float64Array.of(NaN, 0.015),
      Float64Array.of(0.005, -0.02),
    ]);
    expect(returnsOf(await read(STACKED, { table: 'annual' }), 'Food')).toEqual([0.25]);
    expect(await refusal(read(STACKED, { table: 'value' }))).toMatch(/2 tables.*-- Monthly/);
  });
});

describe('units and the risk-free rate', () => {
  const QUARTER = ['date,A', '2020-01-31,0.01', '2020-02-28,0.02', '2020-03-31,0.03'];
  const rates = (name, ...values) =>
    save([`month,${name}`, ...values.map((value, t) => `20200${t + 1},${value}`)]);
  const expectReturns = (panel, expected) =>
    expect(returnsOf(panel, 'A')).toEqual(expected.map((value) => expect.closeTo(value, 12)));

  test('percent is refused until it is declared', async () => {
    expect(await refusal(read(market({}, 100)))).toMatch(/looks like percent.*`units`/);
    expect(await refusal(read([...QUARTER, '2020-04-30,-2.5']))).toMatch(/line 5.*`units`/);
    expect((await read(market({}, 100), { units: 'percent' })).returns[3][2]).toBeCloseTo(
      (await read(market())).returns[3][2],
      15,
    );
  });

  test.each(['0.06', '6%'])('a yearly rate of %s is converted to the period', async (riskFree) => {
    const panel = await read(QUARTER, { riskFree });
    expectReturns(
      panel,
      [0.01, 0.02, 0.03].map((value) => value - 0.004867550565343),
    );
    expect(panel.source.returns).toBe('excess');
  });

  test('a file of rates is matched by month, and compounded over longer periods', async () => {
    const riskFree = rates('rf', 0.001, 0.002, 0.003, 0.01, 0.01, 0.01);
    const options = { riskFree, riskFreeUnits: 'decimal' };
    expectReturns(await read(QUARTER, options), [0.009, 0.018, 0.027]);
    expectReturns(await read(['date,A', '2020Q1,0', '2020Q2,0'], options), [-0.006011006, -0.030301]);
  });

  test('a bare file of rates must say how they are written', async () => {
    const riskFree = rates('rf', 0.005, 0.005, 0.005);
    expect(await refusal(read(QUARTER, { riskFree }))).toMatch(/`riskFreeUnits`/);
    const monthly = 1.005 ** (1 / 12) - 1;
    expectReturns(
      await read(QUARTER, { riskFree, riskFreeUnits: 'yearly-decimal' }),
      [0.01, 0.02, 0.03].map((value) => value - monthly),
    );
    expect(await refusal(read(QUARTER, { riskFreeUnits: 'percent' }))).toMatch(
      /no effect without `riskFree`/,
    );
  });

  test('a daily rate carries over a bond holiday, and serves monthly returns too', async () => {
    const days = Array.from({ length: 91 }, (_, t) => new Date(Date.UTC(2020, 0, 1 + t)))
      .filter((day) => day.getUTCDay() % 6)
      .map((day) => day.toISOString().slice(0, 10));
    const riskFree = save([
      'observation_date,DTB3',
      ...days.map((day) => `${day},${day === '2020-01-20' ? '.' : day < '2020-01-20' ? 3 : 6}`),
    ]);
    const options = { riskFree, riskFreeUnits: 'yearly-percent' };
    const daily = await read(['date,A', '2020-01-17,0', '2020-01-20,0', '2020-01-21,0'], options);
    expectReturns(
      daily,
      [1.03, 1.03, 1.06].map((gross) => 1 - gross ** (1 / 252)),
    );
    expect(returnsOf(await read(QUARTER, options), 'A')[2]).toBeCloseTo(1.03 - 1.06 ** (1 / 12), 12);
    expect(await refusal(read(['date,A', '2020-04-20,0', '2020-04-21,0'], options))).toMatch(
      /no risk-free rate for 2020-04-20/,
    );
  });

  test('doubtful rates are refused', async () => {
    expect(await refusal(read(QUARTER, { riskFree: '3' }))).toMatch(/0.03 or 3%/);
    expect(
      await refusal(read(QUARTER, { riskFree: rates('rf', 0.001, 0.002), riskFreeUnits: 'decimal' })),
    ).toMatch(/no risk-free rate for 2020-03-31/);
    const riskFree = rates('TB3MS', 6, 6, 6);
    expect(await refusal(read(QUARTER, { riskFree }))).toMatch(/`riskFreeUnits`/);
    expect((await read(QUARTER, { riskFree, riskFreeUnits: 'yearly-percent' })).returns).toEqual(
      (await read(QUARTER, { riskFree: '6%' })).returns,
    );
  });
});

describe.skipIf(!hasShared)('real files', () => {
  const factors = `${shared}french/F-F_Research_Data_Factors.csv`;

  test("French's files, as downloaded", async () => {
    const panel = await readPanel(factors);
    expect([panel.assets, panel.dates[0], panel.source.returns]).toEqual([
      ['HML', 'Mkt-RF', 'SMB'],
      '1926-07-31',
      'excess',
    ]);
    const industries = await readPanel(`${shared}french/49_Industry_Portfolios.csv`);
    const found = inspectPanel(industries);
    expect([found.assets, found.frequency, found.assetsPerDate.fewest < 49]).toEqual([49, 'monthly', true]);
    expect(found.meanReturn).toBeCloseTo(0.01, 2);
  });

  test("Goyal's risk-free rate needs no flag", async () => {
    const riskFree = `${shared}goyal-welch/PredictorData2024.csv`;
    const [[goyal]] = (await read(['date,A', '2000-01,0', '2000-02,0'], { riskFree })).returns;
    expect(goyal).toBeCloseTo(-0.0041, 3);
  });

  test("stocks in excess of French's rate", async () => {
    const file = `${shared}stocks/wiki_monthly.csv.gz`;
    const [total, excess] = [await readPanel(file), await readPanel(file, { riskFree: factors })];
    const rate = readFileSync(factors, 'utf8').match(/^200002,.*,(.*)/m)[1] / 100;
    expect(total.returns[1][0] - excess.returns[1][0]).toBeCloseTo(rate, 12);
    expect(total.characteristics.filter((name) => name.startsWith('adj'))).toEqual([]);
    // pandas.read_csv(file).ret.mean()
    expect(inspectPanel(total).meanReturn).toBeCloseTo(0.01318366, 8);
  });

  test("the names in JKP's stock export", async () => {
    const names = readFileSync(`${shared}jkp/stock_file_columns.txt`, 'utf8').trim().split(/\s+/);
    const row = names.map((name) => ({ eom: 20191231, excntry: 'USA', ret: 0.01 })[name] ?? 1);
    expect((await read([names.join(), row.join()])).characteristics).toHaveLength(153);
  });

  test("JKP's factors, long in Parquet and wide in CSV", async () => {
    const long = await readPanel(`${shared}jkp/US_factors_SAS.parquet`);
    const wide = await readPanel(`${shared}jkp/usa_factors_monthly_vw_cap_wide.csv`);
    expect([long.assets, long.dates]).toEqual([wide.assets, wide.dates]);
    expect(long.sections.map(({ members }) => members.length)).toEqual(
      wide.sections.map(({ members }) => members.length),
    );
  });
});

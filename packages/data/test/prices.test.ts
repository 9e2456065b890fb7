import { memberIds, Random } from '@factorlab/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { inspectPanel, priceFeatures, readPanel, readPriceSeries, writeFeatures } from '../src/index.js';
import { content, hasShared, monthEnds, refusal, returnsOf, scratch, shared, weekdays } from './files.js';

const { path, save, saveParquet, read } = scratch();

function walk(seed, length, volatility = 0.015, start = 40) {
  const random = new Random(seed);
  let price = start;
  return Array.from({ length }, () => (price *= Math.exp(volatility * random.normal())));
}
const ratios = (prices) => prices.map((price, t) => price / prices[t - 1] - 1);
const close = (values) => values.map((value) => (Number.isNaN(value) ? NaN : expect.closeTo(value, 10)));

const days = weekdays('2021-01-04', 90);
const [a, b] = [walk(1, 90), walk(2, 90)];
const table = (head, row, dates = days) => [head, ...dates.map((date, t) => [date, ...row(t)].join())];

describe('one pair of price series', async () => {
  const long = [
    'ticker,date,adj_close',
    ...days.flatMap((day, t) => [`A,${day},${a[t]}`, `B,${day},${b[t]}`]),
  ];
  const clean = content(await read(long));

  test('gives returns, and can be bought from the first price', () => {
    expect([returnsOf(clean, 'A'), memberIds(clean, 0)]).toEqual([ratios(a), ['A', 'B']]);
  });

  const byField = (t) => [a[t], b[t], 1000, 2000];
  const byTicker = (t) => [a[t], 1000, b[t], 2000];
  test.each([
    ['wide', table('Date,B,A', (t) => [b[t], a[t]])],
    ['yfinance', table('Price,Close,Close,Volume,Volume\nTicker,A,B,A,B\nDate,,,,', byField)],
    ['yfinance by ticker', table('Ticker,A,A,B,B\nPrice,Close,Volume,Close,Volume\nDate,,,,', byTicker)],
    ['older yfinance', table(',Adj Close,Adj Close,Volume,Volume\n,A,B,A,B\nDate,,,,', byField)],
    ['yfinance with its index reset', table('Date,Close,Close,Volume,Volume\n,A,B,A,B', byField)],
    [
      'merged cells under a title',
      table('My prices,,,,\n\nPrice,Close,,Volume,\nTicker,A,B,A,B\nDate,,,,', byField),
    ],
    ['quantmod', table('Index,A.Adjusted,A.Volume,B.Adjusted,B.Volume', byTicker)],
    [
      'Stooq',
      [
        '<TICKER>,<PER>,<DATE>,<TIME>,<HIGH>,<CLOSE>,<VOL>,<OPENINT>',
        ...long
          .slice(1)
          .map((row) => row.replaceAll('-', '').replace(/,(\d+),(.*)/, ',D,$1,000000,99,$2,5,0')),
      ],
    ],
    [
      'semicolons and decimal commas',
      table('Date,A,B', (t) => [a[t], b[t]]).map((row) => row.replaceAll(',', ';').replaceAll('.', ',')),
    ],
    [
      'empty holidays, newest first',
      [
        'Date,A,B',
        '2021-01-09,,',
        ...table('', (t) => [a[t], b[t]])
          .slice(1)
          .reverse(),
        '2021-01-01,null,null',
      ],
    ],
  ])('is the same panel in this form: %s', async (_, lines) => {
    expect(content(await read(lines))).toEqual(clean);
  });

  test("is the same in Parquet, under pandas' names for two levels", async () => {
    const values = days.map((day, t) => `(DATE '${day}', ${a[t]}::DOUBLE, ${b[t]}::DOUBLE)`);
    const panel = await readPanel(
      await saveParquet(`FROM (VALUES ${values}) t("Date", "('Close', 'A')", "('Close', 'B')")`),
    );
    expect(returnsOf(panel, 'B')).toEqual(close(ratios(b)));
  });

  test('gives the same characteristics directly as by way of a file', async () => {
    const file = save(
      table('Price,Adj Close,Adj Close,Close,Close,Volume,Volume\nTicker,A,B,A,B,A,B', (t) => [
        a[t],
        b[t],
        ...byField(t),
      ]),
    );
    const { out } = await writeFeatures(file, path('features.parquet'));
    const derived = await readPanel(file, { derive: true });
    expect(content(derived)).toEqual(content(await readPanel(out)));
    expect([derived.source.derived, derived.characteristics[0]]).toEqual([true, 'log_size']);
    expect((await readPanel(file, { derive: true, characteristics: ['ret_1_0'] })).characteristics).toEqual([
      'ret_1_0',
    ]);
  });
});

test("Investing.com's months are read newest first, with volumes in K and M", async () => {
  const prices = walk(3, 14, 0.04, 3000).map((price) => Number(price.toFixed(2)));
  const rows = monthEnds(14).map(
    (date, t) =>
      `"${date.slice(5, 7)}/01/${date.slice(0, 4)}","${prices[t].toLocaleString('en', { minimumFractionDigits: 2 })}","9,000.00","1.25${t % 2 ? 'K' : 'M'}","0.10%"`,
  );
  const file = save(['\uFEFF"Date","Price","High","Vol.","Change %"', ...rows.reverse()], 'gold.csv');
  const panel = await readPanel(file);
  expect([returnsOf(panel, 'gold'), panel.characteristics]).toEqual([ratios(prices), []]);
  expect((await priceFeatures(file)).sections.slice(0, 2).map(({ size }) => size[0])).toEqual([
    1.25e6 * prices[0],
    1250 * prices[1],
  ]);
});

test('weekly prices make monthly characteristics, and no daily ones', async () => {
  const fridays = days.filter((_, t) => t % 5 === 4);
  const panel = await priceFeatures(save(table('Date,Close', (t) => [a[t]], fridays)));
  expect(panel.dates).toEqual(['2021-01-31', '2021-02-28', '2021-03-31', '2021-04-30']);
  expect(panel.returns[1][0]).toBe(a[7] / a[3] - 1);
  expect(panel.characteristics.filter((name) => name.startsWith('daily'))).toEqual([]);
});

describe('prices and returns in a wide file', () => {
  const months = monthEnds(30);
  const wide = (...series) =>
    table(`date,${series.map((_, j) => 'ABC'[j])}`, (t) => series.map((values) => values[t]), months);
  const returns = ratios(walk(4, 31, 0.05)).slice(1);

  test('are told apart, or the units are asked for', async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(), fc.constantFrom(0.002, 0.09, 3, 250), async (seed, start) => {
        const prices = walk(seed, 30, 0.05, start);
        const panel = await read(wide(prices, walk(seed + 1, 30, 0.05, start))).catch((error) => {
          expect([start < 1, error.message]).toEqual([true, expect.stringContaining('`units` to prices')]);
          return read(wide(prices), { units: 'prices' });
        });
        expect(returnsOf(panel, 'A')).toEqual(ratios(prices));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test('are not mixed, though cash may stand beside other returns', async () => {
    expect(await refusal(read(wide(returns, walk(5, 30))))).toMatch(/like prices \("B"\).*not \("A"\)/);
    expect(returnsOf(await read(wide(returns, walk(5, 30, 0.02, 0.003))), 'A')).toEqual(returns);
    expect(await refusal(read(wide(returns.map((value) => 1 + value))))).toMatch(/take 1 off/);
  });

  test('a column named like returns that holds prices is refused', async () => {
    const file = table('date,ret', (t) => [a[t]], months);
    expect(await refusal(read(file))).toMatch(/"ret" .* like prices/);
    expect((await read(file, { units: 'prices' })).returns[1][0]).toBe(a[1] / a[0] - 1);
  });
});

describe('splits and dividends', () => {
  const split = (ratio) => a.map((price, t) => (t < 40 ? price * ratio : price));
  const onEvent = (value, otherwise) => (t) => (t === 40 ? value : otherwise);
  const returnsFrom = async (head, ...columns) =>
    (await read(table(`date,${head}`, (t) => columns.map((column) => column[t] ?? column(t))))).returns.map(
      ([value]) => value,
    );

  test.each([
    ['prc,cfacpr', split(1.5).map((price, t) => (t % 7 ? price : -price)), (t) => (t < 40 ? 3 : 2)],
    ['DlyPrc,DlyCumFacPr', split(1.05), (t) => (t < 40 ? 1.05 : 1)],
    ['prc,facpr', split(2), onEvent(1, '')],
    ['close,split_coefficient', split(1 / 4), onEvent(0.25, 1)],
    ['close,Split Ratio', split(3), onEvent(1 / 3, 1)],
    ['close,Stock Splits', split(2), onEvent(2, 0)],
    ['close,splitFactor', a, onEvent(2, 1)],
  ])('are undone just once: %s', async (head, prices, factor) => {
    expect(await returnsFrom(head, prices, factor)).toEqual(close(ratios(a)));
  });

  test("a dividend is added to a raw close, and not to yfinance's adjusted one", async () => {
    const paid = ratios(a).with(40, (a[40] + 0.5) / a[39] - 1);
    expect(await returnsFrom('close,dividend', a, onEvent(0.5, 0))).toEqual(close(paid));
    expect(await returnsFrom('Close,Dividends,Stock Splits', a, onEvent(0.5, 0), onEvent(2, 0))).toEqual(
      ratios(a),
    );
  });

  test.each([5 / 4, 4 / 3, 3 / 2, 2, 7, 4 / 5, 1 / 2, 1 / 10])(
    'a bare close that splits by %f is named',
    async (ratio) => {
      const file = save(
        table('date,close', (t) => [split(ratio)[t]]),
        'acme.csv',
      );
      for (const reader of [readPanel, priceFeatures, readPriceSeries])
        expect(await refusal(reader(file))).toMatch(/line 42: .* on 2021-03-01 .*split.*`price` to "close"/);
      expect((await readPanel(file, { price: 'close' })).returns[40][0]).toBe(a[40] / (a[39] * ratio) - 1);
      expect(returnsOf(await readPanel(file, { dropBadTicks: true }), 'acme')).toEqual(
        close(ratios(a).with(40, NaN)),
      );
    },
  );

  test('a series of prices takes the adjusted close only if the close splits', async () => {
    const column = async (closes) =>
      (await readPriceSeries(save(table('Date,Close,Adj Close', (t) => [closes[t], a[t] / 2])))).column;
    expect([await column(a), await column(split(2))]).toEqual(['Close', 'Adj Close']);
  });

  test('a crash in an adjusted close, and ordinary moves in a bare one, pass', async () => {
    expect((await returnsFrom('adj_close', split(10)))[40]).toBeCloseTo(-0.9, 1);
    for (let seed = 0; seed < 50; seed++) {
      const prices = walk(seed, 90, 0.04);
      expect(await returnsFrom('close', prices)).toEqual(ratios(prices));
    }
  });
});

describe('bad ticks', () => {
  const long = (prices) => ['id,date,adj_close', ...days.map((day, t) => `A,${day},${prices[t]}`)];

  test.each([
    ['pounds for pence', a[30] / 100],
    ['a doubling', 2 * a[30]],
    ['a negative price', -a[30]],
    ['zero', 0],
    ['infinity', 'inf'],
  ])('%s is refused with its asset and date, or dropped and counted', async (_, tick) => {
    expect(await refusal(read(long(a.with(30, tick))))).toMatch(
      /line 32: .* "A" on 2021-02-15 .*`dropBadTicks`/,
    );
    const panel = await read(long(a.with(30, tick)), { dropBadTicks: true });
    expect(returnsOf(panel, 'A')).toEqual(
      ratios(a)
        .with(30, NaN)
        .with(31, a[31] / a[29] - 1),
    );
    expect(panel.source.badTicks).toBe(1);
  });

  test('are found in the returns that were made from them, long or wide', async () => {
    const returns = ratios(a.with(30, a[30] / 100));
    for (const head of ['date,A', 'date,ret']) {
      const file = table(head, (t) => [returns[t]]);
      expect(await refusal(read(file))).toMatch(/on 2021-02-16 is \d+%.*`dropBadTicks`/);
      const { returns: rows, source } = await read(file, { dropBadTicks: true });
      expect([rows[29][0], rows[30][0], source.badTicks]).toEqual([NaN, NaN, 1]);
    }
  });

  test('a lasting change of unit costs one return, and no month is out by 100', async () => {
    const file = save(long(a.map((price, t) => (t < 30 ? price : price / 100))));
    expect(await refusal(priceFeatures(file))).toMatch(/falls by 99%/);
    const [, [february]] = (await priceFeatures(file, { dropBadTicks: true })).returns;
    expect(february).toBeCloseTo((a[39] / a[30]) * (a[29] / a[19]) - 1, 12);
  });
});

describe('calendars', () => {
  const withHoliday = (closed) => table('date,A,B', (t) => [a[t], t >= 20 && t < 20 + closed ? '' : b[t]]);

  test('a return spans a holiday, through which the asset stays a member', async () => {
    const panel = await read(withHoliday(7));
    expect(returnsOf(panel, 'B').slice(26, 28)).toEqual([NaN, b[27] / b[19] - 1]);
    expect(panel.sections.every(({ members }) => members.length === 2)).toBe(true);
  });

  test('a longer absence ends the listing, and until then nothing tells the two apart', async () => {
    const [brief, gone] = [await read(withHoliday(7)), await read(withHoliday(70))];
    expect(gone.sections.slice(0, 27)).toEqual(brief.sections.slice(0, 27));
    expect(gone.sections.findIndex(({ members }) => members.length === 1)).toBe(29);
  });

  test('a month keeps its return through a holiday that has an empty row', async () => {
    const rows = days.map((day, t) => `A,${day},${t === 25 ? '' : 0.001 * (-1) ** t},5`);
    expect((await priceFeatures(save(['id,date,ret,volume', ...rows]))).returns[1][0]).toBeCloseTo(
      1.001 ** 10 * 0.999 ** 9 - 1,
      14,
    );
  });

  test('a seven-day market has 365 periods, over which a yearly rate is spread', async () => {
    const file = [
      'date,COIN',
      ...Array.from({ length: 28 }, (_, t) => `2021-02-${t + 1},${0.01 * (-1) ** t}`),
    ];
    const panel = await read(file, { riskFree: '5%' });
    expect([inspectPanel(panel).periodsPerYear, panel.returns[0][0]]).toEqual([
      365,
      0.01 - (1.05 ** (1 / 365) - 1),
    ]);
    const told = await read(file, { riskFree: '5%', periodsPerYear: 360 });
    expect([inspectPanel(told).periodsPerYear, told.returns[0][0]]).toEqual([
      360,
      0.01 - (1.05 ** (1 / 360) - 1),
    ]);
  });
});

describe.skipIf(!hasShared)('real prices', () => {
  test("the FTSE file's first error names the one flag that it needs", async () => {
    const file = `${shared}stocks/ftse_prices_wide.csv.gz`;
    expect((await refusal(readPanel(file))).match(/`\w+`/g)).toEqual(['`dropBadTicks`']);
    const panel = await readPanel(file, { dropBadTicks: true, derive: true });
    const returns = panel.returns.flatMap((row) => [...row.filter(Number.isFinite)]);
    expect([panel.assets.length, Math.min(...returns) > -0.9]).toEqual([98, true]);
    // The Royal Bank of Scotland really did lose two thirds in a day, just as at a three-for-one split.
    const daily = await readPanel(file, { dropBadTicks: true });
    expect(returnsOf(daily, 'RBS.L')[daily.dates.indexOf('2009-01-19')]).toBeCloseTo(-0.666, 3);
  });

  test("3M's raw close, with its splits and dividends, gives the returns of its adjusted close", async () => {
    const file = `${shared}stocks/MMM.csv`;
    const [adjusted, raw] = [await readPanel(file), await readPanel(file, { price: 'Close' })];
    expect(raw.source.prices.adjustedBy).toEqual(['Split Ratio', 'Ex-Dividend']);
    expect(returnsOf(raw, 'MMM').slice(1)).toEqual(
      returnsOf(adjusted, 'MMM')
        .slice(1)
        .map((value) => expect.closeTo(value, 8)),
    );
  });
});

describe("yfinance's two rows of names", () => {
  const rows = [
    ['Price', 'Close', 'Close', 'Volume', 'Volume'],
    ['Ticker', 'AAA', 'BBB', 'AAA', 'BBB'],
    ['Date', '', '', '', ''],
    ['2019-01-31', 50, 20, 1000, 2000],
    ['2019-02-28', 55, 19, 1000, 2000],
  ];
  test.each([
    ['with remarks on every row', rows.map((row, i) => [...row, i ? 'checked' : 'Remarks'])],
    ['with remarks under one name', rows.map((row, i) => [...row, ['Remarks', '', '', '', 'split 2'][i]])],
    ['with the dates last', rows.map((row) => row.toReversed())],
    ['with the dates in the middle', rows.map(([date, ...row]) => row.toSpliced(2, 0, date))],
    ['with tickers above and the dates last', [1, 0, 2, 3, 4].map((i) => rows[i].toReversed())],
  ])('are read %s', async (name, cells) => {
    const panel = await read(cells.map((row) => row.join()));
    expect([panel.assets, panel.dates]).toEqual([
      ['AAA', 'BBB'],
      ['2019-01-31', '2019-02-28'],
    ]);
    expect([...panel.returns[1]]).toEqual([55 / 50 - 1, 19 / 20 - 1]);
    expect(Object.keys(panel.source.ignored).join().includes('Remarks')).toBe(name.includes('remarks'));
  });
});

import { readFileSync, symlinkSync } from 'node:fs';
import { Random } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import { priceFeatures, readPanel, writeFeatures } from '../src/index.js';
import { hasShared, refusal, returnsOf, scratch, shared } from './files.js';

const { path, save } = scratch();

const csv = (rows) => save([Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => row.join()));
const valueOf = (panel, id, t, name) => {
  const { members, values } = panel.sections.at(t);
  const row = members.indexOf(panel.assets.indexOf(id));
  return values[row * panel.characteristics.length + panel.characteristics.indexOf(name)];
};
const month = (t) => `${2010 + Math.floor(t / 12)}-${(t % 12) + 1}`;

/** Five stocks' daily bars over 2010 to 2015. The last lists late. */
function dailyBars(seed) {
  const random = new Random(seed);
  return ['A', 'B', 'C', '=D', 'E'].flatMap((ticker) => {
    const rows = [];
    for (let day = ticker === 'E' ? 900 : 0, close = 50; day < 2191; day++) {
      const date = new Date(Date.UTC(2010, 0, 1 + day));
      if (date.getUTCDay() % 6 === 0) continue;
      close *= Math.exp(0.02 * random.normal());
      const [volume, high] = [1000 + random.integer(1000), close * (1 + 0.02 * random.uniform())];
      const dividend = day % 91 === 0 ? 0.2 : 0;
      rows.push({
        ticker,
        date: date.toISOString().slice(0, 10),
        high,
        low: close * 0.99,
        close,
        volume,
        dividend,
        adj_close: close / 3,
        adj_volume: volume * 3,
      });
    }
    return rows;
  });
}

describe('from daily bars', async () => {
  const bars = dailyBars(1);
  const panel = await priceFeatures(csv(bars));
  const until = ({ sections, returns }, t) => [sections.slice(0, t), returns.slice(0, t)];

  test('every characteristic has values, and the best-known come first', () => {
    expect(panel.dates).toHaveLength(72);
    expect(panel.characteristics.slice(0, 5)).toEqual([
      'log_size',
      'beta_60m',
      'vol_12m',
      'ret_12_1',
      'ret_1_0',
    ]);
    expect(
      panel.characteristics.filter((name) => Number.isFinite(valueOf(panel, 'A', -1, name))),
    ).toHaveLength(50);
  });

  test('cutting or scrambling the future changes no earlier row', async () => {
    const other = dailyBars(2);
    const scrambled = await priceFeatures(csv(bars.map((bar, i) => (bar.date < '2015-04' ? bar : other[i]))));
    expect(until(scrambled, 63)).toEqual(until(panel, 63));
    expect(scrambled.sections[63]).not.toEqual(panel.sections[63]);
    const cut = await priceFeatures(csv(bars.filter(({ date }) => date < '2015-04-15').reverse()));
    expect([cut.sections, cut.returns]).toEqual(until(panel, 63));
  });

  test('a later split changes nothing', async () => {
    const split = (bar) => ({ ...bar, adj_close: bar.adj_close / 8, adj_volume: bar.adj_volume * 8 });
    const rescaled = await priceFeatures(csv(bars.map((bar) => (bar.ticker === 'B' ? split(bar) : bar))));
    expect(until(rescaled, 72)).toEqual(until(panel, 72));
  });

  test.each(['csv', 'parquet'])('the %s file reads back, with its size and its odd id', async (extension) => {
    const { out } = await writeFeatures(csv(bars), path(`features.${extension}`));
    const back = await readPanel(out);
    expect([back.assets, back.dates, back.returns]).toEqual([panel.assets, panel.dates, panel.returns]);
    expect(back.characteristics).toEqual([...panel.characteristics, 'dollar_volume']);
    expect(back.sections[70].size).toEqual(panel.sections[70].size);
    if (extension === 'csv') expect(readFileSync(out, 'utf8')).not.toMatch(/^=/m);
  });
});

describe('from monthly rows', () => {
  // The market alternates between +3% and -1%, and each stock moves with it by its beta.
  const rows = Object.entries({ A: 0.5, B: 1, C: 1.5 }).flatMap(([id, beta]) =>
    Array.from({ length: 62 }, (_, t) => ({ id, date: month(t), ret: beta * (t % 2 ? -0.01 : 0.03) })),
  );

  test('closed forms', async () => {
    const panel = await priceFeatures(csv(rows));
    expect(panel.characteristics.length).toBeGreaterThanOrEqual(30);
    const expected = {
      beta_60m: 1,
      ivol_60m: 0,
      ret_1_0: -0.01,
      ret_12_1: 1.03 ** 6 * 0.99 ** 5 - 1,
      ret_60_12: (1.03 * 0.99) ** 24 - 1,
      vol_12m: 0.02 * Math.sqrt(12 / 11),
      seasonal_1y: 0.03,
      seasonal_2_5y: 0.03,
      price_to_high_12m: 0.99,
      price_to_mean_3m: 3 / (1 + 1 / 0.99 + 1 / 0.99 / 1.03),
      drawdown_12m: 0.01,
      downside_vol_24m: 0.01 / Math.SQRT2,
      up_share_12m: 0.5,
      skew_36m: 0,
      kurtosis_36m: 1,
    };
    for (const [name, value] of Object.entries(expected))
      expect(valueOf(panel, 'B', -1, name), name).toBeCloseTo(value, 6);
    expect(valueOf(panel, 'C', -1, 'beta_60m')).toBeCloseTo(1.5, 6);
  });

  test('a missing month is neither 0 nor stepped over', async () => {
    const prices = [0, 1, 3, 4].map((t) => ({ id: 'A', date: month(t), adj_close: 2 ** t }));
    const panel = await priceFeatures(csv(prices));
    expect(returnsOf(panel, 'A')).toEqual([NaN, 1, NaN, NaN, 1]);
    expect(valueOf(panel, 'A', 4, 'ret_3_1')).toBeNaN();
  });

  test('a close that halves is refused, unless it is declared adjusted', async () => {
    const file = csv([100, 101, 50.5].map((close, t) => ({ date: month(t), close })));
    expect(await refusal(priceFeatures(file))).toMatch(
      /line 4: the "close" .* on 2010-03-31 falls by 50%.*`price`/,
    );
    expect((await priceFeatures(file, { price: 'close' })).returns[2][0]).toBe(-0.5);
  });

  test('the input is never overwritten', async () => {
    const file = csv(rows);
    symlinkSync(file, path('link.csv'));
    expect(await refusal(writeFeatures(path('link.csv'), file))).toMatch(/is the file being read/);
    expect(await refusal(writeFeatures(file, path('features.xlsx')))).toMatch(
      /\.csv, \.csv\.gz or \.parquet/,
    );
  });
});

test.skipIf(!hasShared)("3M's daily file agrees with an independent monthly summary of it", async () => {
  const daily = await priceFeatures(`${shared}stocks/MMM.csv`);
  const monthly = await priceFeatures(`${shared}stocks/wiki_monthly.csv.gz`);
  expect(daily.dates).toEqual(monthly.dates);
  expect(daily.characteristics.length).toBeGreaterThanOrEqual(40);
  for (const name of daily.characteristics) {
    for (const t of [70, 130, 203])
      expect(valueOf(daily, 'MMM', t, name), name).toBeCloseTo(valueOf(monthly, 'MMM', t, name), 4);
  }
});

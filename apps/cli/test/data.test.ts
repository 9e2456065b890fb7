import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { workspace } from './cli.js';

const { json, path, read, refusal, rows, run } = workspace();

test('inspect reads what simulate wrote', () => {
  const written = json('data simulate --assets 20 --months 24 --characteristics 12 --out made/market.csv');
  const [head, ...body] = rows('made/market.csv');
  const returns = body.map((row) => Number(row[head.indexOf('ret_exc_lead1m')]));
  const found = json('data inspect made/market.csv');
  expect(found).toMatchObject({ assets: written.assets, dates: 24, rows: 480, returns: 'excess' });
  expect(found.characteristics).toEqual(written.characteristics);
  expect(found.meanReturn).toBeCloseTo(returns.reduce((a, b) => a + b) / 480, 12);
  expect(run('data inspect made/market.csv').stdout).toMatch(/24 monthly dates[^]*\n1 beta /);
});

test('features turns prices into a panel, and keeps its input', () => {
  const prices = Array.from({ length: 12 }, (_, t) => `A,2020-${t + 1},${10 + t},${20 + 2 * t},100`);
  const text = ['ticker,date,adj_close,close,volume', ...prices].join('\n');
  writeFileSync(path('prices.csv'), text);
  expect(json('data features prices.csv --out panel.parquet').characteristics.length).toBeGreaterThanOrEqual(
    30,
  );
  const found = json('data inspect panel.parquet');
  expect(found.columns).toMatchObject({ return: 'ret', size: 'dollar_volume' });
  expect(found.means.dollar_volume).toBe(3100);
  expect(refusal('data features prices.csv --out ./prices.csv')).toMatch(/--out/);
  expect(read('prices.csv')).toBe(text);
});

test('a doubtful file is refused with the flag that settles it', () => {
  writeFileSync(path('wide.csv'), 'date,A\n01/02/2020,2.5\n01/03/2020,-1.5\n');
  expect(refusal('data inspect wide.csv')).toMatch(/--date-order/);
  expect(refusal('data inspect wide.csv --date-order dmy')).toMatch(/--units/);
  expect(json('data inspect wide.csv --date-order dmy --units percent').meanReturn).toBeCloseTo(0.005, 12);
});

test('awkward cells are numbers or gaps, and a gap is not 0', () => {
  const cells = ['0.01,"4,766.18"', 'NaN,NA', 'B,.', 'C,', '0.03,1233.82'];
  writeFileSync(
    path('cells.csv'),
    ['id,date,ret,me', ...cells.map((row, t) => `A,2020-0${t + 1},${row}`)].join('\n'),
  );
  const found = json('data inspect cells.csv');
  expect(found).toMatchObject({ dates: 5, meanReturn: 0.02, returnGaps: 0.6, gaps: { me: 0.6 } });
  expect(found.means.me).toBeCloseTo(3000, 3);
});

test('two rows for one asset and date are named', () => {
  writeFileSync(path('twice.csv'), 'id,date,ret\nA,2020-01-31,0.01\nA,2020-02-29,0.01\nA,2020-01-31,0.02\n');
  expect(refusal('data inspect twice.csv')).toMatch(/"A" on 2020-01-31 \(line 2 and line 4\)/);
});

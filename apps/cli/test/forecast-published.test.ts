// Published values, and the studies on real files.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { workspace } from './cli.js';

const data = (name) => fileURLToPath(new URL(`../../../../shared/data/${name}`, import.meta.url));
const { json, refusal, read } = workspace();
const sharpeOf = ({ strategies }, wanted) => strategies.find(({ name }) => name === wanted).sharpe;

describe.skipIf(!existsSync(data('')))('real data (skipped where it is absent)', { timeout: 120_000 }, () => {
  const workbook = data('goyal-welch/PredictorData2020.xlsx');
  const paper = 'forecast timing --preset paper --placebos 0 --threads 1';

  test('buy-and-hold and the expanding ridge', () => {
    const summary = json(`${paper} --model linear --expanding --window 120 --shrinkage 0.4`, workbook);
    expect(summary).toMatchObject({ from: '1940-01-31', to: '2020-12-31' });
    expect(sharpeOf(summary, 'buy-and-hold').toFixed(4)).toBe('0.5494');
    expect(sharpeOf(summary, 'timing').toFixed(4)).toBe('0.6990');
  });

  test('12,000 pooled features', () => {
    const summary = json(`${paper} --draws 6 --feature-grid 12000 --shrinkage-grid 1000`, workbook);
    expect(Math.abs(sharpeOf(summary, 'timing') - 0.485)).toBeLessThan(0.01);
    expect(summary.strategies[0].squaredBias).toBeCloseTo(0.013, 3);
    expect(summary.strategies[1].squaredBias).toBeLessThan(0.0002);
  });

  test("the linear model on Kelly, Malamud and Zhou's own file", () => {
    const [timing] = json(
      `${paper} --model linear --no-intercept --from 1931`,
      data('goyal-welch/GYdata.csv'),
    ).strategies;
    expect([timing.sharpe.toFixed(2), timing.rSquaredOfVariance.toFixed(3)]).toEqual(['0.46', '-0.038']);
  });

  test('annual least squares, with ridge above the lasso', () => {
    const { models } = json(
      'forecast weak-signals --simulations 2 --preset paper',
      data('goyal-welch/PredictorData2021 - Annual.csv'),
    );
    const [leastSquares, ridge, lasso] = models.map(({ rSquared }) => rSquared);
    expect((100 * leastSquares).toFixed(2)).toBe('-81.08');
    expect(ridge).toBeGreaterThan(0);
    expect(lasso).toBeLessThan(0);
  });

  test('the order books', () => {
    const { regressions } = json('forecast book', data('order-book/bitstamp_btcusd_20levels.csv.gz'));
    const [, top] = regressions[0].terms;
    expect(top.coefficient).toBeGreaterThan(3 * top.standardError);
    expect(regressions[0].fullMove).toBeLessThan(1.44);
    const tenRows = data('order-book/binance-futures_book_snapshot_25_BTCUSDT.csv');
    expect(refusal('forecast book', tenRows)).toContain('longer feed');
  });

  test("Bitcoin's random walk is below CryptoMamba's 1,598", () => {
    const history = ['val', 'train'].map((name) => data(`bitcoin/${name}.csv`)).join();
    const walk = (line, ...more) => Math.round(json(line, ...more, data('bitcoin/test.csv')).models[0].rmse);
    expect(walk('forecast price')).toBe(1540);
    expect(walk('forecast price --from 2023-10-01 --history', history)).toBe(1567);
  });

  test('fair value on minute bars', () => {
    const { strategies } = json(
      'forecast fair-value --steps 200 --out fair',
      data('intraday/btc-perp-1m.csv.gz'),
    );
    expect(strategies[0].loss).toBeLessThan(strategies[2].loss);
    expect(read('fair/report.html')).toMatch(/the complex model .* out of sample.*95% interval/);
  });
});

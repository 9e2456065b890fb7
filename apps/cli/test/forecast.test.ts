import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { Random } from '@factorlab/core';
import { describe, expect, test } from 'vitest';

import { workspace } from './cli.js';

const { path, read, rows, run, json, refusal } = workspace();
const write = (name, table) => writeFileSync(path(name), table.map((row) => row.join(',')).join('\n'));

// Each row's signal foretells the next row's return.
const random = new Random(1);
const signal = random.normals(140);
const months = Array.from(signal, (value, t) => [
  new Date(Date.UTC(2000, t + 1, 0)).toISOString().slice(0, 10),
  value,
  0.03 * (signal[t - 1] ?? 0) + 0.01 * random.normal(),
]);
const HEAD = ['date', 'signal', 'ret'];
write('months.csv', [HEAD, ...months]);

describe('timing', { timeout: 60_000 }, () => {
  const linear = '--model linear --window 24 --placebos 0 --predictors signal';

  test('draws run as cells, resume, and repeat from the record', () => {
    const command =
      'forecast timing months.csv --predictors signal --features 24 --draws 3 --placebos 5 --out draws';
    const first = json(`${command} --threads 2 --device auto --engine onnx`);
    rmSync(path('draws/cells', readdirSync(path('draws/cells'))[1]));
    const again = run(`${command} --threads 1 --json`);
    expect(again.stderr).toContain('2 of 3 cells');
    expect(JSON.parse(again.stdout)).toEqual(first);
    expect(json('forecast timing --config draws/run.json --out repeat --threads 1')).toEqual(first);
    expect(read('draws/report.html')).toMatch(
      /the complex model .* lost to the small ridge out of sample.*95% interval/,
    );
    expect(read('draws/report.html')).toContain('picked on the test period');
    expect(rows('draws/returns.csv')[1].slice(0, 2)).toEqual(['2004-02-29', 'timing']);
    expect(rows('draws/weights.csv')[1].slice(0, 3)).toEqual(['2004-01-31', 'timing', 'market']);
  });

  test('predictors are lagged by default, whatever the order of the rows, and own forecasts match by month', () => {
    write('mine.csv', [
      ['month', '<b>mine', 'actual'],
      ...months.slice(100).map(([date, , ret]) => [`${date.slice(0, 8)}01`, ret, ret]),
    ]);
    const line = `forecast timing months.csv ${linear} --forecasts mine.csv --out plain`;
    expect(refusal(line)).toMatch(/"<b>mine" tracks the return.*--forecast-columns/);
    const plain = json(`${line} --forecast-columns <b>mine`);
    expect(plain.strategies[0].rSquared).toBeGreaterThan(0.5);
    expect(plain.comparisons.slice(1)).toMatchObject([{ name: '<b>mine', rows: 40, loss: 0 }]);
    expect(read('plain/report.html')).not.toContain('<b>mine');

    const lagged = months
      .slice(1)
      .map(([date, , ret], t) => [date.replaceAll('-', ''), signal[t], ret, 'checked']);
    write('lagged.csv', [[...HEAD, 'remarks'], ...lagged.toReversed()]);
    expect(json(`forecast timing lagged.csv ${linear} --lagged`).strategies).toEqual(plain.strategies);
  });

  test('a missing month, a repeated one and a missing target are refused', () => {
    write('gap.csv', [HEAD, ...months.toSpliced(50, 1)]);
    expect(refusal('forecast timing gap.csv')).toContain('goes from 2004-02-29 to 2004-04-30');
    write('twice.csv', [HEAD, ...months, months[3]]);
    expect(refusal('forecast timing twice.csv')).toContain('two rows for 2000-04-30');
    expect(refusal('forecast timing months.csv --target gain')).toContain('Set --target');
  });
});

test('weak-signals takes a table with no dates', { timeout: 60_000 }, () => {
  write('xy.csv', [['x', 'y'], ...months.slice(1, 60).map(([, , ret], t) => [signal[t], ret])]);
  const { models } = json(
    'forecast weak-signals xy.csv --predictors x --lagged --simulated-rows 30 --simulated-predictors 10',
  );
  expect(models.find(({ name }) => name === 'ridge').rSquared).toBeGreaterThan(0.7);
});

test(
  "Goyal's annual inflation is used a year late, except in the paper's preset",
  { timeout: 60_000 },
  () => {
    const others = 'b/m tbl AAA BAA lty ntis eqis ltr corpr svar i/k'.split(' ');
    const inflation = random.normals(50).map((z) => 0.03 * z);
    const years = Array.from(inflation, (value, t) => {
      const price = 100 * Math.exp(inflation.slice(0, t).reduce((a, b) => a + b, 0));
      return [1946 + t, price, 0.001, 5, 0, 0, value, ...others.map(() => random.uniform())];
    });
    write('annual.csv', [['yyyy', 'price', 'd12', 'e12', 'ret', 'Rfree', 'infl', ...others], ...years]);
    const line =
      'forecast weak-signals annual.csv --predictors infl --simulated-rows 30 --simulated-predictors 10';
    expect(json(`${line} --preset paper`).models[0].rSquared).toBeGreaterThan(0.99);
    expect(json(line).models[0].rSquared).toBeLessThan(0.1);
  },
);

test('book reads orders, and finds the move that follows a rejection', { timeout: 60_000 }, () => {
  const book = [['timestamp', 'bid_price', 'bid_size', 'ask_price', 'ask_size']];
  const [orders, mine] = [[['timestamp', 'side', 'size', 'status']], [['timestamp', 'mine']]];
  for (let t = 0, mid = 100; t < 400; t++) {
    const [time, side] = [1.7e9 + t, Math.sign(random.normal())];
    book.push([time, mid - 0.01, random.uniform(), mid + 0.01, random.uniform()]);
    orders.push([time, 'sell', 1, 'open'], [time, side > 0 ? 'BUY' : 'SELL', 2, 'rejected']);
    mine.push([time, Number(side > 0)]);
    mid *= 1 + (0.4242 * side - 0.1178) / 1e4;
  }
  Object.entries({ book, orders, chances: mine }).forEach(([name, table]) => write(`${name}.csv`, table));
  const summary = json('forecast book book.csv --orders orders.csv --forecasts chances.csv --horizon 1');
  expect(summary.regressions[0].terms.map(({ coefficient }) => coefficient.toFixed(4))).toEqual([
    '-0.1178',
    '0.4242',
  ]);
  expect(summary.comparisons[1]).toMatchObject({ name: 'mine', loss: 0 });
  write('orders.csv', orders.with(3, [1.7e9 + 1, 'buy', 1, 'lost']));
  expect(refusal('forecast book book.csv --orders orders.csv')).toContain('"lost" in column "status"');
});

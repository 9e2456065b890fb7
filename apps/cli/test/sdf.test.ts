import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { workspace } from './cli.js';

const { path, read, rows, json, refusal } = workspace();
const curve = 'sdf curve panel.csv --window 12 --complexity 0.5,2,10 --draws 2 --ridge 0.1 --components 2';
const column = (file, name, at) =>
  rows(file)
    .filter((row) => row[1] === name)
    .map((row) => Number(row[at]));
const closeTo = (values, digits) => values.map((value) => expect.closeTo(value, digits));
let summary;

beforeAll(() => {
  json('data simulate --assets 60 --months 40 --characteristics 10 --out panel.csv');
  json('sdf factors panel.csv --window 12 --features 3 --draw 9 --out few');
  summary = json(`${curve} --benchmarks few/factors.csv --threads 2 --out curve`);
});

test('a curve writes every strategy, its weights and Figures 2 to 9', () => {
  expect(summary).toMatchObject({ periods: 28, returns: 'excess', frequency: 'monthly', missingReturns: 0 });
  const names = summary.strategies.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(['basis-pursuit-c10', 'ridgeless-c0.5', 'ridge-0.1-c2', 'pca-2-c10']),
  );
  for (const { name, mean, alpha } of summary.strategies) {
    expect(column('curve/returns.csv', name, 2).reduce((a, b) => a + b) / 28).toBeCloseTo(mean, 12);
    expect(Object.keys(alpha.betas)).toHaveLength(3);
  }
  // Below a complexity of 1 the two estimators are one.
  expect(summary.comparisons[0].sharpe).toMatchObject({ difference: 0, pValue: 1 });
  expect(column('curve/weights.csv', 'ridgeless-c10', 3)).toHaveLength(28 * 60);
  expect(rows('curve/loadings.csv')).toHaveLength(1 + 28 * 2 * 12);

  const report = read('curve/report.html');
  for (const figure of [2, 3, 4, 5, 6, 7, 8, 9]) expect(report).toContain(`Figure ${figure}`);
  expect(report).not.toMatch(/NaN|undefined|Infinity/);
  rmSync(path('curve/report.html'));
  json('report curve');
  expect(read('curve/report.html')).toBe(report);
});

test('a curve resumes, and gives the same results on one core', () => {
  const [kept, lost] = readdirSync(path('curve/cells')).map((name) => path('curve/cells', name));
  const [written, returns] = [statSync(kept).mtimeMs, read('curve/returns.csv')];
  rmSync(lost);
  expect(json(`${curve} --benchmarks few/factors.csv --threads 1 --out curve`)).toEqual(summary);
  expect(statSync(kept).mtimeMs).toBe(written);
  expect(read('curve/returns.csv')).toBe(returns);
});

test("the latest weights are the curve's last", () => {
  const { date } = json(
    'sdf weights panel.csv --window 12 --complexity 10 --draws 2 --threads 1 --out latest',
  );
  const last = rows('curve/weights.csv').filter((row) => row[0] === date);
  expect(
    rows('latest/weights.csv')
      .slice(1)
      .map((row) => row.slice(0, 3)),
  ).toEqual(last.map((row) => row.slice(0, 3)));
  expect(column('latest/weights.csv', 'basis-pursuit-c10', 3)).toEqual(
    closeTo(
      last.slice(0, 60).map((row) => Number(row[3])),
      5,
    ),
  );
});

test("a fit of a draw's factors has that draw's loadings, at any scale", () => {
  json('sdf factors panel.csv --window 12 --features 120 --out factors');
  const fit = json('sdf fit factors/factors.csv --window 12 --out fit');
  expect(fit.strategies[0]).toMatchObject({ name: 'basis-pursuit', periods: 28, selection: { support: 12 } });
  const fromCurve = rows('curve/loadings.csv').filter((row) => row[1] === '1');
  const fromFit = rows('fit/weights.csv')
    .filter((row) => row[1] === 'basis-pursuit')
    .slice(0, fromCurve.length);
  expect(fromFit.map((row) => [row[0], row[2]])).toEqual(fromCurve.map((row) => [row[0], row[2]]));
  expect(fromFit.map((row) => Number(row[3]))).toEqual(
    closeTo(
      fromCurve.map((row) => Number(row[3])),
      6,
    ),
  );
  expect(read('fit/report.html')).not.toMatch(/NaN|undefined|Infinity/);

  const [head, ...body] = rows('factors/factors.csv');
  const scaled = body.map(([date, ...values]) => [date, ...values.map((value) => 1e6 * Number(value))]);
  writeFileSync(path('scaled.csv'), [head, ...scaled].join('\n'));
  json('sdf fit scaled.csv --window 12 --out scaled');
  for (const name of ['basis-pursuit', 'ridgeless']) {
    expect(column('scaled/returns.csv', name, 2)).toEqual(closeTo(column('fit/returns.csv', name, 2), 8));
  }
  expect(refusal('sdf fit scaled.csv --window 12 --ridge 0.1')).toContain('--units');
});

test('wrong input names the flag to change', () => {
  expect(refusal('sdf curve panel.csv')).toMatch(/40 periods.*--window/);
  expect(refusal('sdf curve panel.csv --window 12 --complexity 1e7')).toContain('--complexity');
  expect(refusal('sdf curve few/factors.csv --window 12 --units decimal')).toContain('no characteristics');

  expect(refusal(`${curve} --test-assets absent.csv`)).toMatch(/--test-assets.*absent\.csv/);
});

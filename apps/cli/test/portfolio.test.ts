import { existsSync, writeFileSync } from 'node:fs';
import { sum } from '@factorlab/core';
import { beforeAll, describe, expect, test } from 'vitest';
import { workspace } from './cli.js';

const { path, read, rows, run, json, refusal } = workspace();

function write(files: Record<string, string[]>) {
  for (const [name, lines] of Object.entries(files)) writeFileSync(path(name), lines.join('\n'));
}

describe('portfolio optimize', () => {
  const moments = 'portfolio optimize --mean mean.csv --covariance covariance.csv';
  write({
    'mean.csv': ['id,mean', 'A,0.02', '=B,0.01'],
    'covariance.csv': ['id,=B,A', 'A,0.006,0.04', '=B,0.01,0.006'],
    'held.csv': ['id,weight', 'A,0.9', 'gone,0.1'],
    'draws.csv': ['date,A,B,C', '202001,0.1,-0.1,0', '202002,-0.05,0.1,-0.1', '202003,0.2,0.2,0'],
    'percent.csv': ['A,B,C', '10,-10,0', '-5,10,-10', '20,20,0'],
  });

  test('matches assets by id, and writes weights and a frontier', () => {
    const summary = json(`${moments} --gamma 2 --frontier 3 --out plain`);
    const [a, b] = [9 / 38, 29 / 38];
    expect(summary.weights).toEqual({ A: expect.closeTo(a, 14), '=B': expect.closeTo(b, 14) });
    expect(summary.objective).toBeCloseTo(
      0.02 * a + 0.01 * b - (0.04 * a * a + 0.012 * a * b + 0.01 * b * b),
      15,
    );
    expect(rows('plain/weights.csv').map(([id]) => id)).toEqual(['id', "'=B", 'A']);
    expect(rows('plain/frontier.csv').at(-1)).toEqual(['3', '0.02', '0', '0.04', 'A', '1']);
    // Its own weights are read back as holdings, from which there is nothing to trade.
    expect(json(`${moments} --gamma 2 --held plain/weights.csv --buy-cost 10`).turnover).toBeCloseTo(0, 14);
  });

  test('trades from holdings, and says what it sells for want of a forecast', () => {
    const { stdout } = run(`${moments} --held held.csv --max-turnover 0.4 --sell-cost 10 --out trades`);
    expect(stdout).toContain('no forecast for "gone"');
    const trades = rows('trades/weights.csv').map((row) => Number(row[3]));
    expect(trades.slice(1)).toEqual([-0.1, 0.2, -0.1].map((trade) => expect.closeTo(trade, 14)));
  });

  test('takes scenarios, in percent only when told', () => {
    const summary = json('portfolio optimize --scenarios draws.csv --objective min-cvar');
    expect(summary.weights).toEqual({ A: expect.closeTo(4 / 7, 9), B: expect.closeTo(3 / 7, 9), C: 0 });
    expect(summary.cvar).toBeCloseTo(-0.1 / 7, 10);
    expect(refusal('portfolio optimize --scenarios percent.csv')).toContain('--units');
    expect(
      json('portfolio optimize --scenarios percent.csv --objective min-cvar --units percent').weights,
    ).toEqual(summary.weights);
  });

  test('reads bounds and groups, and names those in conflict', () => {
    write({
      'bounds.csv': ['id,min,max', 'A,,0.2'],
      'groups.csv': ['id,group', 'A,tech', 'B,tech', 'C,energy'],
      'limits.csv': ['group,min,max', 'tech,0.7,0.7'],
      'clash.csv': ['group,min', 'tech,0.7', 'energy,0.4'],
    });
    const grouped = 'portfolio optimize --scenarios draws.csv --gamma 0 --groups groups.csv --group-limits';
    const { weights } = json(`${grouped} limits.csv --bounds bounds.csv`);
    expect(Object.values(weights)).toEqual([0.2, 0.5, 0.3].map((weight) => expect.closeTo(weight, 14)));
    expect(refusal(`${grouped} clash.csv`)).toContain(
      'group "tech" at least 0.7; group "energy" at least 0.4',
    );
  });

  test('a group is one group however it is typed', () => {
    write({
      'typed.csv': ['id,group', 'A,Tech', 'B,TECH.', 'C,energy'],
      'cap.csv': ['group,max', 'tech,0.6'],
    });
    const line =
      'portfolio optimize --scenarios draws.csv --gamma 0 --groups typed.csv --group-limits cap.csv';
    expect(json(line).weights.C).toBeCloseTo(0.4, 14);
  });

  test.each([
    [`${moments} --held`, ['id,weight', 'A,0.25', '=B,0.25', 'Total,0.5'], /"Total" that adds up the others/],
    [`${moments} --held`, ['id,weight', 'A,0.5', ',0.5'], /no id on row 2/],
    [`${moments} --held`, ['weight', '0.4', '0.6'], /no column of ids/],
    ['portfolio optimize --scenarios', ['draw,A', '1,0.1', '2,0', 'Average,0.05'], /not a scenario/],
  ])('%s refuses a row that is not what it seems (%#)', (line, lines, message) => {
    write({ 'odd.csv': lines });
    expect(refusal(`${line} odd.csv`)).toMatch(message);
  });

  test.each([
    [['id,A,=B', 'A,0.04,', '=B,,0.01'], '', /covariance of "=B", "A" is NaN/],
    [['id,A,=B', 'A,0.04,0.03', '=B,0.03,0.01'], '', /negative eigenvalue/],
    [['id,A,C', 'A,0.04,0', 'C,0,0.01'], '', /"mean.csv" has no mean for "C"/],
    [['id,A,=B', 'A,0.04,0', 'A,0,0.01'], '', /"wrong.csv" lists "A" more than once/],
    [
      ['A,=B', '0.04,0', '0,0.01'],
      ' --max-weight 0.1',
      /sum to 0.2, which is less than 1. Raise --max-weight/,
    ],
    [
      ['A,=B', '0.04,0', '0,0.01'],
      ' --scenarios draws.csv',
      /either --mean and --covariance, or --scenarios/,
    ],
  ])('refuses wrong input and writes nothing (%#)', (lines, flags, message) => {
    write({ 'wrong.csv': lines });
    expect(refusal(`portfolio optimize --mean mean.csv --covariance wrong.csv --out none${flags}`)).toMatch(
      message,
    );
    expect(existsSync(path('none'))).toBe(false);
  });
});

describe('portfolio backtest', () => {
  const backtest = 'portfolio backtest market.csv --threads 1';
  beforeAll(() => {
    json('data simulate --assets 12 --months 48 --characteristics 3 --relevant 2 --out market.csv');
  });

  test('drifts, charges costs, and gives the trades for the latest date', () => {
    write({ 'wide.csv': ['date,A,B', '2020-01-31,0,0', '2020-02-29,0.2,0', '2020-03-31,0.2,0'] });
    const summary = json(
      'portfolio backtest wide.csv --strategies equal-weight --buy-cost 7.5 --sell-cost 12.5 --out wide',
    );
    expect(summary).toMatchObject({ periodsPerYear: 12, latestDate: '2020-03-31', test: { periods: 2 } });
    expect(Number(rows('wide/returns.csv')[2][2])).toBeCloseTo(0.1 - 20e-4 / 22, 15);
    const [head, first] = rows('wide/latest-weights.csv');
    expect(head).toEqual(['date', 'strategy', 'id', 'weight', 'held', 'trade']);
    expect(first.slice(0, 4)).toEqual(['2020-03-31', 'equal-weight', 'A', '0.5']);
    expect(Number(first[5])).toBeCloseTo(-1 / 22, 15);
    expect(read('wide/report.html')).toContain('net of 7.5 bp to buy');
  });

  test('waits for a window, keeps to limits, and stops at --to without changing what came before', () => {
    const line = `${backtest} --window 24 --max-weight 0.2 --buy-cost 10`;
    const summary = json(`${line} --out whole`);
    expect(summary.strategies.map(({ name }) => name)).toEqual([
      'equal-weight',
      'empirical',
      'shrinkage',
      'ledoit-wolf',
    ]);
    expect(summary.test.periods).toBe(24);
    expect(summary.comparisons[0].difference).toBeCloseTo(
      summary.strategies[1].sharpe - summary.strategies[0].sharpe,
      12,
    );
    const whole = rows('whole/weights.csv').slice(1);
    expect(Math.max(...whole.map((row) => Number(row[3])))).toBeCloseTo(0.2, 14);

    const cut = rows('whole/returns.csv')[40][0];
    json(`${line} --to ${cut} --out cut`);
    expect(rows('cut/weights.csv').slice(1)).toEqual(whole.filter(([date]) => date < cut));
    const latest = rows('cut/latest-weights.csv').slice(1);
    const held = latest.filter((row) => row[3] !== '0').map((row) => row.slice(0, 4));
    expect(held.sort()).toEqual(whole.filter(([date]) => date === cut).sort());
    expect(sum(latest.map((row) => Number(row[5])))).toBeCloseTo(0, 12);
  });

  test('starts sooner on a short panel, but not if a window was asked for', () => {
    expect(json(`${backtest} --strategies factor-model`).test.periods).toBe(36);
    expect(refusal(`${backtest} --window 60`)).toMatch(/waits for 60 periods.*--window/);
  });

  test.each([
    [1, 'daily', 252],
    [7, 'weekly', 52],
  ])(
    'says how it annualises dates %i days apart, and names no device without a model',
    (gap, name, periods) => {
      write({
        'spaced.csv': ['date,A', ...[1, -2, 3, 1].map((move, t) => `2020-03-${2 + gap * t},${move / 100}`)],
      });
      const { stdout, stderr } = run('portfolio backtest spaced.csv --strategies equal-weight');
      expect(stdout).toContain(`${name} total returns, and Sharpe ratios are annualised by ${periods}.`);
      expect(stderr).not.toContain('Device');
    },
  );

  test('a failed solve stops the run with its date', () => {
    expect(refusal(`${backtest} --max-weight 0.01 --out failed`)).toMatch(
      /On \d{4}-\d\d-\d\d: The upper bounds/,
    );
    expect(existsSync(path('failed/returns.csv'))).toBe(false);
  });

  test('scores a model only on dates after its training', () => {
    const dates = [...new Set(rows('whole/returns.csv').map(([date]) => date))];
    const [trainedTo, next] = dates.slice(-5);
    json(`diffusion train market.csv --factors 2 --steps 20 --to ${trainedTo} --threads 1 --out model`);
    const line = `${backtest} --model model --strategies equal-weight --draws 24 --sampling-steps 4`;
    const summary = json(`${line} --objective mean-cvar`);
    expect(summary.test).toMatchObject({ from: next, periods: 4 });
    expect(summary.strategies.map(({ name }) => name)).toEqual(['equal-weight', 'diffusion-k2']);
    for (const flag of ['--from', '--to']) {
      expect(refusal(`${line} ${flag} ${trainedTo}`)).toContain(`trained on returns up to ${trainedTo}`);
    }
    expect(refusal(`${backtest} --strategies diffusion`)).toContain('needs --model');
  });
});

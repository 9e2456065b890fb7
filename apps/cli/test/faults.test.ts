// Inputs that could give a wrong number in silence, or be ignored, through the commands that take them.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { Random } from '@factorlab/core';
import { beforeAll, describe, expect, test } from 'vitest';
import { bin, workspace } from './cli.js';

const { path, read, rows, run, json, refusal } = workspace();
const write = (name, table) => writeFileSync(path(name), table.map((row) => [row].flat().join()).join('\n'));

const random = new Random(1);
const months = Array.from({ length: 72 }, (_, t) =>
  new Date(Date.UTC(2010, t + 1, 0)).toISOString().slice(0, 10),
);
const ids = [...'ABCDEF'];
const returns = months.map(() => ids.map(() => Number((0.01 + 0.05 * random.normal()).toFixed(4))));
const prices = returns.map((_, t) =>
  ids.map((_, i) => returns.slice(0, t + 1).reduce((price, row) => price * (1 + row[i]), 50)),
);
const wide = (table) => [['date', ...ids], ...months.map((date, t) => [date, ...table[t]])];
const long = (signal) => [
  'id,date,ret,me,signal,other',
  ...months.flatMap((date, t) =>
    ids.map((id, i) => [id, date, returns[t][i], 10 ** i, signal(t, i), Math.sin(t * i + i)]),
  ),
];
write('returns.csv', wide(returns));
write('percent.csv', wide(returns.map((row) => row.map((value) => (100 * value).toFixed(2)))));
write('prices.csv', wide(prices));
write(
  'panel.csv',
  long((t, i) => Math.cos(t * t + i)),
);

const EQUAL = '--strategies equal-weight';
const TINY = '--steps 20 --width 8 --depth 1 --device cpu';

describe('prices', () => {
  test('give the backtest and the optimiser what their returns do', () => {
    const sharpe = (file) => json(`portfolio backtest ${file} ${EQUAL}`).strategies[0].sharpe;
    expect(sharpe('prices.csv')).toBeCloseTo(sharpe('returns.csv'), 10);
    write('later.csv', wide(returns).toSpliced(1, 1));
    const weights = (file) => Object.values(json(`portfolio optimize --scenarios ${file}`).weights);
    expect(weights('prices.csv')).toEqual(weights('later.csv').map((weight) => expect.closeTo(weight, 10)));
  });

  test('go to an ablation in one command, with the result of two', () => {
    const study = `--factors 1,3 ${TINY} --draws 12 --test-months 6 --baselines equal-weight --threads 1`;
    const direct = json(`ablate prices.csv ${study} --out direct`);
    json('data features prices.csv --out features.parquet');
    json(`ablate features.parquet ${study} --out indirect`);
    expect(read('direct/returns.csv')).toBe(read('indirect/returns.csv'));
    expect(direct).toMatchObject({
      derived: true,
      objective: 'mean-variance',
      gamma: 100,
      periodsPerYear: 12,
    });
    expect(read('direct/report.html')).toContain('mean-variance at gamma 100');
  });

  test('of one asset are too few for an ablation, which says so', () => {
    write(
      'one.csv',
      long(() => 1).filter((row, i) => i === 0 || row[0] === 'A'),
    );
    expect(refusal('ablate one.csv')).toMatch(/compares assets .* only one/);
  });
});

test('sdf fit asks for the units when a rate is to be taken off', () => {
  const fit = 'sdf fit --window 12 --risk-free 6%';
  expect(refusal(`${fit} percent.csv`)).toContain('--units');
  const sharpe = (line) => json(`${fit} ${line}`).strategies[0].sharpe;
  expect(sharpe('percent.csv --units percent')).toBeCloseTo(sharpe('returns.csv'), 8);
  writeFileSync(path('french.csv'), `This file was created by a test.\n\n${read('percent.csv').slice(4)}`);
  expect(sharpe('french.csv')).toBeCloseTo(sharpe('returns.csv'), 8);
});

test('sdf weights takes a date to form them on', () => {
  expect(json('sdf weights panel.csv --window 12 --complexity 2 --draws 1 --date 2012-03').date).toBe(
    '2012-03-31',
  );
});

describe('portfolio backtest', () => {
  test('annualises a seven-day market by 365, unless told otherwise, and says what it used', () => {
    write('coin.csv', [
      'date,COIN',
      ...returns.slice(0, 28).map(([value], t) => [`2021-02-${t + 1}`, value / 3]),
    ]);
    const [found, told] = ['', ' --periods-per-year 252'].map(
      (flag) => json(`portfolio backtest coin.csv ${EQUAL}${flag}`).strategies[0],
    );
    expect([found.sharpe, told.sharpe]).toEqual(
      [365, 252].map((year) => expect.closeTo((found.mean / found.volatility) * Math.sqrt(year), 10)),
    );
    expect(run('portfolio backtest coin.csv --gamma 5').stdout).toMatch(
      /mean-variance \(gamma 5\)[^]*annualised by 365/,
    );
  });

  test('scores the first row where a strategy can, and otherwise says why not', () => {
    expect(json(`portfolio backtest panel.csv ${EQUAL} --from 2010-01-31`).test.periods).toBe(72);
    expect(run('portfolio backtest panel.csv --strategies value-weight --from 2010-01-31').stderr).toContain(
      '2010-01-31 cannot be scored',
    );
  });

  test('holds value weights within the limits, which may be written as percentages', () => {
    writeFileSync(path('limits.json'), '{ "maxWeight": "25%" }');
    expect(
      json(
        'portfolio backtest panel.csv --strategies value-weight --config limits.json --buy-cost 0.1% --out capped',
      ).buyCost,
    ).toBe(10);
    expect(
      Math.max(
        ...rows('capped/weights.csv')
          .slice(1)
          .map((row) => Number(row[3])),
      ),
    ).toBe(0.25);
    expect(refusal('portfolio backtest panel.csv --max-weight 25')).toContain('Write 25% as 0.25 or 25%');
  });
});

describe('models', () => {
  beforeAll(() =>
    ['a', 'b'].forEach((out, seed) =>
      json(`diffusion train panel.csv ${TINY} --to ${2013 + seed} --seed ${seed} --out ${out}`),
    ),
  );

  test('are all scored, after the last has ended its training', () => {
    const { strategies, test } = json(
      `portfolio backtest panel.csv ${EQUAL} --model a --model b --draws 12 --threads 1`,
    );
    expect([strategies.map(({ name }) => name), test.from]).toEqual([
      ['equal-weight', 'diffusion-k3-a', 'diffusion-k3-b'],
      '2015-01-31',
    ]);
    expect(strategies[1].mean).not.toBe(strategies[2].mean);
  });

  test('are not sampled without a characteristic that they were trained on, or with a rate that they cannot take off', () => {
    write(
      'emptied.csv',
      long(() => ''),
    );
    expect(refusal('diffusion sample a emptied.csv')).toContain('No asset has a value of "signal"');
    expect(refusal('diffusion sample a panel.csv --risk-free 3%')).toContain('--risk-free has no effect');
  });
});

test.each([
  ['data inspect panel.csv --id id --id me', '--id is given more than once'],
  ['data inspect panel.csv --screens --no-screens', '--screens is given more than once'],
  ['data inspect panel.csv --country GBR', '--country has no effect'],
  ['data inspect panel.csv --drop-nano', '--drop-nano has no effect'],
  ['portfolio optimize --scenarios returns.csv --objective min-variance --gamma 5', '--gamma has no effect'],
  ['portfolio optimize --scenarios returns.csv --cvar-level 0.9', '--cvar-level has no effect'],
  ['portfolio backtest panel.csv --draws 100', '--draws has no effect'],
  ['portfolio backtest panel.csv --half-life 6', '--half-life has no effect'],
  ['diffusion train panel.csv --patience 50', '--patience has no effect'],
  ['sdf fit returns.csv --test-risk-free 3%', '--test-risk-free has no effect'],
  ['forecast timing returns.csv --target A --model linear --features 20', '--features has no effect'],
  ['forecast timing returns.csv --target A --no-lag-inflation', '--lag-inflation has no effect'],
])('%s is refused', (line, message) => expect(refusal(line)).toContain(message));

describe('output that cannot be written gets a sentence', () => {
  const optimize = [bin, 'portfolio', 'optimize', '--scenarios', 'returns.csv', '--json'];

  test.skipIf(!existsSync('/dev/full'))('on a full disk', () => {
    const { status, stderr } = spawnSync(process.execPath, optimize, {
      cwd: path(),
      stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'],
    });
    expect([status, String(stderr)]).toEqual([1, expect.stringMatching(/^error: .*the disk is full.*\n$/)]);
  });

  test('in a read-only folder', () => {
    mkdirSync(path('locked'), { mode: 0o555 });
    chmodSync(path(), 0o755);
    // Root may write anywhere, so the command gives that up once it has started.
    const drop =
      'data:text/javascript,import fs from "node:fs";const { mkdir } = fs.promises;fs.promises.mkdir = (...given) => (process.getuid() || process.setuid(65534), mkdir(...given));(await import("node:module")).syncBuiltinESMExports()';
    const { status, stderr } = spawnSync(
      process.execPath,
      ['--import', drop, ...optimize, '--out', 'locked'],
      { cwd: path() },
    );
    expect([status, String(stderr)]).toEqual([
      2,
      expect.stringMatching(/^error: "locked" cannot be written to .*--out.*\n$/),
    ]);
  });
});

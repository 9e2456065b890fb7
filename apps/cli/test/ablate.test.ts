import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { mean, Random, standardDeviation } from '@factorlab/core';
import { beforeAll, describe, expect, test } from 'vitest';
import { workspace } from './cli.js';

const { path, read, rows, json, refusal } = workspace();
const TINY = '--steps 20 --width 8 --depth 1 --batch 4 --draws 32 --sampling-steps 3';
const STUDY = `${TINY} --assets 12 --factors 1,3 --test-months 9`;
const BASELINES = ['equal-weight', 'empirical', 'shrinkage', 'ledoit-wolf', 'factor-model'];
let summary;

beforeAll(() => {
  json('data simulate --assets 16 --months 40 --characteristics 4 --out panel.csv');
  summary = json(`ablate panel.csv ${STUDY} --out run`);
});

/** The panel's rows as objects, and a way to save changed ones. */
function panelRows() {
  const [head, ...body] = rows('panel.csv');
  const save = (name, records) =>
    writeFileSync(
      path(name),
      [head, ...records.map((record) => head.map((column) => record[column]))].join('\n'),
    );
  return {
    records: body.map((cells) => Object.fromEntries(head.map((column, j) => [column, cells[j]]))),
    save,
  };
}

test('the summary, returns and weights agree with each other and with the panel', () => {
  expect(summary.strategies.map(({ name }) => name)).toEqual(['diffusion-k1', 'diffusion-k3', ...BASELINES]);
  expect(summary).toMatchObject({
    returns: 'excess',
    periodsPerYear: 12,
    stepsRun: 80,
    test: { periods: 9 },
  });
  expect(summary.validation.to).toBe(summary.training.to);
  expect([1, 3]).toContain(summary.recommendedFactors);

  const next = new Map(panelRows().records.map((row) => [row.eom + row.id, Number(row.ret_exc_lead1m)]));
  for (const { name, mean: reported, sharpe } of summary.strategies) {
    const returns = rows('run/returns.csv')
      .filter((row) => row[1] === name)
      .map((row) => Number(row[2]));
    const earned = new Map();
    for (const [date, , id, weight] of rows('run/weights.csv').filter((row) => row[1] === name)) {
      earned.set(date, (earned.get(date) ?? 0) + weight * next.get(date + id));
    }
    expect([...earned.values()]).toEqual(returns.map((value) => expect.closeTo(value, 12)));
    expect(reported).toBeCloseTo(mean(returns), 12);
    expect(sharpe).toBeCloseTo((Math.sqrt(12) * mean(returns)) / standardDeviation(returns), 10);
  }
});

test('the report holds every figure, each with its data, and can be drawn again', () => {
  const page = read('run/report.html');
  const figures = [
    'sharpe',
    'concentration',
    'validation',
    'loss-diffusion',
    'returns-diffusion-k3',
    'weights-diffusion-k1',
  ];
  for (const id of figures) {
    expect(page).toContain(read(`run/figures/${id}.svg`));
    expect(rows(`run/figures/${id}.csv`).length).toBeGreaterThan(2);
  }
  expect(page).not.toMatch(/NaN|undefined|<script|(src|href)=/);
  rmSync(path('run/report.html'));
  json('report run');
  expect(read('run/report.html')).toBe(page);
});

test('run.json repeats the run, on any number of cores', () => {
  expect(json('ablate --config run/run.json --threads 1 --out again')).toEqual(summary);
  expect(read('again/weights.csv')).toBe(read('run/weights.csv'));
});

test('scrambling everything after a date leaves the weights up to it, and the choice of k, unchanged', () => {
  const options = `${STUDY} --order ranked --refit-every 3 --denoiser implicit --buy-cost 7.5 --sell-cost 12.5`;
  const { records, save } = panelRows();
  const cut = [...new Set(records.map(({ eom }) => eom))].sort().at(-5);
  const random = new Random(1);
  const scrambled = (row) => ({
    ...row,
    ...(row.eom >= cut && { ret_exc_lead1m: 0.1 * random.normal() }),
    ...(row.eom > cut && {
      me: random.uniform(),
      beta: random.normal(),
      ivol: random.normal(),
      ret_exc: 0.1 * random.normal(),
    }),
  });
  save('scrambled.csv', records.map(scrambled).reverse());

  const [plain, changed] = ['panel', 'scrambled'].map((name) => ({
    ...json(`ablate ${name}.csv ${options} --out ${name}`),
    weights: rows(`${name}/weights.csv`).slice(1),
  }));
  const upToCut = ({ weights }) => weights.filter(([date]) => date <= cut);
  expect(new Set(upToCut(plain).map(([date]) => date)).size).toBe(5);
  expect(upToCut(changed)).toEqual(upToCut(plain));
  expect(changed.weights).not.toEqual(plain.weights);
  expect(changed.models.map((model) => model.validationLosses)).toEqual(
    plain.models.map((model) => model.validationLosses),
  );
  expect(plain.training.fits).toBe(3);
  expect(plain.comparisons).toContainEqual(
    expect.objectContaining({ strategy: 'implicit-k1', baseline: 'ledoit-wolf-fixed-set' }),
  );
});

test('the demo averages seeds, splits their error, and no strategy beats its oracle', () => {
  const demo = json(`demo ${TINY} --assets 12 --months 40 --factors 2 --seeds 2 --test-months 3 --out demo`);
  const oracle = demo.strategies.at(-1);
  expect(demo.strategies.map(({ name }) => name)).toEqual([
    'diffusion-k2',
    'dense-k2',
    ...BASELINES,
    'oracle',
  ]);
  expect(Math.max(...demo.strategies.map(({ trueUtility }) => trueUtility))).toBe(oracle.trueUtility);
  const [{ seeds, error }] = demo.models;
  expect(demo.strategies[0].mean).toBeCloseTo((seeds[0].mean + seeds[1].mean) / 2, 12);
  expect(error.variance).toBeGreaterThan(0);
  expect(readdirSync(path('demo/figures'))).toEqual(
    expect.arrayContaining(['bias.svg', 'variance.svg', 'true-utility.svg']),
  );
});

test.each([
  ['--return nothing', /no column "nothing" for --return/],
  ['--test-months 35', /Too few months.*--test-months/],
  ['--factors 2,9', /--factors asks for 9 characteristics, but the panel has 4/],
  ['--factors two', /--factors.*"two"/],
  ['--sampling-steps 0', /--sampling-steps/],
  ['--factors 1 --test-months 2 --learning-rate 1e12', /loss became.*Lower --learning-rate/],
  ['--no-such-flag', /unknown option/],
])('ablate %s is refused', (flags, message) => {
  expect(refusal(`ablate panel.csv ${TINY} ${flags} --out refused`)).toMatch(message);
  expect(existsSync(path('refused/summary.json'))).toBe(false);
});

describe('diffusion train and sample', () => {
  const TRAIN = 'diffusion train panel.csv --steps 20 --width 8 --depth 1 --batch 4';

  test('write a model, then scenarios with their own mean and covariance', () => {
    expect(json(`${TRAIN} --factors 2 --assets 10 --out model`)).toMatchObject({
      stepsRun: 20,
      characteristics: ['beta', 'ivol'],
    });
    const drawn = json('diffusion sample model panel.csv --draws 40 --out drawn');
    expect(drawn).toMatchObject({ assets: 10, draws: 40, inSample: false, date: '2003-04-30' });

    const [ids, ...scenarios] = rows('drawn/scenarios.csv');
    const first = scenarios.map((row) => Number(row[0]));
    expect([ids.length, scenarios.length]).toEqual([10, 40]);
    expect(rows('drawn/mean.csv').map(([id]) => id)).toEqual(['id', ...ids]);
    expect(rows('drawn/covariance.csv')[0]).toEqual(['id', ...ids]);
    expect(Number(rows('drawn/mean.csv')[1][1])).toBeCloseTo(mean(first), 14);
    expect(Number(rows('drawn/covariance.csv')[1][1])).toBeCloseTo(standardDeviation(first) ** 2, 14);
  });

  test('refuse a date that the model has seen, unless asked for a fit', () => {
    expect(json(`${TRAIN} --to 2002-06 --out early`).training.to).toBe('2002-06-30');
    expect(json('diffusion sample early panel.csv --date 2002-06-30').date).toBe('2002-06-30');
    expect(refusal('diffusion sample early panel.csv --date 2002-05')).toMatch(
      /seen the future.*--in-sample/,
    );
    expect(json('diffusion sample early panel.csv --date 2002-05 --in-sample').inSample).toBe(true);
    expect(refusal('diffusion sample early panel.csv --date 2030-01')).toMatch(/no assets on 2030-01/);
    expect(refusal('diffusion sample nowhere panel.csv')).toMatch(/"nowhere" cannot be read/);
  });
});

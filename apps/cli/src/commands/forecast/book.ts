import { resolve } from 'node:path';
import { mean } from '@factorlab/core';
import { readOrderBook } from '@factorlab/data';
import { bookStudy, type BookResult } from '@factorlab/forecast';
import type { Call, Outcome } from '../../shell/command.js';
import type { SettingsOf } from './index.js';
import type { Figure } from '../../reports/figure.js';
import type { Page } from '../../reports/page.js';
import type { RunFolder } from '../../run-folder.js';
import { inRunFolder } from '../../run.js';
import { fixed, percent, withError, type Table } from '../../reports/table.js';
import { refuseUnused } from '../../shell/unused.js';
import {
  comparisonTable,
  errorSaved,
  linesFigure,
  lossVerdict,
  outcome,
  writeColumns,
  yours,
  type Point,
} from '../../reports/forecast/findings.js';
import { planOf } from './input.js';
import { bookRoom } from '../../forecast/memory.js';

interface Summary extends Omit<BookResult, 'times' | 'moves' | 'models' | 'inputs'> {
  verdict: string[];
  horizon: number;
  fee: number;
  snapshots: number;
  testRows: number;
  models: Omit<BookResult['models'][number], 'chances'>[];
}

const isoTime = (time: number) => new Date(time).toISOString();

const labelOf = ({ name, seesFuture }: Summary['models'][number]) =>
  seesFuture ? `${name} (reads the future)` : name;

const directionTable = ({ models }: Summary): Table => ({
  head: ['Model', 'Accuracy'],
  rows: models.map((model) => [
    labelOf(model),
    withError(model.accuracy, model.standardError, (value) => percent(value, 1)),
  ]),
});

function regressionTable({ regressions }: Summary): Table {
  const names = [...new Set(regressions.flatMap(({ terms }) => terms.map(({ name }) => name)))];
  const cell = (term?: Summary['regressions'][number]['terms'][number]) =>
    term ? withError(term.coefficient, term.standardError, (value) => fixed(value, 3)) : '';
  return {
    head: ['Basis points', ...regressions.map(({ name }) => name)],
    rows: [
      ...names.map((name) => [
        name,
        ...regressions.map(({ terms }) => cell(terms.find((term) => term.name === name))),
      ]),
      ['R²', ...regressions.map(({ rSquared }) => percent(rSquared))],
      ['Move with all at +1', ...regressions.map(({ fullMove }) => fixed(fullMove))],
    ],
  };
}

const feeTable = ({ fitted }: Summary): Table => ({
  head: ['Fitted move, bp', 'Mean size', 'Largest', 'Rows above the fee', 'Earned before fees'],
  rows: fitted.map(({ name, meanSize, largest, shareOverFee, earned }) => [
    ...[name, fixed(meanSize), fixed(largest), percent(shareOverFee, 1), fixed(earned)],
  ]),
});

export async function run(call: Call<SettingsOf<'book'>, 'file'>): Promise<Outcome> {
  const { args, settings } = call;
  if (!settings.orders) refuseUnused(call, ['flowWindow'], 'without `orders`');
  const data = await readOrderBook(args.file, { ...settings, checkRows: bookRoom(settings) });
  const { times, moves, models, inputs, ...result } = bookStudy(data, settings);
  const plan = planOf(settings, data, ['inputs.csv'], {
    orders: settings.orders && resolve(settings.orders),
  });

  return inRunFolder(call, plan, async (folder) => {
    const dates = times.map(isoTime);
    const honest = models
      .filter(({ seesFuture }) => !seesFuture)
      .map(({ name, chances }) => ({ name, values: chances }));
    await writeColumns(folder, 'forecasts.csv', dates, [{ name: 'actual', values: moves }, ...honest]);
    await writeColumns(folder, 'inputs.csv', inputs.times.map(isoTime), inputs.columns);
    const rose = moves.map((move) => (move === 0 ? NaN : Number(move > 0)));
    await folder.writeJson('paths.json', errorSaved(dates, rose, honest[0].values, honest.slice(1)));

    const [own, ...others] = result.comparisons;
    const small = `the small one (the top of the book${data.orders ? ' and the rejected side' : ''})`;
    const [{ meanSize, shareOverFee }] = result.fitted;
    const rises = mean(rose.filter(Number.isFinite));
    const summary: Summary = {
      verdict: [
        `${lossVerdict(own, 'Brier score', 'the complex model (every input)', small)} They called ${percent(models[1].accuracy, 1)} and ${percent(models[0].accuracy, 1)} of the moves, of which ${percent(rises, 1)} were rises.`,
        ...others.map((test) => lossVerdict(test, 'Brier score', yours(test), small)),
        `The small model's fitted move averages ${fixed(meanSize)} basis points in size, against a fee of ${settings.fee}. It is above the fee on ${percent(shareOverFee, 1)} of the test rows.`,
      ],
      ...{
        horizon: settings.horizon,
        fee: settings.fee,
        snapshots: data.book.times.length,
        testRows: times.length,
        ...result,
      },
      models: models.map((model) => ({ ...model, chances: undefined })),
    };
    return outcome(summary, directionTable(summary), regressionTable(summary));
  });
}

function accuracyFigure({ models }: Summary): Figure {
  const x = (field: string) =>
    ({
      field,
      type: 'quantitative',
      title: 'Accuracy',
      scale: { zero: false },
      axis: { format: '%', tickCount: 6 },
    }) as const;
  return {
    id: 'accuracy',
    title: 'Direction called correctly',
    caption: 'Bars reach two standard errors either way.',
    data: models.map((model) => ({
      model: labelOf(model),
      accuracy: model.accuracy,
      low: model.accuracy - 2 * model.standardError,
      high: model.accuracy + 2 * model.standardError,
    })),
    spec: {
      height: 250,
      encoding: {
        y: { field: 'model', sort: null, title: null, axis: { labelLimit: 320 } },
        color: { value: '#0072b2' },
      },
      layer: [
        { mark: 'rule', encoding: { x: x('low'), x2: { field: 'high' } } },
        { mark: { type: 'circle', size: 70, opacity: 1 }, encoding: { x: x('accuracy') } },
      ],
    },
  };
}

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<Summary>('summary.json');
  return {
    title: 'Order book',
    lead: summary.verdict,
    sections: [
      {
        heading: `Direction over the next ${summary.horizon} seconds`,
        text: [
          `Logistic regressions are fitted on the first ${summary.trainRows} rows and tested on the last ${summary.testRows}. Only rows after which the mid price moved count. Each ± is one standard error, allowing for overlap.`,
          'The trailing and centred models add the gap between a Savitzky-Golay filter and the mid price to the small one. The centred filter reads later snapshots, so whatever it gains is a leak that nobody could trade.',
        ],
        tables: [directionTable(summary), comparisonTable(summary.comparisons, 'Brier score')],
        figures: [
          accuracyFigure(summary),
          linesFigure(
            {
              id: 'errors',
              title: 'Brier score saved over the small model',
              caption: 'A line rises where the model does better.',
            },
            await folder.readJson<Point[]>('paths.json'),
            'Running sum',
          ),
        ],
      },
      {
        heading: 'Regressions of the move',
        text: [
          `These are in sample, on all ${summary.regressions[0].rows} rows, with Newey-West errors over ${summary.lags} rows.`,
        ],
        tables: [regressionTable(summary)],
      },
      {
        heading: `The move against a fee of ${summary.fee} basis points`,
        text: [
          'Least squares is fitted on the training rows and applied to the test rows. The last column is the mean move of the mid price in the direction forecast. A taker would also pay the spread, and the fee again to get out.',
        ],
        tables: [feeTable(summary)],
      },
    ],
  };
}

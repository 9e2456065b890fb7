import { type BookResult } from '@factorlab/forecast';
import type { RunFolder } from '@factorlab/study/runs';
import { linesFigure, type Point } from '../charts.js';
import type { Figure } from '../figure.js';
import type { Page } from '../page.js';
import { fixed, percent, withError, type TextTable } from '../table.js';
import { comparisonTable } from './findings.js';

export interface Summary extends Omit<BookResult, 'times' | 'moves' | 'models' | 'inputs'> {
  verdict: string[];
  horizon: number;
  fee: number;
  snapshots: number;
  testRows: number;
  models: Omit<BookResult['models'][number], 'probabilities'>[];
}

const labelOf = ({ name, seesFuture }: Summary['models'][number]) =>
  seesFuture ? `${name} (reads the future)` : name;

export const directionTable = ({ models }: Summary): TextTable => ({
  head: ['Model', 'Accuracy'],
  rows: models.map((model) => [
    labelOf(model),
    withError(model.accuracy, model.standardError, (value) => percent(value, 1)),
  ]),
});

export function regressionTable({ regressions }: Summary): TextTable {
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

const feeTable = ({ fitted }: Summary): TextTable => ({
  head: ['Fitted move, bp', 'Mean size', 'Largest', 'Rows above the fee', 'Earned before fees'],
  rows: fitted.map(({ name, meanSize, largest, shareOverFee, earned }) => [
    ...[name, fixed(meanSize), fixed(largest), percent(shareOverFee, 1), fixed(earned)],
  ]),
});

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
          'The trailing and centred models add the difference between a Savitzky-Golay filter and the mid price to the small one. The centred filter reads later snapshots, so whatever it gains is a leak that nobody could trade.',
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
            { title: 'Running sum' },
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

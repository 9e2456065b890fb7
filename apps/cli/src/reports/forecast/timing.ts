import type { TimingProblem, TimingResult } from '@factorlab/forecast';
import type { RunFolder } from '@factorlab/study/runs';
import { linesFigure, type Point } from '../charts.js';
import type { Figure, Heading } from '../figure.js';
import type { Page } from '../page.js';
import { fixed, percent, withError, type TextTable } from '../table.js';
import { comparisonTable, figures, pText } from './findings.js';

type Setting = 'model' | 'features' | 'window' | 'expanding' | 'shrinkage' | 'intercept' | 'draws' | 'cost';
type Strategy = TimingResult['strategies'][number];

export interface TimingSummary
  extends Omit<TimingResult, 'dates' | 'strategies'>, Pick<TimingProblem['settings'], Setting> {
  verdict: string[];
  reading: string;
  predictors: string[];
  from: string;
  to: string;
  periodsPerYear: number;
  strategies: (Omit<Strategy, 'positions' | 'returns'> & Record<'positions' | 'returns', undefined>)[];
}

type Score = Omit<TimingSummary['perDraw'], 'sharpeSpread'>;
const fine = (value?: number | null) => fixed(value, 4).replace('-0.0000', '0.0000');

const COLUMNS: Record<string, (score: Score) => string> = {
  Sharpe: (score) => `${fine(score.sharpe)} ± ${fixed(score.sharpeStandardError)}`,
  'After costs': (score) => fixed(score.netSharpe),
  'R²': (score) => percent(score.rSquared),
  'R², no bias': (score) => percent(score.rSquaredOfVariance),
  'Bias²': (score) => fine(score.squaredBias),
  Alpha: (score) => withError(score.alpha, score.alphaStandardError, fine),
  IR: (score) => fixed(score.informationRatio),
};

const tableOf = (title: string, rows: [string, Score][]): TextTable => ({
  head: [title, ...Object.keys(COLUMNS)],
  rows: rows.map(([name, score]) => [name, ...Object.values(COLUMNS).map((cell) => cell(score))]),
});

export const scoreTable = ({ strategies }: TimingSummary) =>
  tableOf(
    'Strategy',
    strategies.map((strategy) => {
      const z = strategy.hindsightShrinkage;
      return [
        z === undefined ? strategy.name : `${strategy.name} (z = ${z}, picked on the test period)`,
        strategy,
      ];
    }),
  );

export const pooledTable = ({ strategies, perDraw, draws }: TimingSummary) =>
  tableOf(`${draws} draws`, [
    ['The pooled forecast', strategies[0]],
    ["The mean of the draws' scores", perDraw],
  ]);

function curveFigure(heading: Heading, data: Figure['data'], x: string, y: string, dashed?: string): Figure {
  return {
    ...heading,
    data,
    spec: {
      mark: { type: 'line', point: true },
      encoding: {
        x: {
          field: 'x',
          type: 'quantitative',
          scale: { type: 'log', nice: false },
          title: x,
          axis: { format: '~g', tickCount: 5 },
        },
        y: { field: 'y', type: 'quantitative', scale: { zero: false }, title: y },
        color: { field: 'line', sort: null },
        ...(dashed && {
          strokeDash: {
            field: dashed,
            sort: null,
            legend: null,
          },
        }),
      },
    },
  };
}

function curveFigures({ curves, model, features, shrinkage }: TimingSummary): Figure[] {
  const fitted = (intercept: boolean) => (intercept ? 'intercept' : 'no intercept');
  const byZ = curveFigure(
    { id: 'shrinkage', title: 'Sharpe ratio against shrinkage', caption: `On ${features} features.` },
    curves
      .filter((point) => point.features === features && point.shrinkage > 0)
      .map((point) => ({ x: point.shrinkage, y: point.pooled.sharpe, line: fitted(point.intercept) })),
    'z',
    'Sharpe ratio',
  );
  if (model === 'linear') return [byZ];

  const axis = 'Complexity, P / T';
  const atZ = (id: string, title: string, measure: 'sharpe' | 'squaredBias' | 'rSquared') =>
    curveFigure(
      {
        id,
        title: `${title} against complexity`,
        caption: `At z = ${shrinkage}. Solid lines are the pooled forecast, and dashed ones the mean over draws.`,
      },
      curves
        .filter((point) => point.shrinkage === shrinkage)
        .flatMap(({ complexity, intercept, pooled, perDraw }) =>
          Object.entries({ pooled, 'mean over draws': perDraw }).map(([scored, fit]) => ({
            ...{ x: complexity, y: fit[measure], line: fitted(intercept), scored },
          })),
        ),
      axis,
      title,
      'scored',
    );
  const everyZ = (intercept: boolean) =>
    curveFigure(
      {
        id: intercept ? 'grid-intercept' : 'grid-no-intercept',
        title: `The pooled forecast at each z, ${fitted(intercept)}`,
      },
      curves
        .filter((point) => point.intercept === intercept)
        .map((point) => ({ x: point.complexity, y: point.pooled.sharpe, line: `z = ${point.shrinkage}` })),
      axis,
      'Sharpe ratio',
    );
  return [
    atZ('complexity', 'Sharpe ratio', 'sharpe'),
    atZ('bias', 'Squared bias', 'squaredBias'),
    everyZ(true),
    everyZ(false),
    atZ('r-squared', 'R²', 'rSquared'),
    byZ,
  ];
}

function placeboSection({ placebo, strategies: [timing] }: TimingSummary): Page['sections'] {
  if (!placebo) return [];
  const figure: Figure = {
    id: 'placebo',
    title: 'Sharpe ratios on simulated returns',
    caption: 'The line marks the real one.',
    data: placebo.sharpes.map((sharpe) => ({ sharpe })),
    spec: {
      layer: [
        {
          mark: { type: 'bar', color: '#0072b2' },
          encoding: {
            x: { field: 'sharpe', bin: { maxbins: 20 }, title: 'Sharpe ratio', axis: { tickCount: 5 } },
            y: { aggregate: 'count', title: 'Simulations', axis: { tickMinStep: 1 } },
          },
        },
        {
          mark: { type: 'rule', color: '#d55e00', strokeWidth: 2 },
          encoding: { x: { datum: timing.sharpe } },
        },
      ],
    },
  };
  const text =
    `The same model and predictors were run on ${placebo.sharpes.length} series of independent returns with the real mean and variance. ` +
    `Its median Sharpe ratio there was ${fixed(placebo.median)}, which comes from that mean alone. The p-value of the real ${fixed(timing.sharpe)} among them is ${pText(placebo.pValue)}.`;
  return [{ heading: 'Placebo', text: [text], figures: [figure] }];
}

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<TimingSummary>('summary.json');
  const { model, window, expanding, shrinkage, intercept, draws, overMomentum, perDraw } = summary;
  const earned = linesFigure(
    {
      id: 'returns',
      title: 'Returns added up',
      caption: 'Before costs, each over its own standard deviation.',
    },
    await folder.readJson<Point[]>('paths.json'),
    { title: 'Standard deviations' },
  );
  const costs =
    summary.strategies[0].netSharpe === null
      ? 'The returns do not look like decimals, so costs are left out until --units is set.'
      : `Trading costs ${summary.cost} basis points.`;
  const pooling = {
    heading: 'Pooled, or averaged over draws',
    text: [
      `Only the pooled forecast is a position that someone could hold. The Sharpe ratios of single draws have a standard deviation of ${fixed(perDraw.sharpeSpread, 3)}.`,
    ],
    tables: [pooledTable(summary)],
  };
  return {
    title: 'Market timing',
    lead: summary.verdict,
    sections: [
      {
        heading: `Scores from ${summary.from} to ${summary.to}`,
        text: [
          `${summary.reading} The strategy named timing is ridge on ${summary.features} ${model === 'rff' ? 'random features' : 'predictors'}, with z = ${shrinkage}, ${intercept ? 'an' : 'no'} intercept and a window that ${expanding ? 'expands from' : 'rolls over'} ${window} periods. ` +
            'The small ridge is linear, with an intercept and an expanding window, and picks z by its past squared errors, as timing-walk-forward does.',
          `Returns are in units of trailing volatility, and Sharpe ratios are annualised by ${fixed(summary.periodsPerYear, 0)}. R² is against a forecast of zero. Alpha and the information ratio (IR) are against buy-and-hold. Each ± is one standard error. ${costs}`,
          `Against buy-and-hold and the momentum rule together, the alpha of timing is ${figures(overMomentum.alpha, 2)} (t = ${fixed(overMomentum.tStatistic)}).`,
        ],
        tables: [scoreTable(summary), comparisonTable(summary.comparisons, 'Squared error')],
        figures: [earned],
      },
      ...(draws > 1 ? [pooling] : []),
      {
        heading: 'Complexity curves',
        text: [
          'Every point is scored on the test period, so the best of them is a choice made with hindsight.',
        ],
        figures: curveFigures(summary),
      },
      ...placeboSection(summary),
    ],
  };
}

import { type LossComparison, type WeakSimulation } from '@factorlab/forecast';
import type { RunFolder } from '@factorlab/study/runs';
import { linesFigure, type Point } from '../charts.js';
import type { Figure, Heading } from '../figure.js';
import type { Page } from '../page.js';
import { percent, withError, type TextTable } from '../table.js';
import { comparisonTable, pText } from './findings.js';

export interface Summary {
  verdict: string[];
  reading: string;
  predictors: string[];
  from: string;
  to: string;
  models: { name: string; rSquared: number }[];
  againstZero: LossComparison[];
  comparisons: LossComparison[];
  simulation: WeakSimulation & { description: string };
}

export const fitTable = ({ againstZero }: Summary): TextTable => ({
  head: ['Model', 'Rows', 'R² against zero', 'p'],
  rows: againstZero.map(({ name, rows, difference, standardError, smallLoss, pValue }) => [
    name,
    String(rows),
    withError(-difference / smallLoss, standardError / smallLoss, percent),
    pText(pValue),
  ]),
});

function errorFigure(
  heading: Heading,
  points: (WeakSimulation['lasso'][number] & { limit?: number })[],
  title: string,
): Figure {
  const y = (field: string) => ({ field, type: 'quantitative', title: 'Magnified error' }) as const;
  const simulated = { datum: 'simulation' };
  const limit = {
    mark: { type: 'line', strokeDash: [5, 3] as number[], interpolate: 'monotone' },
    encoding: { y: y('limit'), color: { datum: 'limit' } },
  } as const;
  return {
    ...heading,
    data: points.map((point) => ({
      ...point,
      low: point.error - 2 * point.standardError,
      high: point.error + 2 * point.standardError,
    })),
    spec: {
      encoding: {
        x: {
          field: 'penalty',
          type: 'quantitative',
          scale: { type: 'log', nice: false },
          title,
          axis: { format: '~g' },
        },
      },
      layer: [
        { mark: { type: 'line', point: true }, encoding: { y: y('error'), color: simulated } },
        { mark: 'rule', encoding: { y: y('low'), y2: { field: 'high' }, color: simulated } },
        ...('limit' in points[0] ? [limit] : []),
      ],
    },
  };
}

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<Summary>('summary.json');
  const { simulation } = summary;
  const caption = 'Bars reach two standard errors either way.';
  return {
    title: 'Weak signals',
    lead: summary.verdict,
    sections: [
      {
        heading: `Scores from ${summary.from} to ${summary.to}`,
        text: [
          `${summary.reading} There are ${summary.predictors.length} predictors. The zero forecast has no slopes, so it is the mean of the target so far. Penalties are cross-validated within each training window. Each ± is one standard error.`,
        ],
        tables: [fitTable(summary), comparisonTable(summary.comparisons, 'Squared error')],
        figures: [
          linesFigure(
            {
              id: 'errors',
              title: 'Squared error saved over the zero forecast',
              caption: 'A line rises where the model does better.',
            },
            await folder.readJson<Point[]>('paths.json'),
            { title: 'Running sum' },
          ),
        ],
      },
      {
        heading: 'The limit, and a simulation',
        text: [
          `The magnified error is a model's prediction error less the zero forecast's, times p / (n τ²). Below zero, the model has learnt something. These figures come from ${simulation.description}, not from your data.`,
          `In the limit, as the signal vanishes, ridge is best at λ = ${simulation.bestPenalty} and the lasso never falls below zero. A finite sample can depart from both.`,
        ],
        figures: [
          errorFigure({ id: 'ridge', title: 'Ridge', caption }, simulation.ridge, 'λ'),
          errorFigure(
            { id: 'lasso', title: 'Lasso', caption },
            simulation.lasso,
            'Penalty, in standard errors of a slope',
          ),
        ],
      },
    ],
  };
}

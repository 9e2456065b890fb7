import { simulateWeakSignals, weakSignals, type Comparison, type WeakSimulation } from '@factorlab/forecast';
import type { Call, Outcome } from '../../shell/command.js';
import type { SettingsOf } from './index.js';
import type { Figure, Heading } from '../../reports/figure.js';
import type { Page } from '../../reports/page.js';
import type { RunFolder } from '../../run-folder.js';
import { inRunFolder } from '../../run.js';
import { percent, withError, type Table } from '../../reports/table.js';
import { withProgress } from '../../shell/terminal.js';
import {
  comparisonTable,
  errorSaved,
  linesFigure,
  lossVerdict,
  outcome,
  pText,
  writeColumns,
  yours,
  type Point,
} from '../../reports/forecast/findings.js';
import { loadPredictors, planOf } from './input.js';
import { requireWeakRoom } from '../../forecast/memory.js';

interface Summary {
  verdict: string[];
  reading: string;
  predictors: string[];
  from: string;
  to: string;
  models: { name: string; rSquared: number }[];
  againstZero: Comparison[];
  comparisons: Comparison[];
  simulation: WeakSimulation & { description: string };
}

const fitTable = ({ againstZero }: Summary): Table => ({
  head: ['Model', 'Rows', 'R² against zero', 'p'],
  rows: againstZero.map(({ name, rows, difference, standardError, smallLoss, pValue }) => [
    name,
    String(rows),
    withError(-difference / smallLoss, standardError / smallLoss, percent),
    pText(pValue),
  ]),
});

export async function run(call: Call<SettingsOf<'weak'>, 'file'>): Promise<Outcome> {
  const { settings } = call;
  const { data, scale, lagInflation } = await loadPredictors(call, { anyScale: true, mayBeUndated: true });
  requireWeakRoom(data, settings);
  const { dates, actual, models, againstZero, comparisons } = await withProgress((onProgress) =>
    weakSignals(data, { ...settings, onProgress }),
  );
  return inRunFolder(call, planOf(settings, data, [], { lagInflation }), async (folder) => {
    const simulation = await withProgress((onProgress) => simulateWeakSignals({ ...settings, onProgress }));
    const columns = models.map(({ name, forecasts }) => ({ name, values: forecasts }));
    const [, shrunk, sparse, zero] = columns;
    const written = [{ name: 'actual', values: actual }, ...columns].map(({ name, values }) => ({
      name,
      values: values.map((value) => scale * value),
    }));
    await writeColumns(folder, 'forecasts.csv', dates, written);
    await folder.writeJson('paths.json', errorSaved(dates, actual, zero.values, [shrunk, sparse]));

    const [lasso, leastSquares, ...others] = comparisons;
    const summary: Summary = {
      verdict: [
        lossVerdict(lasso, 'squared error', 'the complex model (the lasso)', 'the small one (ridge)'),
        lossVerdict(leastSquares, 'squared error', 'least squares', 'ridge'),
        lossVerdict(againstZero[1], 'squared error', 'ridge', 'the zero forecast'),
        ...others.map((test) => lossVerdict(test, 'squared error', yours(test), 'ridge')),
      ],
      reading: data.reading,
      predictors: data.predictors.map(({ name }) => name),
      ...{ from: dates[0], to: dates[dates.length - 1], againstZero, comparisons },
      models: models.map(({ name, rSquared }) => ({ name, rSquared })),
      simulation: {
        description: `${settings.simulations} samples of ${settings.simulatedRows} rows and ${settings.simulatedPredictors} predictors, with a true R² of ${percent(settings.signalShare, 1)} spread over ${percent(settings.density, 0)} of the slopes`,
        ...simulation,
      },
    };
    const { text } = outcome(summary, fitTable(summary));
    return { summary, text: `${text}\n\n${data.reading}` };
  });
}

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
            'Running sum',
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

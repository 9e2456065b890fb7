// The part of the report that judges the forecasts themselves, apart from the portfolios built on them.
import { mean } from '@factorlab/core';
import type { AblationSummary } from '@factorlab/study';
import { aboveBest, type ModelSummary } from '@factorlab/study';
import type { Figure } from '../figure.js';
import type { Page } from '../page.js';
import { fixed, percent, withError, type TextTable } from '../table.js';
import { againstK, placeOf } from './figures.js';

const SCORES = {
  validationLosses: { title: 'Validation loss', digits: 4 },
  testLosses: { title: 'Test loss', digits: 4 },
  energyScores: { title: 'Energy score', digits: 5 },
  variogramScores: { title: 'Variogram score', digits: 5 },
} as const;

/** The best model's score, and how far above it each other one is. All must forecast the same assets. */
function scoreTable(models: ModelSummary[]): TextTable {
  const columns = Object.entries(SCORES).flatMap(([key, { title, digits }]) => {
    const scores = models.map((model) => model[key as keyof typeof SCORES]);
    if (scores[0].length === 0) return [];
    const format = (value?: number | null) => fixed(value, digits);
    const cells = aboveBest(scores).map((excess, m) =>
      excess?.mean
        ? `+${withError(excess.mean, excess.standardError, format)}`
        : `best: ${format(mean(scores[m]))}`,
    );
    return [{ title, cells }];
  });
  return {
    head: ['Model', ...columns.map(({ title }) => title)],
    rows: models.map(({ name }, m) => [name, ...columns.map(({ cells }) => cells[m])]),
  };
}

function calibrationTable({ models, simulated }: AblationSummary): TextTable {
  const pair = ({ predicted, realised }: ModelSummary['volatility']) =>
    `${percent(predicted)} / ${percent(realised)}`;
  return {
    head: [
      'Model',
      '90% coverage',
      'Own portfolio',
      'Equal weight',
      ...(simulated ? ['Correlation with true means'] : []),
    ],
    rows: models.map(({ name, coverage, volatility, equalWeightVolatility, trueMeanCorrelation }) => [
      name,
      withError(coverage?.mean, coverage?.standardError, (value) => percent(value, 1)),
      pair(volatility),
      pair(equalWeightVolatility),
      ...(simulated ? [fixed(trueMeanCorrelation)] : []),
    ]),
  };
}

function figures({ models, validation, simulated }: AblationSummary): Figure[] {
  const main = models.filter(({ family }) => family === 'diffusion');
  const excess = aboveBest(main.map(({ validationLosses }) => validationLosses));
  const choice = againstK(
    {
      id: 'validation',
      title: 'Validation loss above the best',
      caption: 'This alone chooses k. Bars are one standard error.',
    },
    {
      axis: { title: 'Denoising loss' },
      points: main.map((model, m) => ({
        ...placeOf(model),
        value: excess[m]?.mean,
        margin: excess[m]?.standardError,
      })),
    },
  );
  const calibration = againstK(
    {
      id: 'calibration',
      title: 'Realised over predicted volatility',
      caption: "Of each model's own portfolio. Above 1, it understates its risk.",
    },
    {
      axis: { title: 'Ratio' },
      points: models.map(({ volatility: { realised, predicted }, ...model }) => ({
        ...placeOf(model),
        value: realised && realised / predicted,
      })),
      references: [{ line: 'calibrated', value: 1 }],
    },
  );
  const part = (id: string, title: string, caption: string, name: 'squaredBias' | 'variance') =>
    againstK(
      { id, title, caption },
      {
        axis: { title: 'Squared return', format: '.3~e' },
        points: models.map((model) => ({ ...placeOf(model), value: model.error?.[name] })),
      },
    );
  const split = [
    simulated
      ? part('bias', 'Squared bias of predicted means', 'Against the true means.', 'squaredBias')
      : part(
          'bias',
          'Squared bias of predicted means, plus noise',
          'Against realised returns, whose noise is the same at every k.',
          'squaredBias',
        ),
    part('variance', 'Variance of predicted means', 'Over seeds, on the same training data.', 'variance'),
  ];
  return [...(validation ? [choice] : []), calibration, ...(models[0].error ? split : [])];
}

export function forecastSection(summary: AblationSummary): Page['sections'][number] {
  const { models } = summary;
  const groups = [false, true].map((implicit) =>
    models.filter(({ family }) => (family === 'implicit') === implicit),
  );
  return {
    heading: 'Forecasts',
    text: [
      'These scores use every asset in every period, so they are less noisy than a Sharpe ratio. Lower is better. ' +
        'Each is shown as its distance above the best model, with the standard error of that difference.',
      'The last table gives how often returns fell in their 90% intervals, and volatilities as predicted / realised.',
      ...(models[0].error
        ? []
        : ['Run with --seeds 3 or more to split the error of the means into bias and variance.']),
    ],
    tables: [...groups.filter((group) => group.length > 0).map(scoreTable), calibrationTable(summary)],
    figures: figures(summary),
  };
}

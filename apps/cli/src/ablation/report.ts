import { mean } from '@factorlab/core';
import { holdingsOf, readBacktests, seriesOf, type NamedBacktest } from '../backtests.js';
import { readCell } from '../cells.js';
import { cumulativeFigure, weightsFigure } from '../report/charts.js';
import type { Page } from '../report/page.js';
import type { RunFolder } from '../run-folder.js';
import { fixed, percent, withError } from '../table.js';
import type { CellResult } from './cell.js';
import { againstK, importanceFigure, lossFigure, type AgainstK } from './figures.js';
import { findings, portfolioTable } from './findings.js';
import type { Family } from './plan.js';
import { FIXED_SET } from './strategies.js';
import type { AblationSummary } from './study.js';
import { excessValidationLosses, type Estimate, type ModelSummary, type StrategySummary } from './summary.js';

type Section = Page['sections'][number];

const FAMILIES: Record<Family, string> = {
  diffusion: 'diffusion is the transformer',
  dense: 'dense is the same without group sparsity',
  implicit: `implicit learns its own factors from a fixed set of assets, which the ${FIXED_SET} baselines share`,
};

const familiesOf = (models: ModelSummary[]) => [...new Set(models.map(({ family }) => family))];
const at = ({ family, factors }: ModelSummary) => ({ line: family, factors });
const interval = (error: number | null | undefined) => (error == null ? null : 1.96 * error);

function portfolios(summary: AblationSummary): Section {
  const { models, strategies, baselines, simulated, gamma } = summary;
  const named = (name: string) => strategies.find((strategy) => strategy.name === name) as StrategySummary;
  const measure = (
    name: 'sharpe' | 'volatility' | 'effectiveHoldings' | 'trueUtility',
  ): Omit<AgainstK, 'axis'> => ({
    points: models.map((model) => ({
      ...at(model),
      value: named(model.name)[name],
      margin:
        name === 'sharpe' || name === 'volatility'
          ? interval(named(model.name)[`${name}StandardError`])
          : null,
    })),
    seeds: models.flatMap((model) =>
      model.seeds.length < 2 || name === 'trueUtility'
        ? []
        : model.seeds.map((seed) => ({ ...at(model), value: seed[name] })),
    ),
    references: [...baselines, ...(simulated ? ['oracle'] : [])].map((line) => ({
      line,
      value: named(line)[name],
    })),
  });
  const bars = 'Bars are 95% intervals, and dashed lines are the baselines.';
  const trueUtility = againstK(
    {
      id: 'true-utility',
      title: 'True utility',
      caption: 'Under the true moments, so free of the luck of the test periods.',
    },
    { axis: { title: 'Utility per period', format: '.0%' }, ...measure('trueUtility') },
  );
  return {
    heading: 'Portfolios',
    text: [
      `Among the models, ${familiesOf(models)
        .map((family) => FAMILIES[family])
        .join('; ')}. ` +
        `A model's portfolio is the mean of its seeds' weights.${simulated ? ' The oracle knows the true moments.' : ''}`,
      `Means and volatilities are per period, and ± is one standard error. Holdings is 1 over the sum of squared weights. ` +
        `Utility, which the portfolios maximise, is the mean less ${gamma / 2} times the variance.`,
    ],
    tables: [portfolioTable(summary)],
    figures: [
      ...(simulated ? [trueUtility] : []),
      againstK(
        { id: 'sharpe', title: 'Sharpe ratio', caption: bars },
        { axis: { title: 'Annualised' }, ...measure('sharpe') },
      ),
      againstK(
        { id: 'volatility', title: 'Volatility', caption: bars },
        { axis: { title: 'Per period', format: '.1%' }, ...measure('volatility') },
      ),
      againstK(
        {
          id: 'concentration',
          title: 'Concentration',
          caption: 'Fewer effective holdings mean a more concentrated portfolio.',
        },
        { axis: { title: 'Effective holdings', format: 'd' }, log: true, ...measure('effectiveHoldings') },
      ),
    ],
  };
}

function tests({ comparisons, models, baselines }: AblationSummary): Section {
  const cells = (name: string) =>
    comparisons
      .filter(({ strategy }) => strategy === name)
      .map((test) => `${withError(test.difference, test.standardError)} (p ${fixed(test.adjustedPValue)})`);
  return {
    heading: 'Sharpe ratios against the baselines',
    text: [
      "Each entry is the model's Sharpe ratio less the baseline's, with its standard error from a paired block bootstrap. " +
        "The p-values in a column are raised by Holm's method for the number of models tried.",
    ],
    tables: [{ head: ['Model', ...baselines], rows: models.map(({ name }) => [name, ...cells(name)]) }],
  };
}

function forecastFigures({ models, validation, simulated }: AblationSummary) {
  const transformers = models.filter(({ family }) => family !== 'implicit');
  const excess = excessValidationLosses(transformers);
  const choice = againstK(
    {
      id: 'validation',
      title: 'Validation loss above the best',
      caption: 'This alone chooses k. Bars are one standard error of the paired difference.',
    },
    {
      axis: { title: 'Denoising loss' },
      points: transformers.map((model, i) => ({
        ...at(model),
        value: excess[i]?.mean,
        margin: excess[i]?.standardError,
      })),
    },
  );
  const calibration = againstK(
    {
      id: 'calibration',
      title: 'Realised over predicted volatility',
      caption: "Of each model's own portfolio. Above 1, the model understates its risk.",
    },
    {
      axis: { title: 'Ratio' },
      points: models.map((model) => ({
        ...at(model),
        value: model.volatility.realised / model.volatility.predicted || null,
      })),
      references: [{ line: 'calibrated', value: 1 }],
    },
  );
  const part = (id: string, title: string, caption: string, name: 'squaredBias' | 'variance') =>
    againstK(
      { id, title, caption },
      {
        axis: { title: 'Squared return', format: '.2~e' },
        points: models.map((model) => ({ ...at(model), value: model.error?.[name] })),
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

function forecasts(summary: AblationSummary): Section {
  const shown = (score: Estimate | null, format: (value?: number | null) => string) =>
    withError(score?.mean, score?.standardError, format);
  const pair = ({ predicted, realised }: ModelSummary['volatility']) =>
    `${percent(predicted)} / ${percent(realised || null)}`;
  const columns: Record<string, (model: ModelSummary) => string> = {
    Model: ({ name }) => name,
    'Validation loss': ({ validationLosses }) => fixed(mean(validationLosses) || null, 4),
    'Test loss': ({ testLoss }) => fixed(testLoss?.mean, 4),
    Energy: ({ energy }) => fixed(energy?.mean, 5),
    Variogram: ({ variogram }) => fixed(variogram?.mean, 5),
    '90% coverage': ({ coverage }) => shown(coverage, (value) => percent(value, 1)),
    'Own risk': ({ volatility }) => pair(volatility),
    'Market risk': ({ equalWeightVolatility }) => pair(equalWeightVolatility),
    ...(summary.simulated && { 'True means': ({ trueMeanCorrelation }) => fixed(trueMeanCorrelation) }),
  };
  return {
    heading: 'Forecasts',
    text: [
      'Scores of the whole distribution use every asset in every period, so they tell models apart far better than a Sharpe ratio. ' +
        'Lower losses, energy scores and variogram scores are better. Risks are volatilities, predicted / realised, of ' +
        `the model's own portfolio and of equal weight.${summary.simulated ? ' The last column correlates predicted means with the true ones.' : ''}`,
      ...(summary.models[0].error
        ? []
        : ['Run with --seeds 3 or more to split the error into bias and variance.']),
    ],
    tables: [
      {
        head: Object.keys(columns),
        rows: summary.models.map((model) => Object.values(columns).map((cell) => cell(model))),
      },
    ],
    figures: forecastFigures(summary),
  };
}

async function training(
  folder: RunFolder,
  { models, recommendedFactors }: AblationSummary,
): Promise<Section> {
  const curveOf = async ({ name, seeds }: ModelSummary) => ({
    name,
    losses: (await readCell<CellResult>(folder, seeds[0].cell)).lossCurve,
  });
  const curves = familiesOf(models).map(async (family) =>
    lossFigure(
      {
        id: `loss-${family}`,
        title: `Loss curves: ${family}`,
        caption: 'First seed. A lower training loss with a higher test loss is memorising.',
      },
      await Promise.all(models.filter((model) => model.family === family).map(curveOf)),
    ),
  );
  const main = models.filter(({ family }) => family === 'diffusion');
  const used = main
    .filter(({ factors }, i) => factors === recommendedFactors || i === main.length - 1)
    .map(({ name, importance }) =>
      importanceFigure(
        {
          id: `importance-${name}`,
          title: `Characteristics that ${name} uses`,
          caption: `The strongest of ${importance.length}, averaged over seeds.`,
        },
        importance,
      ),
    );
  return { heading: 'Training', figures: [...(await Promise.all(curves)), ...used] };
}

export async function ablationReport(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<AblationSummary>('summary.json');
  const backtests = new Map((await readBacktests(folder)).map((result) => [result.name, result]));
  const named = (name: string) => backtests.get(name) as NamedBacktest;
  const rivals = ({ family }: ModelSummary) =>
    summary.baselines.map((name) => (family === 'implicit' ? name + FIXED_SET : name));
  return {
    title: `How many factors?${summary.simulated ? ' A simulated market' : ''}`,
    lead: findings(summary),
    sections: [
      portfolios(summary),
      tests(summary),
      forecasts(summary),
      {
        heading: 'Cumulative returns',
        figures: summary.models.map((model) =>
          cumulativeFigure(
            { id: `returns-${model.name}`, title: model.name },
            [model.name, ...rivals(model)].map(named).map(seriesOf),
          ),
        ),
      },
      {
        heading: 'Weights',
        text: ['The 25 assets with the largest mean weight. Each map has its own scale.'],
        figures: summary.models.map(({ name }) =>
          weightsFigure({ id: `weights-${name}`, title: name }, holdingsOf(named(name))),
        ),
      },
      await training(folder, summary),
    ],
  };
}

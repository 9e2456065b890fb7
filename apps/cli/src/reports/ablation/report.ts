import type {
  AblationSummary,
  Family,
  ModelCellResult,
  ModelSummary,
  StrategySummary,
} from '@factorlab/study';
import { FIXED_SET, readBacktests, slugOf, type NamedBacktest } from '@factorlab/study';
import type { RunFolder } from '@factorlab/study/runs';
import { readCell } from '@factorlab/study/runs';
import { cumulativeFigure, weightsFigure } from '../charts.js';
import type { Page } from '../page.js';
import { fixed, withError } from '../table.js';
import { againstK, importanceFigure, lossFigure, placeOf, type AgainstK } from './figures.js';
import { findings, portfolioTable } from './findings.js';
import { forecastSection } from './forecast-section.js';

type Section = Page['sections'][number];

const FAMILIES: Record<Family, string> = {
  diffusion: 'diffusion is the transformer, or your own denoiser',
  dense: 'dense is the same without group sparsity',
  implicit: `implicit learns its own factors from a fixed set of assets, which the ${FIXED_SET} baselines share`,
};

const familiesOf = (models: ModelSummary[]) => [...new Set(models.map(({ family }) => family))];
const interval = (error: number | null | undefined) => (error == null ? null : 1.96 * error);

function portfolios(summary: AblationSummary): Section {
  const { models, strategies, baselines, simulated, gamma } = summary;
  const named = (name: string) => strategies.find((strategy) => strategy.name === name) as StrategySummary;
  const measure = (
    name: 'sharpe' | 'volatility' | 'effectiveHoldings' | 'trueUtility',
  ): Omit<AgainstK, 'axis'> => ({
    points: models.map((model) => ({
      ...placeOf(model),
      value: named(model.name)[name],
      margin:
        name === 'sharpe' || name === 'volatility'
          ? interval(named(model.name)[`${name}StandardError`])
          : null,
    })),
    seeds: models.flatMap((model) =>
      model.seeds.length < 2 || name === 'trueUtility'
        ? []
        : model.seeds.map((seed) => ({ ...placeOf(model), value: seed[name] })),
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

async function training(
  folder: RunFolder,
  { models, recommendedFactors }: AblationSummary,
): Promise<Section> {
  const curveOf = async ({ name, seeds }: ModelSummary) => ({
    name,
    losses: (await readCell<ModelCellResult>(folder, seeds[0].cell)).lossCurve,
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
          id: `importance-${slugOf(name)}`,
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
      forecastSection(summary),
      {
        heading: 'Cumulative returns',
        figures: summary.models.map((model) =>
          cumulativeFigure(
            { id: `returns-${slugOf(model.name)}`, title: model.name },
            [model.name, ...rivals(model)].map(named),
          ),
        ),
      },
      {
        heading: 'Weights',
        text: ['The 25 assets with the largest mean weight. Each map has its own scale.'],
        figures: summary.models.map(({ name }) =>
          weightsFigure({ id: `weights-${slugOf(name)}`, title: name }, named(name).periods),
        ),
      },
      await training(folder, summary),
    ],
  };
}

import { InputError, parseOptions, pickSettings, type Panel } from '@factorlab/core';
import { formationDates, withOpeningDate } from '@factorlab/portfolio';
import { backtestSettings } from '@factorlab/portfolio/settings';
import type { z } from 'zod';
import { DEFAULT_ASSETS } from '../common-settings.js';
import { preparePanel, type DataSummary, type SourcedPanel } from '../panel.js';
import { runCells, type Finished, type Run } from '../runs/cells.js';
import { completeStudy, RUN_OPTIONS } from '../runs/complete.js';
import type { RunOptions, Study } from '../runs/run.js';
import { omit, unusedIf } from '../runs/unused.js';
import { compareSharpes, summariseStrategy } from '../scores.js';
import { BACKTESTS_FILE, writeBacktests } from '../store/backtests.js';
import { hashOf } from '../store/hash.js';
import type { BacktestCellData, BacktestCellResult, BacktestCellSettings, Limits } from './cell.js';
import {
  baselineCell,
  checkNames,
  loadContenders,
  needsHistory,
  pluginCell,
  unusedBy,
  type PluginOptions,
} from './contenders.js';
import { firstScored } from './dates.js';
import { requireBacktestMemory } from './memory.js';
import { checkReturnsMatch, modelCells, type LabelledModel } from './models.js';
import { objectiveOf } from './objective.js';
import { ORDER_COLUMNS } from './orders.js';
import { backtestStudySettings, type BacktestStudySettings } from './settings.js';

export const LATEST_FILE = 'latest-weights.csv';
const METHOD = 2;

export interface BacktestStudyOptions
  extends
    Omit<z.input<typeof backtestStudySettings>, keyof PluginOptions>,
    PluginOptions,
    Limits,
    RunOptions {
  /** Trained diffusion models, each to run as one more strategy. */
  models?: LabelledModel[];
}

export type BacktestStudySummary = Awaited<ReturnType<typeof writeResults>>;

async function writeResults(
  { folder }: Run,
  cells: (Finished<BacktestCellResult> & { name: string })[],
  { panel, data, settings }: { panel: Panel; data: DataSummary; settings: BacktestStudySettings },
) {
  const backtests = cells.map(({ name, result }) => ({ name, ...result.backtest }));
  await writeBacktests(folder, backtests);
  const orders = cells.flatMap(({ name, result: { latest } }) =>
    latest.orders.map((order) => [latest.date, name, ...order]),
  );
  await folder.writeCsv(LATEST_FILE, ['date', 'strategy', ...ORDER_COLUMNS], orders);

  const [first, ...others] = backtests;
  const { periods } = first;
  const { from, to, gamma, window, buyCost, sellCost, delistingReturn, seed } = settings;
  return {
    ...data,
    test: { from: periods[0].earned, to: periods[periods.length - 1].earned, periods: periods.length },
    assets: Math.max(...formationDates(panel, { from, to }).map((t) => panel.sections[t].members.length)),
    ...objectiveOf(settings),
    ...{ window, buyCost, sellCost, delistingReturn },
    latestDate: cells[0].result.latest.date,
    strategies: backtests.map((result, i) => ({ ...summariseStrategy(result, gamma), cell: cells[i].file })),
    comparisons: compareSharpes(
      others.map((other) => [other, first]),
      seed,
    ),
  };
}

/** The names in `strategies`, or the default ones, and `diffusion` if there are models. */
function lineup({ strategies, objective }: BacktestStudySettings, hasModels: boolean) {
  if (!hasModels && strategies?.includes('diffusion'))
    throw new InputError('The diffusion strategy needs `model`.');
  // Shrinkage gives moments but no scenarios.
  const shrunk = objective.endsWith('cvar') ? [] : (['shrinkage', 'ledoit-wolf'] as const);
  const chosen = strategies ?? (['equal-weight', 'empirical', ...shrunk] as const);
  return [...new Set([...chosen, ...(hasModels ? (['diffusion'] as const) : [])])];
}

/** Checks and resolves a backtest study, for `runStudy`. */
export async function planBacktests(
  whole: SourcedPanel,
  options: BacktestStudyOptions = {},
): Promise<Study<BacktestStudySummary>> {
  const others = ['models', 'bounds', 'groups', 'held', ...RUN_OPTIONS];
  const parsed = parseOptions(backtestStudySettings, omit(options, ['strategy', 'estimator']), others);
  const { models = [], bounds, groups, held } = options;
  const limits = { bounds, groups, held };
  const { plugins, recorded } = await loadContenders(options);
  const strategies = lineup(parsed, models.length > 0);
  const trainedAssets = Math.max(0, ...models.map(({ model }) => model.training.assets));
  const {
    panel: largest,
    data,
    dataHash,
  } = preparePanel(whole, parsed.assets, trainedAssets || DEFAULT_ASSETS);
  checkReturnsMatch(models, data.returns, parsed);

  const kinds = [...strategies, ...plugins.map(({ kind }) => kind)];
  const estimates = kinds.some((name) => name === 'estimator' || needsHistory(name, parsed));
  // Only equal weights on all the assets can earn the panel's first returns, as nothing is known before them.
  const opened = withOpeningDate(largest, parsed.from);
  const isUncut = largest.sections[0].members.length === whole.sections[0].members.length;
  const panel = isUncut && !estimates && kinds.every((name) => name === 'equal-weight') ? opened : largest;
  if (panel !== opened)
    options.onNote?.(
      `The returns of ${panel.dates[0]} cannot be scored: the file has no earlier date on which to choose a portfolio.`,
    );
  const from = firstScored(panel, parsed, {
    trainedTo: ['', ...models.map(({ model }) => model.training.to)].sort().at(-1)!,
    history: options.window ? 'window' : estimates ? 'what there is' : 'none',
  });

  const settings = { ...parsed, strategies, from };
  // A user's strategy may sell short unless a limit is given.
  const minWeight = recorded.strategy ? options.minWeight : settings.minWeight;
  const scoring = pickSettings(backtestSettings, settings);
  const ofModels = modelCells(models, settings, options);
  const cells = [
    ...strategies.map((name) => (name === 'diffusion' ? ofModels : baselineCell(name, settings))).flat(),
    ...plugins.map((plugin) => pluginCell(plugin, { ...settings, minWeight })),
  ].map((cell) => ({ ...cell, settings: { ...cell.settings, scoring } }));
  checkNames(cells.map(({ name }) => name));
  const draws = Math.max(0, ...ofModels.map((cell) => cell.settings.sampling.draws ?? 0));
  requireBacktestMemory(
    panel,
    cells.map(({ name }) => name),
    { ...settings, draws, threads: options.threads },
  );

  const sampling = [
    'draws',
    'sampler',
    'samplingSteps',
    'noise',
    'engine',
    ...(options.device === 'cpu' ? [] : ['device']),
  ];
  return {
    command: 'portfolio backtest',
    schema: backtestStudySettings,
    // Models of different presets sample differently, so only what was given holds for them all.
    settings: { ...settings, ...recorded, minWeight, sampler: options.sampler, noise: options.noise },
    unused: {
      // The window also says how long to wait before scoring.
      ...omit(unusedBy(kinds, settings, 'on these `strategies`'), ['window']),
      ...unusedIf(models.length === 0, sampling, 'without `model`'),
    },
    given: options,
    grid: ['strategies', 'strategy', 'estimator'],
    dataHash: hashOf(
      dataHash,
      ...(models.length > 0 ? models.map(({ model }) => model.weights) : [undefined]),
      limits,
    ),
    files: [BACKTESTS_FILE, LATEST_FILE],
    usesDevice: models.length > 0,
    async work(run) {
      const byKey = Object.fromEntries(ofModels.map((cell, m) => [cell.settings.strategy, models[m].model]));
      const finished = await runCells<BacktestCellData, BacktestCellSettings, BacktestCellResult>(run, {
        module: new URL('./cell.js', import.meta.url),
        method: METHOD,
        data: {
          panel,
          limits,
          models: omit(
            byKey,
            ofModels.filter(({ inline }) => inline).map((cell) => cell.settings.strategy),
          ),
          plugins: [],
        },
        inlineData: { models: byKey, plugins },
        dataHash: hashOf(dataHash, limits),
        cells,
      });
      const named = finished?.map((cell, i) => ({ ...cell, name: cells[i].name }));
      return named && writeResults(run, named, { panel, data, settings });
    },
  };
}

/** Walks strategies forward through a panel, side by side, and tests each against the first. */
export async function backtestStudy(
  panel: SourcedPanel,
  options: BacktestStudyOptions = {},
): Promise<BacktestStudySummary> {
  return completeStudy(await planBacktests(panel, options), options);
}

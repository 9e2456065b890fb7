import { InputError, sum } from '@factorlab/core';
import { backtest, optimised } from '@factorlab/portfolio';
import { optionsFor, unusedBy } from '../backtest/contenders.js';
import type { SourcedPanel } from '../panel.js';
import { slugOf } from '../plugins.js';
import { runCells, type Finished, type Run } from '../runs/cells.js';
import { completeStudy } from '../runs/complete.js';
import type { Study } from '../runs/run.js';
import { unusedIf } from '../runs/unused.js';
import { compareSharpes, summariseStrategy } from '../scores.js';
import { BACKTESTS_FILE, writeBacktests, type NamedBacktest } from '../store/backtests.js';
import { trainingHash, unusedInTraining } from '../store/models.js';
import type { ModelCellData, ModelCellResult, ModelCellSettings } from './model-cell.js';
import { resolveAblation, type Ablation, type AblationOptions } from './resolve.js';
import { ablationSettings } from './settings.js';
import { FIXED_SET, runAverage, runBaselines } from './strategies.js';
import { recommend, summariseModel } from './summary.js';

const METHOD = 1;

export type AblationSummary = Awaited<ReturnType<typeof writeResults>>;

/** For each model, its seeds' cells. There are none while some are in a queue. */
async function runModels(run: Run, ablation: Ablation) {
  const { panel, data, dataHash, plan, settings, training, sampling, scoring, denoiser } = ablation;
  if (run.executor.wait && denoiser && (!denoiser.path || denoiser.volatile))
    throw new InputError('On a cluster, `denoiser` must be the path of a module, and must have a version.');
  const seeds = Array.from({ length: settings.seeds }, (_, i) => settings.seed + i);
  const cells = plan.models.flatMap(({ name, family, factors }) =>
    seeds.map((seed) => ({
      label: `${slugOf(name)}-seed${seed}`,
      settings: {
        training: {
          ...{ ...training, factors, seed, returns: data.returns },
          denoiser: family === 'implicit' ? ('implicit' as const) : ('transformer' as const),
          sparsity: family === 'diffusion' ? training.sparsity : 0,
        },
        denoiser: denoiser?.key,
        sampling: { ...sampling, seed },
        options: optionsFor('diffusion', settings),
        scoring,
        fits: plan.fits,
        validation: plan.validation,
      },
      inline: denoiser && !denoiser.path,
      volatile: denoiser?.volatile,
    })),
  );
  const finished = await runCells<ModelCellData, ModelCellSettings, ModelCellResult>(run, {
    module: new URL('./model-cell.js', import.meta.url),
    method: METHOD,
    data: { panel, plan, denoiser: denoiser?.path ?? denoiser?.value },
    dataHash,
    cells,
  });
  return (
    finished &&
    plan.models.map((_, m) => seeds.map((seed, s) => ({ seed, ...finished[m * seeds.length + s] })))
  );
}

async function writeResults(
  run: Run,
  ablation: Ablation,
  baselines: NamedBacktest[],
  cells: (Finished<ModelCellResult> & { seed: number })[][],
) {
  const { panel, data, plan, settings, scoring, truth } = ablation;
  const results = cells.map((seeds) => seeds.map(({ result }) => result));
  const backtests: NamedBacktest[] = [];
  for (const [m, { name }] of plan.models.entries())
    backtests.push({ name, ...(await runAverage(ablation, results[m])) });
  backtests.push(...baselines);
  const implicit = results[plan.models.findIndex(({ family }) => family === 'implicit')]?.[0];
  if (implicit) backtests.push(...(await runBaselines(run, ablation, implicit)));
  if (truth) {
    const oracle = optimised(
      (past) => truth(past.dates[past.dates.length - 1]),
      optionsFor('estimator', settings),
    );
    backtests.push({ name: 'oracle', ...(await backtest(panel, oracle, scoring)) });
  }
  await writeBacktests(run.folder, backtests);

  const models = plan.models.map((model, m) => summariseModel(model, cells[m], truth));
  const named = (wanted: string) => backtests.find(({ name }) => name === wanted)!;
  const against = (baseline: string) =>
    compareSharpes(
      models.map(({ name, family }) => [
        named(name),
        named(family === 'implicit' ? baseline + FIXED_SET : baseline),
      ]),
      settings.seed,
    );
  const span = (start: number, end: number) => ({
    from: panel.dates[start + 1],
    to: panel.dates[end],
    periods: end - start,
  });
  const { gamma, buyCost, sellCost, delistingReturn } = settings;
  return {
    ...data,
    simulated: truth !== undefined,
    assets: plan.assets,
    objective: 'mean-variance',
    ...{ gamma, buyCost, sellCost, delistingReturn },
    training: { ...span(plan.fits[0].start, plan.fits[0].end), fits: plan.fits.length },
    validation: plan.validation ? span(plan.validation.end, plan.fits[0].end) : null,
    test: plan.test,
    stepsRun: sum(results.flat().map(({ stepsRun }) => stepsRun)),
    recommendedFactors: recommend(models),
    strategies: backtests.map((result) => summariseStrategy(result, gamma, truth)),
    baselines: baselines.map(({ name }) => name),
    models,
    comparisons: baselines.flatMap(({ name }) => against(name)),
  };
}

/** Checks and resolves an ablation, for `runStudy`. */
export async function planAblation(
  panel: SourcedPanel,
  options: AblationOptions = {},
): Promise<Study<AblationSummary>> {
  const ablation = await resolveAblation(panel, options);
  const { settings, training, recorded, dataHash } = ablation;
  return {
    command: 'ablate',
    schema: ablationSettings,
    settings: { ...settings, ...recorded },
    unused: {
      ...unusedInTraining(training),
      ...unusedIf(training.sparsity === 0, ['compareSparsity'], 'when `sparsity` is 0'),
      ...unusedBy([...settings.baselines, 'diffusion'], settings, 'on these `baselines`'),
    },
    given: options,
    grid: ['factors', 'seeds', 'compareSparsity', 'baselines', 'strategy', 'estimator'],
    dataHash: trainingHash(dataHash, training),
    files: ['models', BACKTESTS_FILE],
    usesDevice: true,
    async work(run) {
      // Baselines are quick, so a fault in the data shows before any training.
      const baselines = await runBaselines(run, ablation);
      const cells = await runModels(run, ablation);
      return cells && writeResults(run, ablation, baselines, cells);
    },
  };
}

/** Trains a diffusion model for each number of factors, and compares its portfolios with the baselines'. */
export async function ablate(panel: SourcedPanel, options: AblationOptions = {}): Promise<AblationSummary> {
  return completeStudy(await planAblation(panel, options), options);
}

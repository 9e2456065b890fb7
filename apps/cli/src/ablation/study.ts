import { inferFrequency, type Distribution, type Panel } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { resolveSampling, resolveTraining } from '@factorlab/diffusion/settings';
import { backtest, optimised } from '@factorlab/portfolio';
import type { z } from 'zod';
import { BACKTEST_FILES, writeBacktests } from '../backtests.js';
import { runCells } from '../cells.js';
import type { Call, Outcome } from '../shell/command.js';
import { trainingHash } from '../diffusion/models.js';
import { USUAL_ASSETS } from '../commands/diffusion/settings.js';
import { hashPanel } from '../hash.js';
import { loadPanel, type DataSummary } from '../shell/panel.js';
import type { RunFolder } from '../run-folder.js';
import { inRunFolder } from '../run.js';
import { tableText } from '../reports/table.js';
import { refuseUnused } from '../shell/unused.js';
import type { CellData, CellResult } from './cell.js';
import { findings, portfolioTable } from '../reports/ablation/findings.js';
import { planAblation, type Model } from './plan.js';
import { DEMO_STEPS, type ablateFlags, type demoFlags, type StudySettings } from './settings.js';
import { runAverage, runBaselines } from './strategies.js';
import { compareAll, recommend, summariseModel, summariseStrategy, type Truth } from './summary.js';

interface Market {
  panel: Panel;
  dataHash: string;
  data: DataSummary;
  truth?: Truth;
}

export type AblationSummary = Awaited<ReturnType<typeof runStudy>>;

async function runStudy(folder: RunFolder, study: CellData, { data, truth }: Market) {
  const { panel, plan, settings } = study;
  // Baselines are quick, so a fault in the data shows before any training.
  const baselines = await runBaselines(study);

  const seeds = Array.from({ length: settings.seeds }, (_, i) => settings.seed + i);
  const finished = await runCells<CellData, Model & { seed: number }, CellResult>(folder, {
    ...settings,
    module: new URL('./cell.js', import.meta.url),
    data: study,
    cells: plan.models.flatMap((model) =>
      seeds.map((seed) => ({ label: `${model.name}-seed${seed}`, settings: { ...model, seed } })),
    ),
  });
  const cells = plan.models.map((_, m) =>
    seeds.map((seed, s) => ({ seed, ...finished[m * seeds.length + s] })),
  );

  const backtests = [];
  for (const [m, { name }] of plan.models.entries())
    backtests.push(
      await runAverage(
        study,
        name,
        cells[m].map(({ result }) => result),
      ),
    );
  backtests.push(...baselines);
  const implicit = cells[plan.models.findIndex(({ family }) => family === 'implicit')]?.[0].result;
  if (implicit) backtests.push(...(await runBaselines(study, implicit)));
  if (truth) {
    const oracle = optimised((past): Distribution => truth(past.dates[past.dates.length - 1]), settings);
    backtests.push({ name: 'oracle', ...(await backtest(panel, oracle, { ...settings, ...plan.test })) });
  }
  await writeBacktests(folder, backtests);

  const models = plan.models.map((model, m) => summariseModel(model, cells[m], truth));
  const span = (start: number, end: number) => ({
    from: panel.dates[start + 1],
    to: panel.dates[end],
    periods: end - start,
  });
  return {
    ...data,
    simulated: truth !== undefined,
    assets: plan.assets,
    objective: 'mean-variance',
    gamma: settings.gamma,
    buyCost: settings.buyCost,
    sellCost: settings.sellCost,
    delistingReturn: settings.delistingReturn,
    training: { ...span(plan.fits[0].start, plan.fits[0].end), fits: plan.fits.length },
    validation: plan.validation ? span(plan.validation.end, plan.fits[0].end) : null,
    test: plan.test,
    stepsRun: finished.reduce((total, { result }) => total + result.stepsRun, 0),
    recommendedFactors: recommend(models),
    strategies: backtests.map((result) => summariseStrategy(result, settings.gamma, truth)),
    baselines: baselines.map(({ name }) => name),
    models,
    comparisons: compareAll(plan.models, backtests, settings.baselines, settings.seed),
  };
}

function resolve<Settings extends StudySettings>({ settings, given }: Call<Settings>): Settings {
  const training = resolveTraining({ ...given, factors: undefined });
  return { ...settings, ...training, ...resolveSampling(given), factors: settings.factors };
}

function study(call: Call<StudySettings>, settings: StudySettings, market: Market): Promise<Outcome> {
  const { panel, data } = market;
  const dataHash = trainingHash(market.dataHash, settings);
  if (settings.holdout === 0) refuseUnused(call, ['patience'], 'without `holdout`');
  if (settings.sparsity === 0 && settings.compareSparsity)
    refuseUnused(call, ['compareSparsity'], 'when `sparsity` is 0');
  if (settings.baselines.every((name) => name.endsWith('-weight')))
    refuseUnused(call, ['window'], 'on these `baselines`');
  const plan = planAblation(panel, settings);
  return inRunFolder(call, { dataHash, settings, files: ['models', ...BACKTEST_FILES] }, async (folder) => {
    const summary = await runStudy(folder, { panel, plan, settings, returns: data.returns }, market);
    return { summary, text: [tableText(portfolioTable(summary)), '', ...findings(summary)].join('\n') };
  });
}

export async function ablate(call: Call<z.output<typeof ablateFlags>, 'panel'>): Promise<Outcome> {
  const settings = resolve(call);
  return study(
    call,
    settings,
    await loadPanel(call, call.args.panel, { derive: true, usualAssets: USUAL_ASSETS }),
  );
}

export function demo(call: Call<z.output<typeof demoFlags>>): Promise<Outcome> {
  const { epochs, assets } = call.settings;
  const small = { steps: epochs === undefined ? DEMO_STEPS : undefined, draws: 2 * assets };
  const settings = resolve({ ...call, given: { ...small, ...call.given } });
  const { panel, truth } = simulateMarket(settings);
  const { name: frequency, periodsPerYear } = inferFrequency(panel.dates);
  return study(call, settings, {
    panel,
    dataHash: hashPanel(panel),
    data: { returns: 'excess', frequency, periodsPerYear },
    truth: (formed) => truth(panel.dates.indexOf(formed)),
  });
}

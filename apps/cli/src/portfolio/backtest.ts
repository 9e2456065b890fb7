import { compareSharpe, InputError, type Panel } from '@factorlab/core';
import type { DiffusionModel } from '@factorlab/diffusion';
import { resolveSampling } from '@factorlab/diffusion/settings';
import { formationDates, summarise } from '@factorlab/portfolio';
import { BACKTEST_FILES, returnsOf, writeBacktests } from '../backtests.js';
import { runCells } from '../cells.js';
import type { Call, Outcome } from '../command.js';
import { USUAL_ASSETS } from '../diffusion/settings.js';
import { hashOf } from '../hash.js';
import { loadPanel, type DataSummary } from '../panel.js';
import type { RunFolder } from '../run-folder.js';
import { inRunFolder } from '../run.js';
import { tableText } from '../table.js';
import type { CellData, CellResult, CellSettings } from './cell.js';
import { readLimits } from './files.js';
import { requireBacktestRoom } from './memory.js';
import { ORDER_COLUMNS } from './orders.js';
import { findings, LATEST_FILE, measuresTable } from './report.js';
import type { BacktestFlags } from './settings.js';

type BacktestCall = Call<BacktestFlags, 'file'>;
type StrategyName = CellSettings['strategy'];
export type RunSummary = Awaited<ReturnType<typeof runStudy>>;

/** The most history to wait for when the panel is shorter than the default window. */
const SHORT_WINDOW = 12;

function chooseStrategies({ strategies, model, objective }: BacktestFlags): StrategyName[] {
  if (!model && strategies?.includes('diffusion'))
    throw new InputError('The diffusion strategy needs `model`.');
  // Shrinkage gives moments but no scenarios.
  const shrunk = objective.endsWith('cvar') ? [] : (['shrinkage', 'ledoit-wolf'] as const);
  const chosen = strategies ?? ['equal-weight', 'empirical', ...shrunk];
  return [...new Set<StrategyName>([...chosen, ...(model ? (['diffusion'] as const) : [])])];
}

/** The first date to score: after the model's training and, unless `from` says otherwise, after a window of returns. */
function firstScored(
  panel: Panel,
  { settings, given }: BacktestCall,
  names: StrategyName[],
  model?: DiffusionModel,
) {
  const all = formationDates(panel, settings);
  const formed = all.filter((t) => !model || panel.dates[t] >= model.training.to);
  if (formed.length === 0 || (settings.from !== undefined && formed.length < all.length)) {
    throw new InputError(
      `The model was trained on returns up to ${model?.training.to}, so scoring it on ${panel.dates[all[0] + 1]} would use the future. ` +
        'Score only later dates with `from`, or train it with an earlier `to`.',
    );
  }
  const estimates = names.some((name) => !['equal-weight', 'value-weight', 'diffusion'].includes(name));
  if (settings.from !== undefined || !(estimates || given.window)) return panel.dates[formed[0] + 1];

  const firstReturn = panel.returns.findIndex((row) => !row.every(Number.isNaN));
  const history = (t: number) => t + 1 - firstReturn;
  const longest = history(formed[formed.length - 1]);
  const shorter = Math.max(2, Math.min(SHORT_WINDOW, Math.ceil(longest / 2)));
  const wait = given.window || longest >= settings.window ? settings.window : shorter;
  const start = formed.find((t) => history(t) >= wait);
  if (start !== undefined) return panel.dates[start + 1];
  throw new InputError(
    `Too few dates: an estimate waits for ${wait} periods of returns, and only ${longest} come before the last one to score. ` +
      'Lower `window`, give a longer file, or set `from` to start with the history that there is.',
  );
}

async function runStudy(folder: RunFolder, study: CellData, names: StrategyName[], data: DataSummary) {
  const { panel, model, options } = study;
  const cells = names.map((strategy) => ({
    label: strategy === 'diffusion' ? `diffusion-k${model?.characteristics.length}` : strategy,
    settings: { strategy },
  }));
  const module = new URL('./cell.js', import.meta.url);
  const finished = await runCells<CellData, CellSettings, CellResult>(folder, {
    ...options,
    module,
    data: study,
    cells,
  });
  const results = finished.map(({ result }, i) => ({ name: cells[i].label, ...result }));
  await writeBacktests(
    folder,
    results.map(({ name, backtest }) => ({ name, ...backtest })),
  );
  const orders = results.flatMap(({ name, latest }) =>
    latest.orders.map((order) => [latest.date, name, ...order]),
  );
  await folder.writeCsv(LATEST_FILE, ['date', 'strategy', ...ORDER_COLUMNS], orders);

  const [first, ...others] = results;
  const { periods } = first.backtest;
  const { objective, gamma, window, buyCost, sellCost, delistingReturn, seed } = options;
  return {
    ...data,
    test: { from: periods[0].earned, to: periods[periods.length - 1].earned, periods: periods.length },
    assets: Math.max(...formationDates(panel, options).map((t) => panel.sections[t].members.length)),
    ...{ objective, gamma, window, buyCost, sellCost, delistingReturn },
    latestDate: first.latest.date,
    strategies: results.map(({ name, backtest }, i) => ({
      name,
      ...summarise(backtest),
      cell: finished[i].file,
    })),
    comparisons: others.map((other) => ({
      strategy: other.name,
      baseline: first.name,
      ...compareSharpe(returnsOf(other.backtest), returnsOf(first.backtest), data.periodsPerYear, { seed }),
    })),
  };
}

export async function runBacktests(call: BacktestCall): Promise<Outcome> {
  const { settings, given } = call;
  const names = chooseStrategies(settings);
  const limits = await readLimits(settings);
  const model = settings.model
    ? await (await import('../diffusion/models.js')).openModel(settings.model)
    : undefined;
  const reading = {
    characteristics: model?.characteristics.length ? model.characteristics : undefined,
    ...settings,
  };
  const { panel, dataHash, data } = await loadPanel(
    call.args.file,
    reading,
    model?.training.assets ?? USUAL_ASSETS,
  );
  const resolved = {
    ...(model && resolveSampling({ preset: model.settings.preset, ...given })),
    from: firstScored(panel, call, names, model),
  };

  const study = { panel, model, options: { ...settings, ...resolved, ...limits } };
  requireBacktestRoom(panel, formationDates(panel, study.options), names, { ...settings, ...resolved });
  const plan = {
    dataHash: hashOf(dataHash, model?.weights, limits),
    files: [...BACKTEST_FILES, LATEST_FILE],
  };
  // Only a model has a device to find.
  const placed = model ? call : { ...call, settings: { ...settings, device: undefined } };
  return inRunFolder(placed, plan, async (folder) => {
    const summary = await runStudy(folder, study, names, data);
    return { summary, text: [tableText(measuresTable(summary)), '', ...findings(summary)].join('\n') };
  });
}

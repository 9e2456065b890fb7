// The portfolios that the ablation compares: baselines, and each model's average over its seeds.
import type { Panel } from '@factorlab/core';
import { backtest, type Backtest } from '@factorlab/portfolio';
import { baselineCell, pluginCell } from '../backtest/contenders.js';
import { runCells, type Run } from '../runs/cells.js';
import type { NamedBacktest } from '../store/backtests.js';
import { hashOf } from '../store/hash.js';
import type { BaselineData, BaselineSettings } from './baseline-cell.js';
import type { ModelCellResult } from './model-cell.js';
import type { Ablation } from './resolve.js';

/** Marks a baseline that may hold only the assets of an implicit model. */
export const FIXED_SET = '-fixed-set';
const METHOD = 1;

/** The baselines, on all assets or on those of the cell that is given. They are quick, so they run inline. */
export async function runBaselines(
  run: Run,
  ablation: Ablation,
  sameAssetsAs?: ModelCellResult,
): Promise<NamedBacktest[]> {
  const { panel, dataHash, settings, scoring, plugins } = ablation;
  const allowed =
    sameAssetsAs && Object.fromEntries(sameAssetsAs.forecasts.map(({ formed, ids }) => [formed, ids]));
  const suffix = allowed ? FIXED_SET : '';
  const cells = [
    ...settings.baselines.map((name) => baselineCell(name, settings)),
    ...plugins.map((plugin) => pluginCell(plugin, settings)),
  ];
  const finished = await runCells<BaselineData, BaselineSettings, Backtest>(run, {
    module: new URL('./baseline-cell.js', import.meta.url),
    method: METHOD,
    data: { panel, plugins, allowed },
    dataHash: hashOf(dataHash, allowed),
    cells: cells.map((cell) => ({
      ...cell,
      label: cell.label + suffix,
      settings: { ...cell.settings, scoring },
      inline: true,
    })),
    directory: 'baselines',
  });
  return finished!.map(({ result }, i) => ({ name: cells[i].name + suffix, ...result }));
}

/** The portfolio that a person could hold: the mean of the seeds' weights, charged for its own trades. */
export function runAverage({ panel, scoring }: Ablation, seeds: ModelCellResult[]): Promise<Backtest> {
  const average = (past: Panel) => {
    const total = new Map<string, number>();
    for (const { backtest } of seeds) {
      const weights = backtest.periods.find(({ formed }) => formed === past.dates.at(-1))?.weights ?? {};
      for (const [id, weight] of Object.entries(weights))
        total.set(id, (total.get(id) ?? 0) + weight / seeds.length);
    }
    return { ids: [...total.keys()], weights: [...total.values()] };
  };
  return backtest(panel, average, scoring);
}

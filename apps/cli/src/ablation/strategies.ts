// The portfolios that the ablation compares: baselines, and each model's average over its seeds.
import { selectRows, type Panel } from '@factorlab/core';
import { backtest, baselines, type Strategy } from '@factorlab/portfolio';
import type { NamedBacktest } from '../backtests.js';
import { withProgress } from '../shell/terminal.js';
import type { CellData, CellResult } from './cell.js';

/** Marks a baseline that may hold only the assets of an implicit model. */
export const FIXED_SET = '-fixed-set';

const today = (past: Panel) => past.dates[past.dates.length - 1];

async function run(
  { panel, plan, settings }: CellData,
  name: string,
  strategy: Strategy,
): Promise<NamedBacktest> {
  return { name, ...(await backtest(panel, strategy, { ...settings, ...plan.test })) };
}

/** Lets a strategy choose only among the assets that a cell forecast on the same date. */
function restricted(strategy: Strategy, { forecasts }: CellResult): Strategy {
  return (past, held) => {
    const allowed = new Set(forecasts.find(({ formed }) => formed === today(past))?.ids);
    const section = past.sections[past.sections.length - 1];
    const rows = [...section.members.keys()].filter((row) => allowed.has(past.assets[section.members[row]]));
    return strategy({ ...past, sections: past.sections.with(-1, selectRows(section, rows)) }, held);
  };
}

/** The baselines, on all assets or on those of the cell that is given. */
export function runBaselines(data: CellData, sameAssetsAs?: CellResult): Promise<NamedBacktest[]> {
  const names = [...new Set(data.settings.baselines)];
  return withProgress(async (onProgress) => {
    const results = [];
    for (const name of names) {
      onProgress({ stage: name, done: results.length, total: names.length });
      const strategy = baselines[name](data.settings);
      results.push(
        await (sameAssetsAs
          ? run(data, name + FIXED_SET, restricted(strategy, sameAssetsAs))
          : run(data, name, strategy)),
      );
    }
    return results;
  });
}

/** The portfolio that a person could hold: the mean of the seeds' weights, charged for its own trades. */
export function runAverage(data: CellData, name: string, seeds: CellResult[]): Promise<NamedBacktest> {
  return run(data, name, (past) => {
    const total = new Map<string, number>();
    for (const { backtest } of seeds) {
      const weights = backtest.periods.find(({ formed }) => formed === today(past))?.weights ?? {};
      for (const [id, weight] of Object.entries(weights))
        total.set(id, (total.get(id) ?? 0) + weight / seeds.length);
    }
    return { ids: [...total.keys()], weights: [...total.values()] };
  });
}

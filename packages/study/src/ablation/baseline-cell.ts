// One cell of the ablation's baselines: one strategy, on the test periods.
import { selectRows, type Panel } from '@factorlab/core';
import { backtest, type Backtest, type BacktestOptions, type Strategy } from '@factorlab/portfolio';
import { strategyOf, type Contender, type OwnContender } from '../backtest/contenders.js';
import type { CellFunction } from '../executors/executor.js';

export interface BaselineData {
  panel: Panel;
  plugins: OwnContender[];
  /** By date, the only assets that may be held. */
  allowed?: Record<string, readonly string[]>;
}

export type BaselineSettings = Contender & { scoring: BacktestOptions };

function restricted(strategy: Strategy, allowed: Record<string, readonly string[]>): Strategy {
  return (past, held, context) => {
    const ids = new Set(allowed[past.dates[past.dates.length - 1]]);
    const section = past.sections[past.sections.length - 1];
    const rows = [...section.members.keys()].filter((row) => ids.has(past.assets[section.members[row]]));
    return strategy({ ...past, sections: past.sections.with(-1, selectRows(section, rows)) }, held, context);
  };
}

const runCell: CellFunction<BaselineData, BaselineSettings, Backtest> = (
  { panel, plugins, allowed },
  cell,
  { job },
) => {
  const strategy = strategyOf(cell, plugins);
  return backtest(panel, allowed ? restricted(strategy, allowed) : strategy, { ...cell.scoring, ...job });
};

export default runCell;

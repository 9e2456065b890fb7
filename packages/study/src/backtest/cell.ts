// One cell of a backtest study: one strategy, from its first portfolio to its latest.
import { knownAt, latestSection, type Panel } from '@factorlab/core';
import type { DiffusionModel, SampleSettings } from '@factorlab/diffusion';
import type { Backtest, BacktestOptions, Constraints, Strategy, Weights } from '@factorlab/portfolio';
import { backtest, latestWeights, optimised } from '@factorlab/portfolio';
import type { EngineOptions } from '@factorlab/tensor/settings';
import type { CellFunction } from '../executors/executor.js';
import { strategyOf, type Contender, type OwnContender } from './contenders.js';
import { ordersFor, type Order } from './orders.js';

export type Limits = Pick<Constraints, 'bounds' | 'groups' | 'held'>;

export interface BacktestCellData {
  panel: Panel;
  limits: Limits;
  /** By the key that a cell has as its `strategy`. */
  models: Record<string, DiffusionModel>;
  plugins: OwnContender[];
}

export interface BacktestCellSettings extends Contender {
  scoring: BacktestOptions;
  /** Only a model has these. */
  sampling?: SampleSettings;
}

export interface BacktestCellResult {
  backtest: Backtest;
  latest: { date: string; orders: Order[] };
}

async function strategyFor(data: BacktestCellData, cell: BacktestCellSettings, placement: EngineOptions) {
  const { bounds, groups } = data.limits;
  if (!cell.sampling) return strategyOf(cell, data.plugins, { bounds, groups });
  const { sampleDiffusion } = await import('@factorlab/diffusion');
  const sample = (past: Panel) =>
    sampleDiffusion(data.models[cell.strategy], past, { ...cell.sampling, ...placement });
  return optimised(sample, { ...cell.options, bounds, groups });
}

const runCell: CellFunction<BacktestCellData, BacktestCellSettings, BacktestCellResult> = async (
  data,
  cell,
  { placement, job },
) => {
  const { panel, limits } = data;
  const strategy = await strategyFor(data, cell, placement);
  let heldBeforeLast: Weights | undefined;
  const watched: Strategy = (past, held, context) => strategy(past, (heldBeforeLast = held), context);
  const result = await backtest(panel, watched, { ...cell.scoring, ...job });

  const { to, buyCost, sellCost } = cell.scoring;
  const end = panel.dates.indexOf(result.periods[result.periods.length - 1].earned);
  const known = to === undefined ? panel : knownAt(panel, end);
  // A file of next period's returns may end with a portfolio that has already been scored.
  const held = limits.held ?? (latestSection(known) < end ? heldBeforeLast : result.held);
  const latest = await latestWeights(known, strategy, held, { buyCost, sellCost });
  return { backtest: result, latest: { date: latest.date, orders: ordersFor(latest, held) } };
};

export default runCell;

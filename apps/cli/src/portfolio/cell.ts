// One cell of `portfolio backtest`: one strategy, from its first portfolio to its latest.
import { knownAt, latestSection, type Panel } from '@factorlab/core';
import type { Limits } from '@factorlab/data';
import type { DiffusionModel, SampleSettings } from '@factorlab/diffusion';
import { backtest, baselines, latestWeights, optimised } from '@factorlab/portfolio';
import type { Backtest, BaselineName, Strategy, Weights } from '@factorlab/portfolio';
import type { EngineOptions } from '@factorlab/tensor/settings';
import type { CellFunction } from '../cells.js';
import { ordersFor, type Order } from './orders.js';
import type { BacktestFlags } from '../commands/portfolio/settings.js';

export interface CellData {
  panel: Panel;
  models: { model: DiffusionModel; sampling: SampleSettings }[];
  options: Omit<BacktestFlags, keyof Limits> & Limits;
}

export interface CellSettings {
  /** A baseline, or a position in `models`. */
  strategy: BaselineName | number;
  /** Raised when a strategy's results change, so that cells from before are not reused. */
  method: number;
}

export interface CellResult {
  backtest: Backtest;
  latest: { date: string; orders: Order[] };
}

async function modelStrategy(
  { model, sampling }: CellData['models'][number],
  options: CellData['options'],
  placement: EngineOptions,
) {
  const { sampleDiffusion } = await import('@factorlab/diffusion');
  return optimised((past) => sampleDiffusion(model, past, { ...sampling, ...placement }), options);
}

const runCell: CellFunction<CellData, CellSettings, CellResult> = async (
  data,
  cell,
  { engine, device, threads, onProgress },
) => {
  const { panel, options, models } = data;
  const strategy =
    typeof cell.strategy === 'number'
      ? await modelStrategy(models[cell.strategy], options, { engine, device, threads })
      : baselines[cell.strategy](options);
  let heldBeforeLast: Weights | undefined;
  const watched: Strategy = (past, held) => strategy(past, (heldBeforeLast = held));
  const result = await backtest(panel, watched, { ...options, onProgress });

  const end = panel.dates.indexOf(result.periods[result.periods.length - 1].earned);
  const known = options.to === undefined ? panel : knownAt(panel, end);
  // A file of next period's returns may end with a portfolio that has already been scored.
  const held = options.held ?? (latestSection(known) < end ? heldBeforeLast : result.held);
  const latest = await latestWeights(known, strategy, held);
  return { backtest: result, latest: { date: latest.date, orders: ordersFor(latest, held) } };
};

export default runCell;

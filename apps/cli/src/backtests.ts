// Backtests in a run's folder.
import type { Backtest, BacktestSummary } from '@factorlab/portfolio';
import type { Holdings, ReturnSeries } from './reports/charts.js';
import { writeReturns, writeWeightRows } from './results.js';
import type { RunFolder } from './run-folder.js';

export interface NamedBacktest extends Backtest {
  name: string;
}

const FILE = 'backtests.json';
/** For `RunPlan.files`. */
export const BACKTEST_FILES = [FILE];

export const returnsOf = ({ periods }: Backtest) => periods.map((period) => period.return);

/** The realised mean less gamma / 2 times the variance. */
export const utilityOf = ({ mean, volatility }: BacktestSummary, gamma: number) =>
  volatility === null ? null : mean - (gamma / 2) * volatility ** 2;

/** Writes `returns.csv` and `weights.csv` for people, and everything once more for `readBacktests`. */
export async function writeBacktests(folder: RunFolder, backtests: readonly NamedBacktest[]): Promise<void> {
  const periods = backtests
    .flatMap(({ name, periods }) => periods.map((period) => ({ name, ...period })))
    .sort((a, b) => Date.parse(a.formed) - Date.parse(b.formed));
  const weights = periods.flatMap(({ formed, name, weights }) =>
    Object.entries(weights).map(([id, weight]) => [formed, name, id, weight]),
  );
  const dates = backtests[0].periods.map(({ earned }) => earned);
  await writeReturns(
    folder,
    dates,
    backtests.map((each) => ({ name: each.name, returns: returnsOf(each) })),
  );
  await writeWeightRows(folder, weights);
  await folder.write(FILE, JSON.stringify(backtests));
}

export function readBacktests(folder: RunFolder): Promise<NamedBacktest[]> {
  return folder.readJson(FILE);
}

export function seriesOf({ name, periods }: NamedBacktest): ReturnSeries {
  return {
    name,
    start: periods[0].formed,
    periods: periods.map((period) => ({ date: period.earned, return: period.return })),
  };
}

export function holdingsOf({ periods }: Backtest): Holdings[] {
  return periods.map(({ formed, weights }) => ({
    date: formed,
    ids: Object.keys(weights),
    weights: Object.values(weights),
  }));
}

/** A sentence on held assets that had no return, if there were any. */
export function describeMissing(strategies: readonly BacktestSummary[], delistingReturn: number): string[] {
  const most = Math.max(...strategies.map(({ missingReturns }) => missingReturns));
  if (most === 0) return [];
  return [
    `A held asset had no return up to ${most} times for one strategy, and earned ${delistingReturn} (--delisting-return).`,
  ];
}

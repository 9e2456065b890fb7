// Backtests in a run's folder.
import type { Backtest } from '@factorlab/portfolio';
import { writeReturns, writeWeightRows } from './results.js';
import type { RunFolder } from './run-folder.js';

export interface NamedBacktest extends Backtest {
  name: string;
}

export const BACKTESTS_FILE = 'backtests.json';

export const returnsOf = ({ periods }: Backtest) => periods.map((period) => period.return);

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
  await folder.write(BACKTESTS_FILE, JSON.stringify(backtests));
}

export function readBacktests(folder: RunFolder): Promise<NamedBacktest[]> {
  return folder.readJson(BACKTESTS_FILE);
}

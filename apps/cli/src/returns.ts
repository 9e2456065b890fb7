import type { RunFolder } from './run-folder.js';

/** Writes `returns.csv`, for strategies whose returns were all earned on `dates`. */
export function writeReturns(
  folder: RunFolder,
  dates: readonly string[],
  strategies: readonly { name: string; returns: ArrayLike<number> }[],
): Promise<void> {
  const rows = dates.flatMap((date, t) => strategies.map(({ name, returns }) => [date, name, returns[t]]));
  return folder.writeCsv('returns.csv', ['date', 'strategy', 'return'], rows);
}

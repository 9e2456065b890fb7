import type { CsvValue, RunFolder } from './run-folder.js';

/** Writes `returns.csv`, for strategies whose returns were all earned on `dates`. */
export function writeReturns(
  folder: RunFolder,
  dates: readonly string[],
  strategies: readonly { name: string; returns: ArrayLike<number> }[],
): Promise<void> {
  const rows = dates.flatMap((date, t) => strategies.map(({ name, returns }) => [date, name, returns[t]]));
  return folder.writeCsv('returns.csv', ['date', 'strategy', 'return'], rows);
}

/** Writes `weights.csv`. Each row is the date formed, a strategy, an id and its weight, and they come in date order. */
export function writeWeightRows(folder: RunFolder, rows: Iterable<CsvValue[]>): Promise<void> {
  return folder.writeCsv('weights.csv', ['date', 'strategy', 'id', 'weight'], rows);
}

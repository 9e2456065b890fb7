import type { CsvValue, RunFolder } from './run-folder.js';

interface DatedWeights {
  date: string;
  ids: readonly string[];
  weights: ArrayLike<number>;
}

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

/** Every strategy has weights on the same dates. */
export function writeWeights(folder: RunFolder, strategies: { name: string; weights: DatedWeights[] }[]) {
  function* rows() {
    for (const t of strategies[0].weights.keys()) {
      for (const { name, weights: byDate } of strategies) {
        const { date, ids, weights } = byDate[t];
        for (const [i, id] of ids.entries()) if (weights[i] !== 0) yield [date, name, id, weights[i]];
      }
    }
  }
  return writeWeightRows(folder, rows());
}

/** A row for each date and a column for each model, which is how `forecasts` reads them. */
export function writeColumns(
  folder: RunFolder,
  file: string,
  dates: readonly string[],
  columns: readonly { name: string; values: ArrayLike<number> }[],
) {
  const rows = dates.map((date, t) => [
    date,
    ...columns.map(({ values }) => (Number.isNaN(values[t]) ? null : values[t])),
  ]);
  return folder.writeCsv(file, ['date', ...columns.map(({ name }) => name)], rows);
}

import { basename } from 'node:path';
import { findPeriods, InputError, isoDate, quoteNames, sum, type Periods } from '@factorlab/core';
import { lookUp, type Columns } from '../formats/columns.js';
import { place, type Source } from '../formats/source.js';
import { readDays, type DateOrder } from '../parse/dates.js';
import { foldId, plainId } from '../parse/names.js';
import type { Roles } from './column-roles.js';

/** The asset and the period of each row of a file. */
export interface Keys {
  /** In code-unit order. */
  assets: string[];
  assetOfRow: Int32Array;
  dayOfRow: Int32Array;
  periods: Periods;
}

/** A file without ids holds one asset, which takes the file's name. */
export function readKeys(source: Source, columns: Columns, roles: Roles, dateOrder?: DateOrder): Keys {
  const { file, names } = source;
  const dayOfRow = readDays(file, names[roles.date], columns, columns.texts.get(roles.date)!, dateOrder);
  const { codes, values } = columns.texts.get(roles.id) ?? {
    codes: new Int32Array(columns.rows),
    values: [basename(file).replace(/(?<=.)(\.(csv|tsv|txt|parquet|gz|zip|xlsx|arrow|feather))+$/i, '')],
  };
  const ids = values.map(plainId);
  const blank = ids.findIndex((id) => /^(|nan|NaN|<NA>|#N\/A)$/.test(id));
  if (blank >= 0) {
    throw new InputError(
      `${place(file, columns.locate(codes.indexOf(blank)))} has no id in column ${JSON.stringify(names[roles.id])}. ` +
        'Fill it in, remove the row, or set `id` to another column.',
    );
  }
  const assets = [...new Set(ids)].sort();
  const positions = new Map(assets.map((id, asset) => [id, asset]));
  const assetOfCode = ids.map((id) => positions.get(id)!);
  const assetOfRow = lookUp(codes, assetOfCode);
  const periods = findPeriods(dayOfRow, assetOfRow, assets.length);
  if (assets.length === columns.rows && columns.rows > 5 && new Set(dayOfRow).size > 2) {
    throw new InputError(
      `${place(file)}: column ${JSON.stringify(names[roles.id])} differs on every row, so it does not name assets. ` +
        'Set `id` to the column that does.',
    );
  }
  const keys = { assets, assetOfRow, dayOfRow, periods };
  refuseTwoSpellings(file, keys);
  return keys;
}

/** Ids such as "IBM" and "ibm" are two assets if they ever share a period. If not, they are one that was mistyped. */
function refuseTwoSpellings(file: string, { assets, assetOfRow, periods }: Keys): void {
  const first = new Map<string, number>();
  assets.forEach((id, asset) => {
    const folded = foldId(id);
    const other = first.get(folded);
    if (other === undefined) return void first.set(folded, asset);
    const taken = new Set(periods.ofRow.filter((_, row) => assetOfRow[row] === other));
    if (periods.ofRow.some((period, row) => assetOfRow[row] === asset && taken.has(period))) return;
    throw new InputError(
      `${place(file)} has the ids ${quoteNames([assets[other], id])}, which look like one asset. ` +
        'Formatter them alike if they are, or rename one if they are not.',
    );
  });
}

/** A row's asset and date, for a message. */
export const describeRow = ({ assets, assetOfRow, dayOfRow }: Keys, row: number) =>
  `of ${JSON.stringify(assets[assetOfRow[row]])} on ${isoDate(dayOfRow[row])}`;

/** The error for two rows of one asset and period. */
export function duplicateError(
  source: Source,
  columns: Columns,
  roles: Roles,
  keys: Keys,
  rows: [number, number],
): InputError {
  const dates = [...new Set(rows.map((row) => isoDate(keys.dayOfRow[row])))].join(' and ');
  const [first, second] = rows.toSorted((a, b) => a - b).map((row) => columns.locate(row));
  const id = JSON.stringify(keys.assets[keys.assetOfRow[rows[0]]]);
  return new InputError(
    `${place(source.file)} has duplicate rows for ${roles.id < 0 ? '' : `${id} on `}${dates} (${first} and ${second}). ` +
      `Keep one row for each period, or set \`id\` to the column that tells assets apart.`,
  );
}

/** The rows of each period, in order of asset. */
export function rowsByPeriod({ assets, assetOfRow, periods }: Keys): Int32Array[] {
  const byAsset = groupRows(
    assetOfRow.map((_, row) => row),
    assetOfRow,
    assets.length,
  ).sorted;
  return groupRows(byAsset, periods.ofRow, periods.days.length).groups;
}

/** Each asset's rows in order of time, from each period's. */
export function historiesOf({ assets, assetOfRow }: Keys, periodRows: Int32Array[]): Int32Array[] {
  const inOrder = new Int32Array(sum(periodRows.map(({ length }) => length)));
  periodRows.reduce((start, rows) => (inOrder.set(rows, start), start + rows.length), 0);
  return groupRows(inOrder, assetOfRow, assets.length).groups;
}

/**
 * One period's rows, with a single one for each asset. The row that fails fewest screens wins, as the main
 * observation does in a JKP file. `checkTie` is given it and each row that fails as few.
 */
export function oneRowEach(
  rows: Int32Array,
  assetOfRow: Int32Array,
  failures: Uint8Array,
  checkTie: (best: number, other: number) => void,
): Int32Array {
  const single: number[] = [];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (end < rows.length && assetOfRow[rows[end]] === assetOfRow[rows[start]]) end++;
    let chosen = rows[start];
    if (end > start + 1) {
      const [best, ...others] = rows.slice(start, end).sort((a, b) => failures[a] - failures[b] || a - b);
      for (const other of others) if (failures[other] === failures[best]) checkTie(best, other);
      chosen = best;
    }
    single.push(chosen);
  }
  return single.length === rows.length ? rows : new Int32Array(single);
}

/** A stable counting sort of rows by `keyOfRow`. */
function groupRows(
  rows: Int32Array,
  keyOfRow: Int32Array,
  keys: number,
): { sorted: Int32Array; groups: Int32Array[] } {
  const starts = new Int32Array(keys + 1);
  for (let i = 0; i < rows.length; i++) starts[keyOfRow[rows[i]] + 1]++;
  for (let key = 0; key < keys; key++) starts[key + 1] += starts[key];
  const sorted = new Int32Array(rows.length);
  const groups = Array.from({ length: keys }, (_, key) => sorted.subarray(starts[key], starts[key + 1]));
  for (let i = 0; i < rows.length; i++) sorted[starts[keyOfRow[rows[i]]]++] = rows[i];
  return { sorted, groups };
}

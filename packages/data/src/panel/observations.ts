// The rows of a long file, each with its asset, period and return. Panels and price characteristics both start here.
import { InputError } from '@factorlab/core';
import { withoutEmptyRows, type Columns } from '../formats/columns.js';
import { numbersOf, place, type Source } from '../formats/source.js';
import { nameKey } from '../parse/names.js';
import { readReturns, unitsOf, type UnitOptions } from '../parse/units.js';
import { adjustmentColumns, findAdjustments, type PriceBasis } from '../prices/adjust.js';
import { findPriceColumn, tradedPrices } from '../prices/columns.js';
import { refusePrices } from '../prices/detect.js';
import { returnsFromPrices } from '../prices/returns.js';
import { screenPrices, screenReturns } from '../prices/screen.js';
import type { RowSettings } from '../settings.js';
import { findDelistings, isCrsp } from '../vendors/crsp.js';
import { isExcess, type Roles } from './column-roles.js';
import {
  describeRow,
  duplicateError,
  historiesOf,
  oneRowEach,
  readKeys,
  rowsByPeriod,
  type Keys,
} from './keys.js';
import { findScreens } from './screens.js';

/** Where a file's returns came from, and what was done to them. */
export interface Provenance {
  /** The file's name for each column that was used. */
  columns: { id?: string; date: string; return?: string; nextReturn?: string; price?: string; size?: string };
  /** The rows that each screen dropped, of those that the screens before it kept. */
  dropped: Record<string, number>;
  /** Present if returns were made from prices. */
  prices?: PriceBasis;
  /** How many were treated as missing. */
  badTicks?: number;
  /** How many assets the file marks as delisted. */
  delistings?: number;
}

/** Arrays are by row, unless they say otherwise. */
export interface Observations {
  columns: Columns;
  keys: Keys;
  /** By asset: whether it ever passes the screens. The rows of the others are in no period. */
  isEverHeld: Uint8Array;
  /** Each period's rows, one for an asset, in order of asset. */
  periodRows: Int32Array[];
  returns: Float64Array;
  /** A total-return index, if returns were made from prices. */
  levels?: Float64Array;
  /** Whether the asset can be held from the row's date. */
  isMember: Uint8Array;
  size?: Float64Array;
  excess: boolean;
  provenance: Provenance;
  /** The names of the columns that had a part in the returns or the sizes. */
  used: string[];
}

export interface Wanted {
  numbers?: number[];
  bulk?: number[];
  /** Whether a row's return comes after its characteristics, and so has no say in whether the asset can be held. */
  lead?: boolean;
}

/** Assets whose returns are looked at for signs of being prices. */
const SAMPLED_ASSETS = 20;

function checkNotPrices(
  source: Source,
  column: number,
  values: Float64Array,
  keys: Keys,
  periodRows: Int32Array[],
) {
  // Returns show themselves at once, and a large file is then spared a sort.
  if (values.subarray(0, 1000).filter((value) => value < 0).length > 100) return;
  const sampled = historiesOf(keys, periodRows)
    .slice(0, SAMPLED_ASSETS)
    .map((rows) => ({
      name: source.names[column],
      values: new Float64Array(rows).map((row) => values[row]),
    }));
  refusePrices(source.file, sampled, keys.periods.perYear);
}

/** The columns whose product is the market value, if the file has no column of it. */
function sizeFactors(source: Source, { size }: Roles, given?: string): number[] {
  const factors = [findPriceColumn(source, 'close'), findPriceColumn(source, 'shares')];
  const isStandIn = size < 0 || (given === undefined && nameKey(source.names[size]) === 'dollar_volume');
  return isStandIn && !factors.includes(-1) ? factors : size < 0 ? [] : [size];
}

export async function readObservations(
  source: Source,
  roles: Roles,
  settings: RowSettings & UnitOptions & { size?: string },
  { numbers = [], bulk = [], lead = false }: Wanted,
): Promise<Observations> {
  const { file, names } = source;
  const returnColumn = roles.nextReturn >= 0 ? roles.nextReturn : roles.return;
  const priceColumn = returnColumn < 0 ? roles.price : -1;
  if (priceColumn >= 0 && settings.units && settings.units !== 'prices') {
    throw new InputError(
      `${place(file)} has prices, in column ${JSON.stringify(names[priceColumn])}, so \`units\` has no effect. Leave it out, or set \`return\`.`,
    );
  }
  const adjustments = priceColumn < 0 ? undefined : findAdjustments(source, priceColumn);
  const screens = findScreens(source, settings);
  const hasOwnReturns = roles.nextReturn < 0 && Math.max(returnColumn, priceColumn) >= 0;
  const delistings = hasOwnReturns ? findDelistings(source, names[returnColumn]) : undefined;
  const sizeColumns = sizeFactors(source, roles, settings.size);
  // A CRSP row with neither a price nor a return is a placeholder.
  const quoted = priceColumn >= 0 || (hasOwnReturns && isCrsp(source)) ? roles.price : -1;
  const existing = (positions: number[]) => [...new Set(positions)].filter((j) => j >= 0);
  const measured = existing([
    returnColumn,
    quoted,
    ...sizeColumns,
    ...numbers,
    ...(delistings?.numbers ?? []),
    ...(adjustments ? adjustmentColumns(adjustments) : []),
  ]);

  const all = await source.read({
    texts: existing([roles.id, roles.date, ...screens.texts, ...(delistings?.texts ?? [])]),
    numbers: existing([...measured, ...screens.numbers]),
    bulk,
  });
  if (all.rows === 0)
    throw new InputError(`${place(file)} has only missing values where its numbers should be.`);
  const columns =
    bulk.length === 0 && !lead && hasOwnReturns
      ? withoutEmptyRows(all, [...measured, ...screens.numbers])
      : all;
  const keys = readKeys(source, columns, roles, settings.dateOrder);
  const { periods, assetOfRow } = keys;
  const { failures, dropped, untrusted } = screens.apply(columns);

  const isEverHeld = new Uint8Array(keys.assets.length);
  const isMember = new Uint8Array(columns.rows);
  for (let row = 0; row < failures.length; row++)
    if (failures[row] === 0) isMember[row] = isEverHeld[assetOfRow[row]] = 1;
  const given = returnColumn < 0 ? undefined : numbersOf(source, columns, returnColumn);
  // CRSP repeats a row for each of a period's distributions.
  const mayRepeat = given !== undefined && bulk.length === 0 && isCrsp(source);
  const areAllHeld = !isEverHeld.includes(0);
  const periodRows = rowsByPeriod(keys).map((rows) =>
    oneRowEach(
      areAllHeld ? rows : rows.filter((row) => isEverHeld[assetOfRow[row]]),
      assetOfRow,
      failures,
      (best, other) => {
        const agree = Object.is(given?.[best], given?.[other]);
        if (!agree || (failures[best] === 0 && !mayRepeat))
          throw duplicateError(source, columns, roles, keys, [best, other]);
      },
    ),
  );

  const units = unitsOf(source, settings);
  if (given && !units) checkNotPrices(source, returnColumn, given, keys, periodRows);
  const histories = adjustments ? historiesOf(keys, periodRows) : [];
  const priced =
    adjustments &&
    screenPrices({
      ...{ source, columns, column: priceColumn, adjustments, histories, dayOfRow: keys.dayOfRow },
      perYear: periods.perYear,
      vouched: settings.price !== undefined || units === 'prices',
      dropBadTicks: settings.dropBadTicks,
      describe: (row) => describeRow(keys, row),
    });
  const returns = priced
    ? returnsFromPrices(priced, keys, histories)
    : given
      ? readReturns(source, columns, [returnColumn], periods.perYear, settings)[0]
      : new Float64Array(columns.rows).fill(NaN);
  for (const row of untrusted) returns[row] = NaN;
  const describe = (row: number) =>
    `${place(file, columns.locate(row))}: the return ${describeRow(keys, row)}`;
  const badTicks =
    priced?.badTicks ?? screenReturns(returns, () => historiesOf(keys, periodRows), describe, settings);

  const traded = (j: number) => tradedPrices(names[j], numbersOf(source, columns, j));
  const quotes = priced?.levels ?? (quoted < 0 ? undefined : traded(quoted));
  if (!lead)
    quotes?.forEach((price, row) => Number.isNaN(price) && Number.isNaN(returns[row]) && (isMember[row] = 0));
  const gone = delistings?.apply(columns, returns, units === 'percent' ? 100 : 1) ?? [];
  if (!lead) for (const row of gone) isMember[row] = 0;

  const [size, shares] = sizeColumns.map(traded);
  return {
    ...{ columns, keys, isEverHeld, periodRows, returns, isMember },
    levels: priced?.levels,
    size: shares ? size.map((price, row) => price * shares[row]) : size,
    excess: returnColumn >= 0 && isExcess(names[returnColumn]),
    provenance: {
      columns: {
        id: source.stacked ? undefined : names[roles.id],
        date: names[roles.date],
        [priceColumn >= 0 ? 'price' : lead ? 'nextReturn' : 'return']:
          source.stacked === 'wide' ? undefined : names[Math.max(returnColumn, priceColumn)],
        size: sizeColumns.map((j) => names[j]).join(' x ') || undefined,
      },
      dropped,
      prices: priced?.basis,
      badTicks: badTicks || undefined,
      delistings: gone.length || undefined,
    },
    used: measured.filter((j) => j !== quoted || sizeColumns.includes(j)).map((j) => names[j]),
  };
}

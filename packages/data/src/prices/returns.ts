// Each row's return, from a column of prices.
import { MAX_CLOSURE_DAYS } from '@factorlab/core';
import type { Columns, Source } from '../formats/source.js';
import type { Keys } from '../panel/keys.js';
import { isoDate } from '../parse/dates.js';
import { totalReturnIndex, type Adjustments } from './adjust.js';
import { screenPrices } from './screen.js';

/** How returns were made from prices. */
export interface PriceBasis {
  /** The columns of splits and dividends that were applied. */
  adjustedBy: string[];
  /** False for a bare close, whose returns hold dividends only if the vendor has adjusted it. */
  coversDividends: boolean;
}

export interface Pricing {
  column: number;
  adjustments: Adjustments;
  /** Whether the user has said that the column holds adjusted prices. */
  vouched: boolean;
  dropBadTicks?: boolean;
}

/** Whether the return from row `before` to `row` belongs to one period: nothing but a holiday lies between them. */
function isLinked({ periods, dayOfRow }: Keys, before: number, row: number): boolean {
  const period = periods.ofRow[row];
  if (period - periods.ofRow[before] === 1) return true;
  const lastClosed = periods.days[period - 1];
  return lastClosed - dayOfRow[before] < MAX_CLOSURE_DAYS && dayOfRow[row] - lastClosed <= MAX_CLOSURE_DAYS;
}

/** `histories` are each asset's rows in order of time. */
export function returnsFromPrices(
  source: Source,
  columns: Columns,
  keys: Keys,
  histories: Int32Array[],
  { column, adjustments, vouched, dropBadTicks }: Pricing,
): { returns: Float64Array; levels: Float64Array; basis: PriceBasis; badTicks: number } {
  const index = totalReturnIndex(source, columns, column, adjustments, histories);
  const { levels, shifts, badTicks } = screenPrices(index, histories, {
    ...{ source, columns, column, vouched, dropBadTicks },
    dayOfRow: keys.dayOfRow,
    perYear: keys.periods.perYear,
    describe: (row) =>
      `of ${JSON.stringify(keys.assets[keys.assetOfRow[row]])} on ${isoDate(keys.dayOfRow[row])}`,
  });

  const returns = new Float64Array(levels.length).fill(NaN);
  for (const rows of histories) {
    let before = -1;
    for (const row of rows) {
      if (Number.isNaN(levels[row])) continue;
      if (before >= 0 && !shifts.has(row) && isLinked(keys, before, row))
        returns[row] = levels[row] / levels[before] - 1;
      before = row;
    }
  }
  const { adjustedBy, coversDividends } = index;
  return { returns, levels, basis: { adjustedBy, coversDividends }, badTicks };
}

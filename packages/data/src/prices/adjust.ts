// From quoted prices to a total-return index, by way of any columns of splits and dividends.
import { sum } from '@factorlab/core';
import type { Columns } from '../formats/columns.js';
import { numbersOf, type Source } from '../formats/source.js';
import { nameKey } from '../parse/names.js';
import { findPriceColumn, isAdjusted, PRICE_COLUMNS, tradedPrices } from './columns.js';

/** A row's new shares for each old one, from its own value and that of the asset's row before. */
const SPLIT_RATIOS = {
  splitFactor: (value: number, before: number) => before / value,
  split: (value: number) => value,
  splitLessOne: (value: number) => 1 + value,
};

type SplitKind = keyof typeof SPLIT_RATIOS;

/** Positions in the file, or -1. */
export interface Adjustments {
  split: number;
  splitKind: SplitKind;
  dividend: number;
  returnFactor: number;
}

/** The columns that may bear on the prices in `column`. */
export function findAdjustments(source: Source, column: number): Adjustments {
  const isNamedAdjusted = PRICE_COLUMNS.adjusted.includes(nameKey(source.names[column]));
  const find = (kind: SplitKind | 'dividend' | 'returnFactor') =>
    isNamedAdjusted ? -1 : findPriceColumn(source, kind);
  const splitKind = (Object.keys(SPLIT_RATIOS) as SplitKind[]).find((kind) => find(kind) >= 0) ?? 'split';
  const returnFactor = find('returnFactor');
  return {
    split: find(splitKind),
    splitKind,
    returnFactor,
    dividend: returnFactor < 0 ? find('dividend') : -1,
  };
}

export const adjustmentColumns = ({ split, dividend, returnFactor }: Adjustments) =>
  [split, dividend, returnFactor].filter((column) => column >= 0);

/** Visits each row that has a price, with the last such row of the same asset. */
export function eachStep(
  histories: Int32Array[],
  prices: Float64Array,
  visit: (row: number, before: number) => void,
) {
  for (const rows of histories) {
    let before = -1;
    for (const row of rows) {
      if (!(prices[row] > 0 && prices[row] < Infinity)) continue;
      if (before >= 0) visit(row, before);
      before = row;
    }
  }
}

/** Each row's split ratio, with any from rows that have no price carried to the next that has. */
function splitRatios(values: Float64Array, kind: SplitKind, histories: Int32Array[], prices: Float64Array) {
  const ratios = new Float64Array(values.length).fill(1);
  for (const rows of histories) {
    let [pending, last] = [1, NaN];
    for (const row of rows) {
      const ratio = SPLIT_RATIOS[kind](values[row], last);
      if (ratio > 0 && ratio < Infinity) pending *= ratio;
      if (values[row] > 0) last = values[row];
      if (prices[row] > 0) [ratios[row], pending] = [pending, 1];
    }
  }
  return ratios;
}

/**
 * The power of the split ratio that undoes a split in the prices: 1, or 0 if they are adjusted already, or -1 if the
 * vendor gives old shares for each new one. It is `usual` unless the prices on the days of large splits say otherwise.
 */
function splitPower(
  ratios: Float64Array,
  histories: Int32Array[],
  prices: Float64Array,
  usual: number,
): number {
  const events: { move: number; split: number }[] = [];
  eachStep(histories, prices, (row, before) => {
    const split = Math.log(ratios[row]);
    if (Math.abs(split) > 0.15) events.push({ move: Math.log(prices[row] / prices[before]), split });
  });
  const misfit = (power: number) => sum(events.map(({ move, split }) => Math.abs(move + power * split)));
  return [1, 0, -1].find((power) => misfit(power) < misfit(usual) / 2) ?? usual;
}

/** How returns were made from prices. */
export interface PriceBasis {
  /** The columns of splits and dividends that were applied. */
  adjustedBy: string[];
  /** False for a bare close, whose returns hold dividends only if the vendor has adjusted it. */
  coversDividends: boolean;
}

/** A column of prices. `histories` are each asset's rows in order of time. */
export interface Prices {
  source: Source;
  columns: Columns;
  column: number;
  adjustments: Adjustments;
  histories: Int32Array[];
}

/** Levels by row. Within an asset, the ratio of two is its gross return. */
export function totalReturnIndex({ source, columns, column, adjustments, histories }: Prices) {
  const { split, splitKind, dividend, returnFactor } = adjustments;
  const read = (j: number) => (j < 0 ? undefined : numbersOf(source, columns, j));
  const prices = tradedPrices(source.names[column], numbersOf(source, columns, column));
  const adjusted = isAdjusted(source, column);
  const ratios = split < 0 ? undefined : splitRatios(read(split)!, splitKind, histories, prices);
  const power = ratios ? splitPower(ratios, histories, prices, adjusted ? 0 : 1) : 0;
  // Prices that turn out to hold their splits are raw, whatever the layout suggests.
  const isRaw = !adjusted || power !== 0;
  const [dividends, factors] = [read(isRaw ? dividend : -1), read(returnFactor)];

  const scale = new Float64Array(prices.length).fill(1);
  if (power !== 0 || dividends || factors) {
    eachStep(histories, prices, (row, before) => {
      const paid = (dividends?.[row] || 0) / prices[row];
      const growth = (factors && factors[row] / factors[before]) || 1;
      scale[row] = scale[before] * (ratios?.[row] ?? 1) ** power * (1 + paid) * growth;
    });
  }
  const applied = [power !== 0 ? split : -1, dividends ? dividend : -1, returnFactor];
  const basis: PriceBasis = {
    adjustedBy: applied.flatMap((j) => source.names[j] ?? []),
    coversDividends: adjusted || dividends !== undefined || factors !== undefined,
  };
  return {
    levels: prices.map((price, row) => price * scale[row]),
    basis,
    coversSplits: adjusted || split >= 0,
  };
}

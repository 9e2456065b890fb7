import { InputError, isoDate, quoteNames, sum, widePanel } from '@factorlab/core';
import { withoutEmptyRows, type Columns, type Series } from '../formats/columns.js';
import { numbersOf, place, type Source } from '../formats/source.js';
import { findColumn, nameKey } from '../parse/names.js';
import { readReturns, unitsOf, type UnitOptions } from '../parse/units.js';
import { holdsPrices } from '../prices/detect.js';
import { screenReturns } from '../prices/screen.js';
import type { RowSettings } from '../settings.js';
import { isRowIndex, type Roles } from './column-roles.js';
import { duplicateError, readKeys, rowsByPeriod } from './keys.js';
import type { Reading } from './reading.js';
import { stack } from './stack.js';

/** The columns of a wide file that are assets, in order of id, and why each of the others is not. */
export function findAssets(source: Source, label: number) {
  const { file, names } = source;
  // Beside the market's excess return, RF is the risk-free rate. Elsewhere it is a ticker.
  const excess = findColumn(names, 'mkt_rf', 'mktrf') >= 0;
  const whyNot = (j: number) => {
    if (isRowIndex(source, j)) return 'a row index';
    if (excess && nameKey(names[j]) === 'rf') return 'the risk-free rate';
    return source.isText[j] && !source.sample[j].some((cell) => /^[-+(]?[\d.,]+/.test(cell))
      ? 'text'
      : undefined;
  };
  const others = [...names.keys()].filter((j) => j !== label);
  const unnamed = others.find((j) => j > Math.max(label, 0) && !names[j] && source.sample[j].length > 0);
  if (unnamed !== undefined)
    throw new InputError(`${place(file)}: column ${unnamed + 1} has no name. Give it the asset's id.`);
  const positions = others.filter((j) => !whyNot(j)).sort((a, b) => (names[a] < names[b] ? -1 : 1));
  if (positions.length === 0)
    throw new InputError(`${place(file)} has no column of returns among ${quoteNames(names, 12)}.`);
  return {
    positions,
    excess,
    ignored: Object.fromEntries(others.filter(whyNot).map((j) => [names[j], whyNot(j)!])),
  };
}

/** Whether the assets' columns hold prices: as `units` says, or else as their values in order of time suggest. */
export function arePrices(
  source: Source,
  columns: Columns,
  series: () => Series[],
  perYear: number,
  options: UnitOptions,
): boolean {
  const units = unitsOf(source, options);
  return units
    ? units === 'prices'
    : columns.percentSigns.size === 0 && holdsPrices(source.file, series(), perYear);
}

export interface Wide {
  holdsPrices: boolean;
  /** The file with a row for each asset and date, and a column of prices or returns. */
  stacked(): Source;
  /** A file of returns as a panel. An asset is a member on the dates when it has one. */
  reading(): Reading;
}

/** Reads a file with dates down and assets across. */
export async function readWide(
  source: Source,
  roles: Roles,
  settings: RowSettings & UnitOptions,
): Promise<Wide> {
  const { file, names } = source;
  const { positions, excess, ignored } = findAssets(source, roles.date);
  const columns = withoutEmptyRows(await source.read({ texts: [roles.date], numbers: positions }), positions);
  const keys = readKeys(source, columns, roles, settings.dateOrder);
  const periodRows = rowsByPeriod(keys);
  const repeated = periodRows.find((rows) => rows.length > 1);
  if (repeated) throw duplicateError(source, columns, roles, keys, [repeated[0], repeated[1]]);
  const { periods } = keys;

  const inOrder = Float64Array.from(periodRows.flatMap((rows) => [...rows]));
  const inTime = (j: number) => {
    const values = numbersOf(source, columns, j);
    return { name: names[j], values: inOrder.map((row) => values[row]) };
  };
  const isPrices = arePrices(source, columns, () => positions.map(inTime), periods.perYear, settings);
  const readSeries = () =>
    isPrices
      ? positions.map((j) => numbersOf(source, columns, j))
      : readReturns(source, columns, positions, periods.perYear, settings);

  function stacked(): Source {
    const field = isPrices ? 'price' : excess ? 'ret_exc' : 'ret';
    const numbers = new Map(readSeries().map((values, k) => [positions[k], values]));
    const cells = positions.map((column) => ({ column, id: names[column], field }));
    return {
      ...stack(source, roles.date, cells, () => Promise.resolve({ ...columns, numbers })),
      french: false,
      ignored,
    };
  }

  function reading(): Reading {
    const series = readSeries();
    const badTicks = sum(
      series.map((values, k) => {
        const describe = (row: number) =>
          `${place(file, columns.locate(row))}: the return of ${JSON.stringify(names[positions[k]])} on ${isoDate(keys.dayOfRow[row])}`;
        return screenReturns(values, () => [Int32Array.from(inOrder)], describe, settings);
      }),
    );
    const returns = periodRows.map(([row]) => Float64Array.from(series, (values) => values[row] ?? NaN));
    const assets = positions.map((j) => names[j]);
    return {
      panel: widePanel(periods.days.map(isoDate), assets, returns),
      periods,
      excess,
      how: {
        shape: 'wide',
        rows: columns.rows,
        columns: { date: names[roles.date] },
        dropped: {},
        ignored,
        badTicks: badTicks || undefined,
      },
    };
  }
  return { holdsPrices: isPrices, stacked, reading };
}

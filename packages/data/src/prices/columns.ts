// The columns of a price file, under the names that vendors give them.
import { type Source } from '../formats/source.js';
import { findColumn, nameKey, words } from '../parse/names.js';

/** Usual names, best first. */
export const PRICE_COLUMNS = {
  adjusted: words(
    'adj_close adjclose adjusted_close close_adj closeadj adj_price adjusted_price adj_prc adjusted',
  ),
  close: words(
    'close prc price mthprc dlyprc prccm prccd close_last close_price closing_price last_price px_last last ' +
      'zamkniecie zamknięcie zuletzt schluss schlusskurs dernier clôture último cierre ultimo',
  ),
  open: words('open openprc open_price otwarcie'),
  high: words('high askhi dlyhigh high_price najwyzszy hoch'),
  low: words('low bidlo dlylow low_price najnizszy tief'),
  volume: words('volume mthvol dlyvol cshtrm cshtrd wolumen volumen'),
  shares: words('shrout shares_outstanding shares_out cshoc cshom'),
  dividend: words('ex_dividend dividend dividends divamt div_cash divcash dividend_amount disdivamt'),
  /** New shares for each old one, on the row of the split. Other rows have 1, 0 or nothing. */
  split: words('stock_splits split_ratio split_coefficient split_factor splitfactor splits split dlyfacprc'),
  /** The same less 1. */
  splitLessOne: words('facpr disfacpr'),
  /** A close over this is adjusted for splits. */
  splitFactor: words('cfacpr mthcumfacpr dlycumfacpr ajexm ajexdi'),
  /** A close times this is adjusted. */
  returnFactor: words('trfm trfd adj_factor'),
};

export type PriceColumn = keyof typeof PRICE_COLUMNS;

/** What else comes with a download of prices, and says nothing about the asset. */
const EXTRAS = words(
  'vol change chg pct_chg change_pct vwap openint open_interest capital_gains repaired pre_close prev_close turnover_value',
);

const ALL = new Set([...Object.values(PRICE_COLUMNS).flat(), ...EXTRAS]);

export function isPriceColumn(name: string): boolean {
  const key = nameKey(name);
  return ALL.has(key) || ALL.has(key.replace(/^adj(usted)?_?/, ''));
}

/** The position of a column of numbers under one of its usual names, or -1. */
export function findPriceColumn({ names, isText }: Source, kind: PriceColumn): number {
  const column = findColumn(names, ...PRICE_COLUMNS[kind]);
  // Away from CRSP's files and from bars, `vol` is volatility.
  if (column < 0 && kind === 'volume' && findColumn(names, 'prc', ...PRICE_COLUMNS.high) >= 0)
    return findColumn(names, 'vol');
  return isText[column] ? -1 : column;
}

/** The column from which returns are best made, or -1. */
export function findPrices(source: Source): number {
  const adjusted = findPriceColumn(source, 'adjusted');
  return adjusted >= 0 ? adjusted : findPriceColumn(source, 'close');
}

/** Whether a column is adjusted for splits and dividends already. yfinance's `Close` is, unless it has an `Adj Close` too. */
export function isAdjusted(source: Source, column: number): boolean {
  const adjusted = findPriceColumn(source, 'adjusted');
  if (PRICE_COLUMNS.adjusted.includes(nameKey(source.names[column]))) return true;
  return adjusted < 0 && (source.stacked === 'yfinance' || findColumn(source.names, 'stock_splits') >= 0);
}

/** CRSP marks the mean of bid and ask with a minus sign, and a missing price with 0. */
export function tradedPrices(name: string, values: Float64Array): Float64Array {
  return /^(mth|dly)?prc$|^askhi$|^bidlo$/.test(nameKey(name))
    ? values.map((value) => Math.abs(value) || NaN)
    : values;
}

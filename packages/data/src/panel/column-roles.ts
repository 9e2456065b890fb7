import { InputError, quoteNames } from '@factorlab/core';
import { place, requireColumn, type Source } from '../formats/source.js';
import { isDate } from '../parse/dates.js';
import { findColumn, nameKey, words } from '../parse/names.js';
import { isFraction } from '../parse/numbers.js';
import { findPrices } from '../prices/columns.js';

export const MARKET_VALUE = words(
  'me market_equity mktcap mkt_cap market_cap marketcap mcap market_value mthcap dlycap',
);

/** Usual names, best first. */
export const ROLE_NAMES = {
  id: words(
    'id permno ticker symbol tic asset_id assetid stock_id security_id sec_id secid gvkey isin cusip ncusip sedol ric figi ' +
      'asset stock security instrument firm company permco name',
  ),
  date: words(
    'eom date dates mthcaldt dlycaldt caldt datadate trade_date observation_date month_end yyyymmdd yyyymm datetime timestamp timestamp_ms time ' +
      'period day week month quarter yyyy year',
  ),
  return: words(
    'ret_exc ret_excess excess_return excess_ret exret ret return returns mthret dlyret total_return monthly_return',
  ),
  nextReturn: words('ret_exc_lead1m'),
  size: ['asset_size', ...MARKET_VALUE, 'mvel1', 'dollar_volume'],
};

/** Where a file keeps each thing: a column's position, or -1. */
export type Roles = Record<keyof typeof ROLE_NAMES | 'price', number>;

type Given = Partial<Record<keyof Roles, string>> & { units?: string };

/** Returns come from `nextReturn`, or else from `return`, or else from `price`. */
export function findRoles(source: Source, given: Given): Roles {
  const find = (role: keyof typeof ROLE_NAMES) => {
    const name = given[role];
    return name === undefined
      ? findColumn(source.names, ...ROLE_NAMES[role])
      : requireColumn(source, name, role);
  };
  const roles = {
    id: find('id'),
    date: requireDates(source, given.date),
    return: find('return'),
    nextReturn: find('nextReturn'),
    size: find('size'),
    price: given.price === undefined ? findPrices(source) : requireColumn(source, given.price, 'price'),
  };
  if (given.price !== undefined && given.return === undefined && given.nextReturn === undefined)
    [roles.return, roles.nextReturn] = [-1, -1];
  if (given.units === 'prices' && roles.return >= 0) {
    if (given.return !== undefined || roles.price < 0) roles.price = roles.return;
    [roles.return, roles.nextReturn] = [-1, -1];
  }
  // A column of returns that the user names is the one they mean.
  if (given.return !== undefined && given.nextReturn === undefined) {
    if (roles.nextReturn !== roles.return) roles.nextReturn = -1;
  }
  const namesAssets = (cells: string[]) => cells.length > 0 && !cells.some(isFraction);
  const hasIds = given.id !== undefined || namesAssets(source.sample[roles.id] ?? []);
  if (!hasIds && given.price === undefined && isFactor(source, roles.price, given.units)) roles.price = -1;
  // In a wide file, ID and DAY are tickers.
  if (!hasIds && !hasReturns(roles)) roles.id = -1;
  return roles;
}

/** Whether a column named `prc` or `price` is one of many factors' returns, as in JKP's file of them. */
function isFactor({ names, sample }: Source, column: number, units?: string): boolean {
  if (column < 0 || !/^(prc|price)$/.test(nameKey(names[column]))) return false;
  const losses = sample[column].filter((cell) => /^-0?[.,]/.test(cell)).length;
  const isReturns = units === undefined ? losses > sample[column].length / 5 : units !== 'prices';
  return isReturns || names.length > 100;
}

/** Whether the file has a column from which returns come. */
export function hasReturns(roles: Roles): boolean {
  return roles.return >= 0 || roles.nextReturn >= 0 || roles.price >= 0;
}

/** The position of the column of dates or times, or -1. */
export function findDates(source: Source, given?: string): number {
  if (given !== undefined) return requireColumn(source, given, 'date');
  const { names, sample } = source;
  const named = findColumn(names, ...ROLE_NAMES.date);
  if (named >= 0 && !sample[named].some((cell) => isFraction(cell) && !isDate(cell))) return named;
  // They may be in one of the first columns or in the row labels, under any name or none.
  return sample.findIndex(
    (cells, j) => (j < 2 || isIndexName(names[j])) && cells.length > 0 && cells.every(isDate),
  );
}

export function requireDates(source: Source, given?: string): number {
  const { file, names } = source;
  const column = findDates(source, given);
  if (column >= 0 && (given !== undefined || !isDate(names[column]))) return column;
  throw new InputError(
    column < 0
      ? `${place(file)} has no column of dates under a usual name. Set \`date\` to one of ${quoteNames(names, 12)}.`
      : `${place(file)} starts with the date ${JSON.stringify(names[column])}. Add a row of column names.`,
  );
}

/** Whether a column's name says that its returns are net of the risk-free rate. */
export function isExcess(name: string): boolean {
  return /(^|_)(exc|excess|exret|xret|retrf)(_|$)/.test(nameKey(name));
}

/** Whether a name is one that pandas or R gives to row labels. */
export function isIndexName(name: string): boolean {
  return /^(|unnamed_\d+|index_level_\d+|level_\d+)$/.test(nameKey(name)) || /^\.\.\.\d+$/.test(name);
}

/** Whether a column's place or name could make it the ids, the dates or the row labels. */
export function mayBeKey(name: string, column: number): boolean {
  return column < 2 || isIndexName(name) || [...ROLE_NAMES.id, ...ROLE_NAMES.date].includes(nameKey(name));
}

/** Whether a column holds row labels, which are not data. */
export function isRowIndex({ names, sample }: Source, column: number): boolean {
  const cells = sample[column];
  const counts =
    cells.length > 0 && cells.every((cell) => /^\d+$/.test(cell)) && new Set(cells).size === cells.length;
  return (
    isIndexName(names[column]) ||
    (counts && /^(index|x|row|n|obs)$/.test(nameKey(names[column])) && column < 2)
  );
}

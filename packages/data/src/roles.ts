import { InputError, quoteNames } from '@factorlab/core';
import { isDate } from './dates.js';
import { isFraction } from './numbers.js';
import { findColumn, nameKey, place, requireColumn, type Source } from './source.js';

const words = (list: string) => list.split(' ');

export const MARKET_VALUE = words(
  'me market_equity mktcap mkt_cap market_cap marketcap mcap market_value mthcap',
);

/** Usual names, best first. */
export const USUAL = {
  id: words(
    'id permno ticker symbol tic asset_id assetid stock_id security_id sec_id secid gvkey isin cusip ncusip sedol ric figi ' +
      'asset stock security instrument firm company permco name',
  ),
  date: words(
    'eom date dates mthcaldt dlycaldt caldt datadate trade_date month_end yyyymmdd yyyymm datetime timestamp time ' +
      'period day week month quarter yyyy year',
  ),
  return: words(
    'ret_exc ret_excess excess_return excess_ret exret ret return returns mthret dlyret total_return monthly_return',
  ),
  nextReturn: words('ret_exc_lead1m'),
  size: ['asset_size', ...MARKET_VALUE, 'dollar_volume'],
};

/** Where a file keeps each thing: a column's position, or -1. */
export type Roles = Record<keyof typeof USUAL, number>;

export function findRoles(source: Source, given: Partial<Record<keyof Roles, string>>): Roles {
  const find = (role: keyof Roles) => {
    const name = given[role];
    return name === undefined ? findColumn(source.names, ...USUAL[role]) : requireColumn(source, name, role);
  };
  const roles = {
    id: find('id'),
    date: find('date'),
    return: find('return'),
    nextReturn: find('nextReturn'),
    size: find('size'),
  };
  // A column of returns that the user names is the one they mean.
  if (given.return !== undefined && given.nextReturn === undefined) {
    if (roles.nextReturn !== roles.return) roles.nextReturn = -1;
  }
  // In a wide file, ID and DAY are tickers.
  const hasReturns = roles.return >= 0 || roles.nextReturn >= 0;
  const namesAssets = (cells: string[]) => cells.length > 0 && !cells.some(isFraction);
  if (given.id === undefined && !hasReturns && !namesAssets(source.sample[roles.id] ?? [])) roles.id = -1;
  if (
    roles.date < 0 ||
    (given.date === undefined && source.sample[roles.date].some((cell) => isFraction(cell) && !isDate(cell)))
  ) {
    roles.date = unnamedDates(source);
  }
  return roles;
}

/** Dates in one of the first columns or in the row labels, under any name or none. */
function unnamedDates({ file, names, sample }: Source): number {
  const column = sample.findIndex(
    (cells, j) => (j < 2 || isIndexName(names[j])) && cells.length > 0 && cells.every(isDate),
  );
  if (column >= 0 && !isDate(names[column])) return column;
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
  return column < 2 || isIndexName(name) || [...USUAL.id, ...USUAL.date].includes(nameKey(name));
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

import { InputError, mean, quoteNames, standardDeviation, sum } from '@factorlab/core';
import type { z } from 'zod';
import { monthEnd, monthOf } from './dates.js';
import { findRoles, isExcess, MARKET_VALUE } from './roles.js';
import { duplicateError, groupRows, readKeys, rowsByPeriod } from './rows.js';
import type { featureSettings } from './settings.js';
import { findColumn, numbersOf, place, requireColumn, type Source } from './source.js';
import { readReturns } from './units.js';
import { skewness } from './windows.js';

/** Usual names of the columns that features are made from. */
const INPUTS = {
  price: [
    'adj_close',
    'adjclose',
    'adjusted_close',
    'close_adj',
    'closeadj',
    'adj_price',
    'adjusted_price',
    'adjusted',
  ],
  close: ['close', 'prc', 'price', 'mthprc', 'dlyprc'],
  volume: ['volume', 'mthvol', 'dlyvol'],
  high: ['high', 'askhi'],
  low: ['low', 'bidlo'],
  dividend: ['ex_dividend', 'dividend', 'dividends'],
  highestPrice: ['adj_close_max'],
  marketValue: MARKET_VALUE,
  dollarVolume: ['dollar_volume'],
  dividendYield: ['div_yield'],
  range: ['hl_range'],
  illiquidity: ['amihud'],
  dailyDeviation: ['ret_std_d'],
  dailyMax: ['ret_max_d'],
  dailyMin: ['ret_min_d'],
  dailySkew: ['ret_skew_d'],
};

type Input = keyof typeof INPUTS;

/** What is known of a stock in a month. `peak` is its highest close over its last. No adjusted level is among them. */
export type Field =
  | 'return'
  | 'peak'
  | Exclude<Input, 'price' | 'close' | 'volume' | 'high' | 'low' | 'dividend' | 'highestPrice'>;

/** Values by row of the file. A field is absent if the file lacks the columns for it. */
type Series = Partial<Record<Field, Float64Array>>;

export interface Bars {
  assets: string[];
  /** The day of each month. */
  days: number[];
  /** For each asset: its first month, which months from then on it has rows in, and each field's value in them. */
  stocks: { first: number; listed: boolean[]; series: Series }[];
  /** The file's name for the column that the returns come from. */
  returnsFrom: string;
  excess: boolean;
  hasIds: boolean;
}

/** Monthly bars from a file of monthly or daily rows. */
export async function readBars(source: Source, settings: z.output<typeof featureSettings>): Promise<Bars> {
  const { file, names } = source;
  const roles = findRoles(source, settings);
  const positions = (Object.keys(INPUTS) as Input[]).map((input) => {
    const given = input === 'price' || input === 'volume' ? settings[input] : undefined;
    return [
      input,
      given ? requireColumn(source, given, input) : findColumn(names, ...INPUTS[input]),
    ] as const;
  });
  const found = new Map(positions.filter(([, column]) => column >= 0));
  // A close that is declared adjusted is not a traded price, and `vol` is volume only in CRSP's files.
  if (found.get('close') === found.get('price')) found.delete('close');
  if (!found.has('volume') && findColumn(names, 'prc') >= 0 && findColumn(names, 'vol') >= 0)
    found.set('volume', findColumn(names, 'vol'));
  const returnColumn = settings.price && !settings.return ? -1 : roles.return;
  const returnsFrom = returnColumn >= 0 ? returnColumn : (found.get('price') ?? found.get('close'));
  if (returnsFrom === undefined) {
    throw new InputError(
      `${place(file)} has no column of prices or returns. Set \`price\` or \`return\` to one of ${quoteNames(names, 12)}.`,
    );
  }
  const columns = await source.read({
    texts: [roles.id, roles.date].filter((j) => j >= 0),
    numbers: [...new Set([returnsFrom, ...found.values()])],
  });
  const keys = readKeys(source, columns, roles, settings.dateOrder);
  const { periods, assetOfRow, dayOfRow } = keys;
  const daily = periods.perYear === 252;
  if (!daily && periods.months !== 1)
    throw new InputError(`${place(file)} is neither daily nor monthly, as features need.`);

  const inOrder = Int32Array.from(rowsByPeriod(keys).flatMap((rows) => Array.from(rows)));
  const histories = groupRows(inOrder, assetOfRow, keys.assets.length).groups;
  // Each row's predecessor, or -1 after a gap. A week covers weekends and holidays.
  const before = new Int32Array(columns.rows).fill(-1);
  for (const rows of histories) {
    for (let i = 1; i < rows.length; i++) {
      const [last, row] = [rows[i - 1], rows[i]];
      const step = periods.ofRow[row] - periods.ofRow[last];
      if (step === 0) throw duplicateError(source, columns, roles, keys, [last, row]);
      if (step === 1 || (daily && dayOfRow[row] - dayOfRow[last] <= 7)) before[row] = last;
    }
  }

  const input: Partial<Record<Input, Float64Array>> = {};
  for (const [name, column] of found) input[name] = numbersOf(source, columns, column);
  // CRSP marks a price that is the mean of bid and ask with a minus sign.
  for (const name of ['price', 'close', 'high', 'low'] as const)
    input[name] &&= input[name].map((value) => Math.abs(value) || NaN);
  const prices = returnColumn < 0 ? (input.price ?? input.close) : undefined;
  const returns = prices
    ? prices.map((price, row) => price / prices[before[row]] - 1)
    : readReturns(source, columns, [returnColumn], periods.perYear, settings.units)[0];
  const split = prices && !input.price ? returns.findIndex((value) => value < (daily ? -0.3 : -0.45)) : -1;
  if (split >= 0) {
    throw new InputError(
      `${place(file, columns.locate(split))}: ${JSON.stringify(names[returnsFrom])} falls by ${Math.round(-100 * returns[split])}%, ` +
        'as at a split. Add a column of returns or adjusted prices, or set `price` to this one if it is adjusted.',
    );
  }

  const series = rowSeries(input, returns);
  const firstMonth = monthOf(periods.days[0]);
  const lastDay = periods.days[periods.days.length - 1];
  // A last month that is not over would pass for a whole one.
  const months = monthOf(lastDay) - firstMonth + (daily && monthEnd(monthOf(lastDay)) - lastDay > 3 ? 0 : 1);
  if (months === 0)
    throw new InputError(`${place(file)} ends before its first month does, and features are monthly.`);
  const monthOfPeriod = periods.days.map((day) => monthOf(day) - firstMonth);
  const stocks = histories.map((rows) => {
    const month = (row: number) => monthOfPeriod[periods.ofRow[row]];
    const first = month(rows[0]);
    const length = Math.max(0, Math.min(months - 1, month(rows[rows.length - 1])) - first + 1);
    const byMonth = Array.from({ length }, (): number[] => []);
    for (const row of rows) byMonth[month(row) - first]?.push(row);
    return {
      first,
      listed: byMonth.map((within) => within.length > 0),
      series: daily
        ? summarise(series, byMonth, prices)
        : mapSeries(series, (values) => Float64Array.from(byMonth, ([row]) => values[row] ?? NaN)),
    };
  });
  return {
    assets: keys.assets,
    days: daily ? Array.from({ length: months }, (_, t) => monthEnd(firstMonth + t)) : periods.days,
    stocks,
    returnsFrom: names[returnsFrom],
    excess: isExcess(names[returnsFrom]),
    hasIds: roles.id >= 0,
  };
}

function mapSeries(series: Series, change: (values: Float64Array) => Float64Array): Series {
  return Object.fromEntries(
    Object.entries(series).flatMap(([field, values]) => (values ? [[field, change(values)]] : [])),
  );
}

/** Dollar volume needs the traded price: an adjusted one would carry later dividends into it. */
function rowSeries(input: Partial<Record<Input, Float64Array>>, returns: Float64Array): Series {
  const { price, close, volume, high, low, dividend, highestPrice, ...given } = input;
  const combine = (
    a: Float64Array | undefined,
    b: Float64Array | undefined,
    rule: (a: number, b: number) => number,
  ) => a && b && a.map((value, row) => rule(value, b[row]));
  const dollarVolume = given.dollarVolume ?? combine(close, volume, (a, b) => a * b);
  return {
    ...given,
    return: returns,
    dollarVolume,
    peak: combine(highestPrice, price, (a, b) => a / b),
    dividendYield: given.dividendYield ?? combine(dividend, close, (a, b) => a / b),
    range:
      given.range ??
      combine(
        combine(high, low, (a, b) => a - b),
        close,
        (a, b) => a / b,
      ),
    illiquidity:
      given.illiquidity ?? combine(returns, dollarVolume, (a, b) => (b > 0 ? (1e9 * Math.abs(a)) / b : NaN)),
  };
}

/** One stock's daily rows as monthly fields. */
function summarise(series: Series, byMonth: number[][], prices?: Float64Array): Series {
  const monthly = (values: Float64Array | undefined, rule: (known: number[]) => number) =>
    values &&
    Float64Array.from(byMonth, (rows) => {
      const known = rows.map((row) => values[row]).filter(Number.isFinite);
      return known.length > 0 ? rule(known) : NaN;
    });
  const last = (known: number[]) => known[known.length - 1];
  const returns = series.return!;
  const closes = monthly(prices, last);
  const compounded = (rows: number[]) =>
    rows.length > 0 ? rows.reduce((gross, row) => gross * (1 + returns[row]), 1) - 1 : NaN;
  return {
    return: closes?.map((close, t) => close / closes[t - 1] - 1) ?? Float64Array.from(byMonth, compounded),
    peak: monthly(prices, (known) => Math.max(...known) / last(known)),
    marketValue: monthly(series.marketValue, last),
    dollarVolume: monthly(series.dollarVolume, sum),
    dividendYield: monthly(series.dividendYield, sum),
    range: monthly(series.range, mean),
    illiquidity: monthly(series.illiquidity, mean),
    dailyDeviation: monthly(returns, standardDeviation),
    dailyMax: monthly(returns, (known) => Math.max(...known)),
    dailyMin: monthly(returns, (known) => Math.min(...known)),
    dailySkew: monthly(returns, skewness),
  };
}

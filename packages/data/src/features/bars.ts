import {
  InputError,
  MAX_CLOSURE_DAYS,
  mean,
  monthEnd,
  monthOf,
  quoteNames,
  standardDeviation,
  sum,
} from '@factorlab/core';
import { numbersOf, place, requireColumn } from '../formats/source.js';
import { historiesOf } from '../panel/keys.js';
import { readObservations, type Observations } from '../panel/observations.js';
import type { Long, Settings } from '../panel/shape.js';
import { findColumn, nameKey } from '../parse/names.js';
import { findPriceColumn, isAdjusted, tradedPrices } from '../prices/columns.js';
import { skewness } from './rolling.js';

/** Usual names of the statistics that monthly rows may bring. */
const STATISTICS = {
  highestPrice: 'adj_close_max',
  dollarVolume: 'dollar_volume',
  dividendYield: 'div_yield',
  range: 'hl_range',
  illiquidity: 'amihud',
  dailyStd: 'ret_std_d',
  dailyMax: 'ret_max_d',
  dailyMin: 'ret_min_d',
  dailySkew: 'ret_skew_d',
};
const QUOTES = ['adjusted', 'close', 'volume', 'high', 'low', 'dividend'] as const;

type Input = keyof typeof STATISTICS | (typeof QUOTES)[number];

/** What is known of a stock in a month. `peak` is its highest close over its last. No adjusted level is among them. */
export type Field = 'return' | 'peak' | 'marketValue' | Exclude<keyof typeof STATISTICS, 'highestPrice'>;

/** Values by row of the file. A field is absent if the file lacks the columns for it. */
type Series = Partial<Record<Field, Float64Array>>;

export interface Bars {
  /** The day of each month. */
  days: number[];
  /** For each asset: its first month, whether it can be held in each month from then on, and each field's value in them. */
  stocks: { id: string; first: number; listed: boolean[]; series: Series }[];
  observed: Observations;
}

type Rows = Long<Settings & { volume?: string }>;

/** Where the file has each input. */
function findInputs({ source, roles, settings }: Rows): Map<Input, number> {
  const found = new Map<Input, number>([
    ...QUOTES.map((input) => [input, findPriceColumn(source, input)] as const),
    ...Object.entries(STATISTICS).map(
      ([input, name]) => [input as Input, findColumn(source.names, name)] as const,
    ),
  ]);
  if (settings.volume) found.set('volume', requireColumn(source, settings.volume, 'volume'));
  if (roles.price >= 0 && (settings.price || isAdjusted(source, roles.price)))
    found.set('adjusted', roles.price);
  return new Map([...found].filter(([, column]) => column >= 0));
}

/** Monthly bars from a file of monthly, weekly or daily rows. */
export async function readBars(rows: Rows): Promise<Bars> {
  const { source, settings } = rows;
  const { file, names } = source;
  const roles = { ...rows.roles, nextReturn: -1 };
  if (roles.return < 0 && roles.price < 0) {
    throw new InputError(
      `${place(file)} has no column of prices or returns. Set \`price\` or \`return\` to one of ${quoteNames(names, 12)}.`,
    );
  }
  const found = findInputs(rows);
  const observed = await readObservations(source, roles, settings, { numbers: [...found.values()] });
  const { columns, keys, isMember, levels } = observed;
  const { periods, dayOfRow } = keys;
  if (periods.months > 1 || (periods.months === 0 && periods.perYear < 52))
    throw new InputError(
      `${place(file)} is not daily, weekly or monthly, as characteristics made from prices need.`,
    );

  const input: Partial<Record<Input, Float64Array>> = {};
  for (const [name, column] of found)
    input[name] = tradedPrices(names[column], numbersOf(source, columns, column));
  const isMarketValue = nameKey(observed.provenance.columns.size ?? '') !== STATISTICS.dollarVolume;
  const series = {
    ...rowSeries(input, observed.returns, found.get('close') !== found.get('adjusted')),
    marketValue: isMarketValue ? observed.size : undefined,
  };

  const isMonthly = periods.months === 1;
  const firstMonth = monthOf(periods.days[0]);
  const lastDay = periods.days[periods.days.length - 1];
  // A last month that is not over would pass for a whole one.
  const slack = periods.perYear === 52 ? 6 : periods.perYear === 365 ? 0 : 3;
  const months =
    monthOf(lastDay) - firstMonth + (isMonthly || monthEnd(monthOf(lastDay)) - lastDay <= slack ? 1 : 0);
  if (months === 0)
    throw new InputError(
      `${place(file)} ends before its first month does, and characteristics made from prices are monthly.`,
    );
  const days = isMonthly ? periods.days : Array.from({ length: months }, (_, t) => monthEnd(firstMonth + t));
  const monthOfPeriod = periods.days.map((day) => monthOf(day) - firstMonth);
  const month = (row: number) => monthOfPeriod[periods.ofRow[row]];

  const stocks = historiesOf(keys, observed.periodRows).flatMap((history, asset) => {
    if (history.length === 0) return [];
    const first = month(history[0]);
    const length = Math.max(0, Math.min(months - 1, month(history[history.length - 1])) - first + 1);
    const byMonth = Array.from({ length }, (): number[] => []);
    for (const row of history) byMonth[month(row) - first]?.push(row);
    // A bad tick on the month's last day is a closure, but a delisting or a failed screen there ends the listing.
    const isListed = (within: number[], age: number) => {
      const last = within.findLast((row) => isMember[row] || !Number.isNaN(observed.returns[row]));
      return (
        last !== undefined &&
        isMember[last] > 0 &&
        (isMonthly || days[first + age] - dayOfRow[last] < MAX_CLOSURE_DAYS)
      );
    };
    return {
      id: keys.assets[asset],
      first,
      listed: byMonth.map(isListed),
      series: isMonthly
        ? mapSeries(series, (values) => Float64Array.from(byMonth, ([row]) => values[row] ?? NaN))
        : summarise(series, byMonth, levels, periods.perYear > 52),
    };
  });
  return { days, stocks, observed };
}

function mapSeries(series: Series, change: (values: Float64Array) => Float64Array): Series {
  return Object.fromEntries(
    Object.entries(series).flatMap(([field, values]) => (values ? [[field, change(values)]] : [])),
  );
}

/** Dollar volume needs the traded price: an adjusted one would carry later dividends into it. */
function rowSeries(
  input: Partial<Record<Input, Float64Array>>,
  returns: Float64Array,
  isTraded: boolean,
): Series {
  const { adjusted, close, volume, high, low, dividend, highestPrice, ...given } = input;
  const traded = isTraded ? close : undefined;
  const combine = (
    a: Float64Array | undefined,
    b: Float64Array | undefined,
    rule: (a: number, b: number) => number,
  ) => a && b && a.map((value, row) => rule(value, b[row]));
  const dollarVolume = given.dollarVolume ?? combine(traded, volume, (a, b) => a * b);
  return {
    ...given,
    return: returns,
    dollarVolume,
    peak: combine(highestPrice, adjusted, (a, b) => a / b),
    dividendYield: given.dividendYield ?? combine(dividend, traded, (a, b) => a / b),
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

/** One stock's daily or weekly rows as monthly fields. */
function summarise(
  series: Series,
  byMonth: number[][],
  prices: Float64Array | undefined,
  isDaily: boolean,
): Series {
  const monthly = (values: Float64Array | undefined, rule: (known: number[]) => number) =>
    values &&
    Float64Array.from(byMonth, (rows) => {
      const known = rows.map((row) => values[row]).filter(Number.isFinite);
      return known.length > 0 ? rule(known) : NaN;
    });
  const last = (known: number[]) => known[known.length - 1];
  const returns = series.return!;
  const closes = monthly(prices, last);
  const compounded = monthly(returns, (known) => known.reduce((gross, value) => gross * (1 + value), 1) - 1)!;
  // A first row with no return is a listing, so its month is not a whole one. Later such rows are closures.
  if (Number.isNaN(returns[byMonth[0]?.[0]])) compounded[0] = NaN;
  const daily = isDaily ? returns : undefined;
  return {
    return: closes?.map((close, t) => close / closes[t - 1] - 1) ?? compounded,
    peak: monthly(prices, (known) => Math.max(...known) / last(known)),
    marketValue: monthly(series.marketValue, last),
    dollarVolume: monthly(series.dollarVolume, sum),
    dividendYield: monthly(series.dividendYield, sum),
    range: monthly(series.range, mean),
    illiquidity: monthly(series.illiquidity, mean),
    dailyStd: monthly(daily, standardDeviation),
    dailyMax: monthly(daily, (known) => Math.max(...known)),
    dailyMin: monthly(daily, (known) => Math.min(...known)),
    dailySkew: monthly(daily, skewness),
  };
}

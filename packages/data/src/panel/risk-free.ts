// The risk-free return of each period, from a yearly rate or a file of rates.
import {
  findPeriods,
  InputError,
  isoDate,
  MAX_CLOSURE_DAYS,
  mean,
  monthEnd,
  monthOf,
  quoteNames,
  sum,
  type Periods,
} from '@factorlab/core';
import { openSource } from '../formats/open.js';
import { asCompanion, numbersOf, place, type OpenOptions, type Source } from '../formats/source.js';
import { readDays } from '../parse/dates.js';
import { findColumn } from '../parse/names.js';
import { parseNumber } from '../parse/numbers.js';
import type { ReadSettings } from '../settings.js';
import { isGoyal } from '../vendors/goyal.js';
import { isRowIndex, requireDates } from './column-roles.js';

type Options = Pick<ReadSettings, 'riskFreeUnits' | 'periodsPerYear'> & OpenOptions;
type Calendar = Pick<Periods, 'months' | 'perYear'>;

/** A rate for each row, as a decimal over the file's own period. */
interface Rates {
  values: Float64Array;
  own: Periods;
  quotedYearly: boolean;
}

/** From a day to the risk-free return over the period that ends then. NaN if there is none. */
type RateOn = (day: number) => number;

/** A bare yearly rate above this is more likely to be in percent. */
const MAX_BARE_RATE = 0.25;

export async function riskFreeRates(riskFree: string, calendar: Calendar, options: Options): Promise<RateOn> {
  const yearly = parseNumber(riskFree, 'point') ?? parseNumber(riskFree, 'comma');
  if (yearly === undefined) return ratesFromFile(riskFree, calendar, options);
  const { riskFreeUnits: units } = options;
  const scale = units?.endsWith('percent') && !riskFree.endsWith('%') ? 100 : 1;
  if (!(yearly / scale > -1 && (units || Math.abs(yearly) <= MAX_BARE_RATE || riskFree.endsWith('%')))) {
    throw new InputError(
      `\`riskFree\` is a yearly rate, and ${riskFree} is not a likely one. Write 3% as 0.03 or 3%.`,
    );
  }
  if (units && !units.startsWith('yearly'))
    throw new InputError('A number in `riskFree` is a yearly rate. Leave `riskFreeUnits` unset.');
  return () => (1 + yearly / scale) ** (1 / (options.periodsPerYear ?? calendar.perYear)) - 1;
}

async function ratesFromFile(file: string, calendar: Calendar, options: Options): Promise<RateOn> {
  const rates = await readRates(file, options);
  // Only a yearly rate depends on how many periods the user counts in a year.
  const perYear = (rates.quotedYearly && options.periodsPerYear) || calendar.perYear;
  const rateOn = (rates.own.months ? fromMonths : fromDays)(rates, { ...calendar, perYear });
  return (day) => {
    const rate = rateOn(day);
    if (!Number.isNaN(rate)) return rate;
    throw new InputError(
      `${place(file)} has no risk-free rate for ${isoDate(day)}. Give \`riskFree\` a file that covers every date.`,
    );
  };
}

/** The rate for one of the calendar's periods, from the file's rates that fall within it. */
function rescale(rates: number[], own: Calendar, { perYear }: Calendar): number {
  if (rates.length === 1 && own.perYear === perYear) return rates[0];
  return Math.expm1((mean(rates.map(Math.log1p)) * own.perYear) / perYear);
}

/** Rates by the month or longer are compounded over longer periods, and spread over shorter ones. */
function fromMonths({ values, own }: Rates, calendar: Calendar): RateOn {
  const byKey = new Map(Array.from(own.ofRow, (period, row) => [own.keyOf(own.days[period]), values[row]]));
  const steps = Math.max(1, calendar.months / own.months);
  return (day) => {
    const within = Array.from({ length: steps }, (_, back) => byKey.get(own.keyOf(day) - back) ?? NaN);
    return rescale(within, own, calendar);
  };
}

/** A daily or weekly rate holds until the next, so it carries over a bond holiday. */
function fromDays({ values, own, quotedYearly }: Rates, calendar: Calendar): RateOn {
  const byDay = new Map<number, number>();
  values.forEach((rate, row) => Number.isNaN(rate) || byDay.set(own.days[own.ofRow[row]], rate));
  const between = (first: number, last: number) =>
    Array.from({ length: last - first + 1 }, (_, k) => byDay.get(first + k) ?? []).flat();
  const latest = (day: number) => between(day - MAX_CLOSURE_DAYS / 2, day).slice(-1);
  return (day) => {
    const first = calendar.months
      ? monthEnd(monthOf(day) - calendar.months) + 1
      : day - Math.max(1, Math.round(365 / calendar.perYear)) + 1;
    // A month's row may be dated by its first day.
    const last = calendar.months && day - monthEnd(monthOf(day) - 1) === 1 ? monthEnd(monthOf(day)) : day;
    const within = between(first, last);
    if (latest(last).length === 0) return NaN;
    if (!quotedYearly && within.length > 1) return Math.expm1(sum(within.map(Math.log1p)));
    return rescale(within.length > 0 ? within : latest(last), own, calendar);
  };
}

async function readRates(file: string, options: Options): Promise<Rates> {
  const source = await openSource(file, asCompanion(options));
  const date = requireDates(source);
  const column = rateColumn(source, date);
  const units =
    options.riskFreeUnits ?? (source.french ? 'percent' : isGoyal(source.names) ? 'decimal' : undefined);
  if (!units) {
    throw new InputError(
      `${place(file)} does not say whether the rates in column ${JSON.stringify(source.names[column])} are yearly or per period, ` +
        'decimals or percent. Set `riskFreeUnits` to decimal, percent, yearly-decimal or yearly-percent.',
    );
  }
  const columns = await source.read({ texts: [date], numbers: [column] });
  const days = readDays(file, source.names[date], columns, columns.texts.get(date)!, options.dateOrder);
  const own = findPeriods(days, new Int32Array(days.length), 1);
  const twice = own.ofRow.toSorted().find((period, i, sorted) => period === sorted[i - 1]);
  if (twice !== undefined)
    throw new InputError(`${place(file)} has two rates for ${isoDate(own.days[twice])}. Keep one.`);

  const scale = units.endsWith('percent') && !columns.percentSigns.has(column) ? 100 : 1;
  const values = numbersOf(source, columns, column).map((value) => value / scale);
  const quotedYearly = units.startsWith('yearly');
  return {
    values: quotedYearly ? values.map((value) => (1 + value) ** (1 / own.perYear) - 1) : values,
    own,
    quotedYearly,
  };
}

function rateColumn(source: Source, date: number): number {
  const named = findColumn(source.names, 'rf', 'rfree', 'risk_free', 'riskfree', 'risk_free_rate');
  const others = [...source.names.keys()].filter(
    (j) => j !== date && !source.isText[j] && !isRowIndex(source, j),
  );
  if (named >= 0 || others.length === 1) return named >= 0 ? named : others[0];
  throw new InputError(
    `${place(source.file)} has no column of risk-free rates among ${quoteNames(source.names, 12)}. Name one of them "rf".`,
  );
}

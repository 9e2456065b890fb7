import { InputError, quoteNames, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { isoDate, monthOf, readDays } from './dates.js';
import { parseNumber } from './numbers.js';
import { openSource } from './open.js';
import { findPeriods, type Periods } from './periods.js';
import { findRoles, isRowIndex } from './roles.js';
import type { readSettings } from './settings.js';
import { findColumn, nameKey, numbersOf, place, type Source } from './source.js';

type Options = Pick<z.output<typeof readSettings>, 'riskFreeUnits' | 'dateOrder' | 'timeZone'> & Job;

/** US bills have never paid this much in a year. */
const HIGHEST_RATE = 0.25;

/** Roughly what US bills paid in a year, from each date on. */
const BILL_RATES = Object.entries({
  1600: 0.035,
  1931: 0.003,
  1948: 0.02,
  1959: 0.045,
  1973: 0.08,
  1991: 0.045,
  2002: 0.015,
  2005: 0.035,
  2009: 0.001,
  2016: 0.003,
  2017: 0.017,
  '2020-04': 0.001,
  '2022-04': 0.04,
});

/** Names under which rates are quoted by the year. */
const YEARLY_NAME = /ann|year|yield|tbl|t_?bill|^d?tb\d|^d?gs\d|fedfunds|sofr|libor|euribor|irx/;

/** A function from a day to the risk-free return over the period that ends then. */
export async function riskFreeRates(
  riskFree: string,
  periods: Periods,
  options: Options,
): Promise<(day: number) => number> {
  const yearly = parseNumber(riskFree, 'point') ?? parseNumber(riskFree, 'comma');
  if (yearly === undefined) return ratesFromFile(riskFree, periods, options);
  if (!(yearly > -1 && (Math.abs(yearly) <= HIGHEST_RATE || riskFree.endsWith('%')))) {
    throw new InputError(
      `\`riskFree\` is a yearly rate, and ${riskFree} is not a likely one. Write 3% as 0.03 or 3%.`,
    );
  }
  return () => (1 + yearly) ** (1 / periods.perYear) - 1;
}

async function ratesFromFile(
  file: string,
  periods: Periods,
  options: Options,
): Promise<(day: number) => number> {
  const { rates, own } = await readRates(file, options);
  if (own.months !== 1 && own.perYear !== periods.perYear) {
    throw new InputError(
      `${place(file)} has other periods than the returns. Give \`riskFree\` a monthly file.`,
    );
  }
  const key = own.months ? monthOf : (day: number) => day;
  const byKey = new Map(Array.from(own.ofRow, (period, row) => [key(own.days[period]), rates[row]]));
  // Monthly rates are compounded over longer periods, and spread over shorter ones.
  const steps = own.months === 1 ? periods.months || 1 : 1;
  const share = own.perYear / periods.perYear / steps;
  return (day) => {
    let rate = 0;
    for (let back = 0; back < steps; back++) {
      const part = byKey.get(key(day) - back) ?? NaN;
      rate += part + rate * part;
    }
    if (!Number.isNaN(rate)) return share === 1 ? rate : (1 + rate) ** share - 1;
    throw new InputError(
      `${place(file)} has no risk-free rate for ${isoDate(day)}. Give \`riskFree\` a file that covers every date.`,
    );
  };
}

/** Each row's rate, as a decimal over the file's own period. */
async function readRates(
  file: string,
  { riskFreeUnits, dateOrder, timeZone, signal }: Options,
): Promise<{ rates: Float64Array; own: Periods }> {
  const source = await openSource(file, { timeZone, signal });
  const { date } = findRoles(source, {});
  const column = rateColumn(source, date);
  const columns = await source.read({ texts: [date], numbers: [column] });
  const days = readDays(file, source.names[date], columns, columns.texts.get(date)!, dateOrder);
  const own = findPeriods(days, new Int32Array(days.length), 1);
  const twice = own.ofRow.toSorted().find((period, i, sorted) => period === sorted[i - 1]);
  if (twice !== undefined)
    throw new InputError(`${place(file)} has two rates for ${isoDate(own.days[twice])}. Keep one.`);

  const units = riskFreeUnits ?? (source.french ? 'percent' : undefined);
  const scale = units?.endsWith('percent') && !columns.percentSigns.has(column) ? 100 : 1;
  const values = numbersOf(source, columns, column).map((value) => value / scale);
  const isClear = () =>
    looksPerPeriod(values, days, own.perYear) && !YEARLY_NAME.test(nameKey(source.names[column]));
  if (!units && !isClear()) {
    throw new InputError(
      `${place(file)}: the rates in column ${JSON.stringify(source.names[column])} could be yearly or in percent. ` +
        'Set `riskFreeUnits` to decimal, percent, yearly-decimal or yearly-percent.',
    );
  }
  return {
    rates: units?.startsWith('yearly') ? values.map((value) => (1 + value) ** (1 / own.perYear) - 1) : values,
    own,
  };
}

/**
 * Whether rates come closer to what bills paid on their dates as rates per period than as yearly ones. Their level
 * alone cannot tell: a yearly rate of 2012 is less than a monthly one of 2006.
 */
function looksPerPeriod(rates: Float64Array, days: Int32Array, perYear: number): boolean {
  let [paid, billsPaid] = [0, 0];
  rates.forEach((rate, row) => {
    if (Number.isNaN(rate)) return;
    paid += Math.abs(rate);
    billsPaid += BILL_RATES.findLast(([from]) => isoDate(days[row]) >= from)![1];
  });
  if (rates.some((rate) => Math.abs(rate) * perYear > HIGHEST_RATE)) return false;
  return perYear <= 1 || paid * Math.sqrt(perYear) <= billsPaid;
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

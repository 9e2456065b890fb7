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
const PER_PERIOD = 'rf_per_period';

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
  // No level tells a yearly rate from a monthly one: 0.003 was Japan's for a year when it was America's for a month.
  const name = source.names[column];
  const isGoyal = nameKey(name) === 'rfree' && findColumn(source.names, 'crsp_spvw') >= 0;
  const isPerPeriod = own.perYear === 1 || isGoyal || nameKey(name) === PER_PERIOD;
  const highest = isPerPeriod ? HIGHEST_RATE / own.perYear : 0;
  if (!units && values.some((value) => Math.abs(value) > highest)) {
    const rename = isPerPeriod ? '' : ` If they are decimals per period, name the column "${PER_PERIOD}".`;
    throw new InputError(
      `${place(file)}: the rates in column ${JSON.stringify(name)} could be yearly or in percent.${rename} ` +
        'Set `riskFreeUnits` to decimal, percent, yearly-decimal or yearly-percent to say which they are.',
    );
  }
  return {
    rates: units?.startsWith('yearly') ? values.map((value) => (1 + value) ** (1 / own.perYear) - 1) : values,
    own,
  };
}

function rateColumn(source: Source, date: number): number {
  const named = findColumn(
    source.names,
    PER_PERIOD,
    'rf',
    'rfree',
    'risk_free',
    'riskfree',
    'risk_free_rate',
  );
  const others = [...source.names.keys()].filter(
    (j) => j !== date && !source.isText[j] && !isRowIndex(source, j),
  );
  if (named >= 0 || others.length === 1) return named >= 0 ? named : others[0];
  throw new InputError(
    `${place(source.file)} has no column of risk-free rates among ${quoteNames(source.names, 12)}. Name one of them "rf".`,
  );
}

// A series of returns, and the columns that are to predict it.
import { DAY, inferFrequency, InputError, parseOptions } from '@factorlab/core';
import type { z } from 'zod';
import type { Series } from '../formats/columns.js';
import { place } from '../formats/source.js';
import { numericNames, type LoadedTable } from '../formats/table.js';
import { refuseLeakingSeries } from '../panel/leak-check.js';
import { futureByName } from '../panel/select-characteristics.js';
import { readReturns, unitsOf, type UnitOptions } from '../parse/units.js';
import { refusePrices } from '../prices/detect.js';
import { readPredictorsSettings } from '../settings.js';
import { goyalName, isGoyal } from '../vendors/goyal.js';
import { keysOf, readForecasts } from './forecasts.js';
import {
  datesOf,
  inTimeOrder,
  isDated,
  openSeries,
  requireName,
  type SeriesOptions,
  type TimedTable,
} from './timed.js';

export interface PredictorOptions
  extends SeriesOptions, z.input<typeof readPredictorsSettings>, Pick<UnitOptions, 'anyScale'> {
  /** With `lagged`, number the rows of a file that has no dates. */
  mayBeUndated?: boolean;
}

interface Dated {
  dates: string[];
  forecasts: Series[];
}

export interface Predictors extends Dated {
  layout: 'table' | 'kelly-malamud-zhou';
  targetName: string;
  /** Simple returns as decimals, unless `anyScale` left them as they were. */
  target: Float64Array;
  /** The file's units. Forecasts have been converted from them too. */
  units: NonNullable<UnitOptions['units']>;
  /** Each `values[t]` was known before `target[t]` was earned. */
  predictors: Series[];
  /** Whether the file's rows were lagged already. */
  lagged: boolean;
}

/** One of Amit Goyal's tables, for `goyalMonthly` or `goyalAnnual` in `@factorlab/forecast`. */
export interface GoyalTable extends Dated {
  layout: 'goyal';
  /** A column by its name in the older tables. */
  column: (name: string) => Float64Array;
}

const LATER = /(^|[^a-z])(lead|next|fwd|forward|future)([^a-z]|$)/i;
/** Kelly, Malamud and Zhou's own input, whose predictors are already lagged. The second is inflation. */
const REPLICATION = ['yyyymm', ...Array.from({ length: 14 }, (_, j) => `x${j + 1}`), 'Y'].join();

const lag = (values: Float64Array) => values.map((_, t) => values[t - 1] ?? NaN);

/** A lag must never reach across a missing week, month, quarter or year. */
function checkSpacing({ source, times }: TimedTable, dates: string[]): void {
  const { name, periodsPerYear } = inferFrequency(dates);
  if (name === 'daily' || name === 'irregular') return;
  const periods = (t: number) => ((times[t] - times[t - 1]) / DAY / 365.25) * periodsPerYear;
  const at = times.findIndex((_, t) => t > 0 && Math.round(periods(t)) !== 1);
  if (at < 0) return;
  throw new InputError(
    `${place(source.file)} is ${name}, but goes from ${dates[at - 1]} to ${dates[at]}. Give one row for each period.`,
  );
}

type Ordered = LoadedTable & Pick<TimedTable, 'timeColumn' | 'order' | 'numbers'>;

function readTarget(
  { source, columns, position, order, numbers }: Ordered,
  name: string,
  perYear: number,
  options: UnitOptions,
) {
  const units = unitsOf(source, options);
  const given = numbers(name);
  if (!units) refusePrices(source.file, [{ name, values: given }], perYear);
  if (units === 'prices') {
    const bad = given.findIndex((price) => price <= 0 || price === Infinity);
    if (bad < 0) return given.map((price, t) => price / given[t - 1] - 1);
    throw new InputError(
      `${place(source.file, columns.locate(order[bad]))}: the price is ${given[bad]}. Correct it.`,
    );
  }
  const [returns] = readReturns(source, columns, [position(name)], perYear, options);
  return Float64Array.from(order, (row) => returns[row]);
}

function fromColumns(
  ordered: Ordered,
  perYear: number,
  options: PredictorOptions,
): Omit<Predictors, keyof Dated> {
  const { source, table, timeColumn, numbers } = ordered;
  const wanted = options.target === undefined ? ['target', 'y', 'ret', 'return'] : [options.target];
  const targetName = requireName(
    ordered,
    wanted,
    'Set `target` to the column of returns, or to one of prices with `units` prices.',
  );
  const names =
    options.predictors?.map((name) => table.find(name) ?? name) ??
    numericNames(ordered).filter(
      (name) =>
        name !== targetName && name !== timeColumn && !LATER.test(name) && !(source.stacked && name === 'id'),
    );
  const isReplication = table.names.join() === REPLICATION;
  const lagged = Boolean(options.lagged) || isReplication;
  if (lagged && names.includes(targetName)) {
    throw new InputError(
      `${JSON.stringify(targetName)} cannot predict itself on the same row. Take it out of \`predictors\`.`,
    );
  }
  const isLate = (name: string) =>
    !lagged || (isReplication && name === 'x2' && (options.lagInflation ?? true));
  const target = readTarget(ordered, targetName, perYear, options);
  const predictors = names.map((name) => ({
    name,
    values: isLate(name) ? lag(numbers(name)) : numbers(name),
  }));
  if (!options.predictors) {
    refuseLeakingSeries(source.file, target, predictors, !options.anyScale, 'predictors');
    const suspect = names.find((name) => futureByName(name) === 'dated later');
    if (suspect) {
      throw new InputError(
        `${place(source.file)}: ${JSON.stringify(suspect)} is named as if dated later. Remove it. If it was known, name it in \`predictors\`.`,
      );
    }
  }
  const layout = isReplication ? 'kelly-malamud-zhou' : 'table';
  return { layout, targetName, target, units: unitsOf(source, options) ?? 'decimal', predictors, lagged };
}

/** The user's forecasts of `target`, with the leak check of predictors unless `forecastColumns` vouches for them. */
async function forecastsOf(
  target: Float64Array,
  keys: string[],
  options: PredictorOptions,
  units?: UnitOptions['units'],
): Promise<Series[]> {
  const forecasts = await readForecasts(options, keys, units);
  for (const forecast of options.forecastColumns ? [] : forecasts) {
    // A forecast often covers only a test period, and the rows outside it would dilute the test.
    const covered = target.map((value, t) => (Number.isNaN(forecast.values[t]) ? NaN : value));
    refuseLeakingSeries(options.forecasts!, covered, [forecast], !options.anyScale, 'forecastColumns');
  }
  return forecasts;
}

/** Reads a table of dates, predictors and a target, with the rules that panels have for units, missing values and leaks. */
export async function readPredictors(
  file: string,
  options: PredictorOptions = {},
): Promise<Predictors | GoyalTable> {
  parseOptions(readPredictorsSettings, options, ['anyScale', 'mayBeUndated', 'checkRows']);
  const loaded = await openSeries(file, options);
  const { table } = loaded;
  if (
    options.mayBeUndated &&
    options.lagged &&
    options.date === undefined &&
    !options.forecasts &&
    !isDated(loaded)
  ) {
    const order = Array.from({ length: table.rows }, (_, row) => row);
    const dates = order.map((row) => `row ${String(row + 1).padStart(String(table.rows).length, '0')}`);
    const rows = { ...loaded, timeColumn: '', order, numbers: (name: string) => table.numbers(name) };
    return { dates, forecasts: await readForecasts(options, dates), ...fromColumns(rows, 1, options) };
  }

  const timed = inTimeOrder(loaded, options.date);
  const dates = datesOf(place(file), timed.times);
  checkSpacing(timed, dates);
  if (options.target === undefined && isGoyal(table.names)) {
    const unused = options.lagged
      ? 'lagged'
      : options.units && options.units !== 'decimal'
        ? 'units'
        : undefined;
    if (unused)
      throw new InputError(
        `${place(file)} is Goyal's table, whose dates and units are known. Leave \`${unused}\` unset.`,
      );
    const column = (name: string) => timed.numbers(goyalName(table.names, name));
    const [market, riskFree] = [column('CRSP_SPvw'), column('Rfree')];
    const premium = market.map((value, t) => value - riskFree[t]);
    const forecasts = await forecastsOf(premium, keysOf(dates), { ...options, anyScale: false });
    return { layout: 'goyal', dates, column, forecasts };
  }
  const read = fromColumns(timed, inferFrequency(dates).periodsPerYear, options);
  const units = read.units === 'prices' ? 'decimal' : read.units;
  return { dates, forecasts: await forecastsOf(read.target, keysOf(dates), options, units), ...read };
}

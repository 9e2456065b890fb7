// The predictors of Welch and Goyal, from the columns of the tables that Amit Goyal publishes.
import { checkFlat, comparePeriod, parseOptions, type Options } from '@factorlab/core';
import { tabulate, type PredictionData } from './series.js';
import { goyalSettings } from './settings.js';

/** Gives a column of the published table by its name, with a value for each date. */
type Column = (name: string) => ArrayLike<number>;
type Formula = (t: number) => number;

const checked = (columnOf: Column, dates: readonly string[]) => (name: string) => {
  const values = columnOf(name);
  checkFlat(values, `The column ${name}`, dates.length);
  return values;
};

/** The 14 usual predictors as they stood on each row. */
function formulas(column: Column, options: Options<typeof goyalSettings>): Record<string, Formula> {
  const { lagInflation } = parseOptions(goyalSettings, options);
  const plain = (name: string, lag = 0): Formula => {
    const values = column(name);
    return (t) => values[t - lag] ?? NaN;
  };
  const less = (a: Formula, b: Formula) => (t: number) => a(t) - b(t);
  const logRatio = (a: Formula, b: Formula) => (t: number) => Math.log(a(t) / b(t));
  const [index, dividends, earnings] = [plain('Index'), plain('D12'), plain('E12')];
  return {
    dfy: less(plain('BAA'), plain('AAA')),
    infl: plain('infl', Number(lagInflation)),
    svar: plain('svar'),
    de: logRatio(dividends, earnings),
    lty: plain('lty'),
    tms: less(plain('lty'), plain('tbl')),
    tbl: plain('tbl'),
    dfr: less(plain('corpr'), plain('ltr')),
    dp: logRatio(dividends, index),
    dy: logRatio(dividends, plain('Index', 1)),
    ltr: plain('ltr'),
    ep: logRatio(earnings, index),
    'b/m': plain('b/m'),
    ntis: plain('ntis'),
  };
}

/** Pairs the target, from the year `start` on, with the predictors of the row before. */
function lagged(
  dates: readonly string[],
  start: string,
  target: Formula,
  predictors: Record<string, Formula>,
) {
  return {
    dates,
    target: tabulate(dates.length, (t) => (comparePeriod(dates[t], start) < 0 ? NaN : target(t))),
    predictors: Object.entries(predictors).map(([name, at]) => ({
      name,
      values: tabulate(dates.length, (t) => at(t - 1)),
    })),
  };
}

/** The market's excess return from 1927, and the 14 predictors of the month before. */
export function goyalMonthly(
  dates: readonly string[],
  columnOf: Column,
  options: Options<typeof goyalSettings> = {},
): PredictionData {
  const column = checked(columnOf, dates);
  const [market, riskFree] = [column('CRSP_SPvw'), column('Rfree')];
  return lagged(dates, '1927', (t) => market[t] - riskFree[t], formulas(column, options));
}

/** The log equity premium from 1948, and the 16 predictors of the year before. */
export function goyalAnnual(
  dates: readonly string[],
  columnOf: Column,
  options: Options<typeof goyalSettings> = {},
): PredictionData {
  const column = checked(columnOf, dates);
  const [index, dividends, riskFree, ik, eqis] = ['Index', 'D12', 'Rfree', 'ik', 'eqis'].map(column);
  const premium = (t: number) => Math.log((index[t] + dividends[t]) / index[t - 1]) - Math.log1p(riskFree[t]);
  const annual = { ik: (t: number) => ik[t], eqis: (t: number) => eqis[t] };
  return lagged(dates, '1948', premium, { ...formulas(column, options), ...annual });
}

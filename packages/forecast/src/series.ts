// What the studies take, and the checks that they share.
import { checkFlat, comparePeriod, dot, InputError } from '@factorlab/core';

/** A named column with a value for each row of the data. In forecasts, NaN marks a row that has none. */
export interface Series {
  name: string;
  values: ArrayLike<number>;
}

export interface PredictionData {
  /** ISO dates, ascending. `target[t]` is earned over the period that ends on `dates[t]`. */
  dates: readonly string[];
  target: ArrayLike<number>;
  /** Already lagged: each `values[t]` was known before that period began. */
  predictors: readonly Series[];
  /** Forecasts of `target[t]` from other models, to be scored against the small one. */
  forecasts?: readonly Series[];
}

export interface PriceData {
  /** ISO dates or times, ascending. */
  dates: readonly string[];
  prices: ArrayLike<number>;
  /** Other models' values for each row, to be scored against the small model's. */
  forecasts?: readonly Series[];
}

export const tabulate = (length: number, value: (i: number) => number): Float64Array => {
  const values = new Float64Array(length);
  for (let i = 0; i < length; i++) values[i] = value(i);
  return values;
};

export const ascending = (values: number[]) => [...new Set(values)].sort((a, b) => a - b);

/** A linear filter applied to the values that end `lead` rows after each row. NaN where those run out. */
export const convolve = (filter: Float64Array, values: Float64Array, lead = 0) =>
  values.map((_, t) => {
    const start = t + lead + 1 - filter.length;
    return start < 0 || t + lead >= values.length ? NaN : dot(filter, values, filter.length, 0, start);
  });

export function checkColumns(rows: number, columns: readonly Series[]): void {
  for (const { name, values } of columns) checkFlat(values, `The values of "${name ?? 'a column'}"`, rows);
}

function checkAscending(dates: readonly string[]): void {
  const at = dates.findIndex((date, t) => t > 0 && !(date > dates[t - 1]));
  if (at > 0) {
    throw new InputError(`${dates[at]} comes after ${dates[at - 1]}. Give one row for each date, in order.`);
  }
}

export function checkPrices({ dates, prices, forecasts = [] }: PriceData): Float64Array {
  checkColumns(dates.length, [{ name: 'prices', values: prices }, ...forecasts]);
  checkAscending(dates);
  return Float64Array.from(prices, (price, t) => {
    if (price > 0 && price < Infinity) return price;
    const found = Number.isNaN(price) ? 'missing' : price;
    throw new InputError(`The price on ${dates[t]} is ${found}. Every row needs a price above zero.`);
  });
}

/** Drops incomplete rows at either end, and rows after `to`. A missing value between complete rows is an error. */
export function completeRows(data: PredictionData, to?: string) {
  const { dates, predictors, forecasts = [] } = data;
  const columns = [{ name: 'target', values: data.target }, ...predictors];
  if (predictors.length === 0) throw new InputError('There are no predictors. Name some in `predictors`.');
  checkColumns(dates.length, [...columns, ...forecasts]);
  checkAscending(dates);
  const missingAt = (t: number) => columns.find(({ values }) => !Number.isFinite(values[t]));
  const isUsable = (date: string, t: number) => !missingAt(t) && !(to && comparePeriod(date, to) > 0);
  const [start, end] = [dates.findIndex(isUsable), dates.findLastIndex(isUsable) + 1];
  if (start < 0) {
    throw new InputError(
      'No row has the target and every predictor. Check `to`, or pick fewer `predictors`.',
    );
  }
  for (let t = start; t < end; t++) {
    const missing = missingAt(t);
    if (!missing) continue;
    throw new InputError(
      `${JSON.stringify(missing.name)} has no value for the period that ends on ${dates[t]}. Fill it in, or leave the column out of \`predictors\`.`,
    );
  }
  const cut = (values: ArrayLike<number>) => tabulate(end - start, (t) => values[start + t]);
  const target = cut(data.target);
  if (target.every((value) => value === target[0])) {
    throw new InputError('The target never changes, so there is nothing to forecast. Check `target`.');
  }
  return {
    dates: dates.slice(start, end),
    target,
    predictors: predictors.map(({ values }) => cut(values)),
    forecasts: forecasts.map(({ name, values }) => ({ name, values: cut(values) })),
  };
}

/** A judgement: fewer forecasts give no usable standard error. */
export const MIN_SCORED = 4;

/** The rows from `first` on that lie between `from` and `to`. */
export function scoredRows(dates: readonly string[], first: number, range: { from?: string; to?: string }) {
  const { from, to } = range;
  const rows = [...dates.keys()].filter(
    (t) =>
      t >= first && !(from && comparePeriod(dates[t], from) < 0) && !(to && comparePeriod(dates[t], to) > 0),
  );
  if (rows.length >= MIN_SCORED) return rows;
  const span = first < dates.length ? ` Forecasts run from ${dates[first]} to ${dates.at(-1)}.` : '';
  throw new InputError(
    `It takes ${MIN_SCORED} forecasts to score a model, but there are ${rows.length}.${span} Give more data, or check \`from\` and \`to\`.`,
  );
}

/** Runs of rows that share a fit. Refitting once the sample has grown by 2% is a judgement: time against accuracy. */
export function* refits(first: number, rows: number): Generator<[start: number, end: number]> {
  for (let start = first; start < rows;) {
    const end = Math.min(rows, start + Math.max(1, Math.floor(start / 50)));
    yield [start, end];
    start = end;
  }
}

import { periodsPerYearSchema, seedSchema } from '@factorlab/core';
import { z } from 'zod';

const name = z.string().min(1).optional();
const names = z.array(z.string().min(1));

function isTimeZone(timeZone?: string): boolean {
  try {
    return !timeZone || Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** How the cells of any file are read. */
export const tableSettings = z.object({
  table: name.describe(
    "A workbook's sheet, a file in a zip archive, or words from the title of one of French's tables (default: the first sheet or table)",
  ),
  decimal: z
    .enum(['point', 'comma'])
    .optional()
    .describe('Decimal mark, for a file whose numbers could be read either way, such as 1,234'),
  dateOrder: z
    .enum(['dmy', 'mdy'])
    .optional()
    .describe('Day or month first, for dates that could be read either way, such as 01/02/2020'),
  timeZone: name
    .refine(isTimeZone, 'expected a zone such as UTC or Asia/Tokyo')
    .describe(
      'Zone in which to date Parquet timestamps that were saved without theirs, as Spark and DuckDB save them',
    ),
});

export const units = z
  .enum(['decimal', 'percent', 'log', 'prices'])
  .optional()
  .describe(
    'Whether a return of 1% is written 0.01, 1 or ln 1.01, or the numbers are adjusted prices (default: decimal or prices, if the values bear that out)',
  );

export const dropBadTicks = z
  .boolean()
  .optional()
  .describe('Treat impossible prices, and moves that look like errors or splits, as missing, and count them');

/** How a file's rows are tied to assets and dates, and give their returns. */
const rowSettings = tableSettings.extend({
  id: name.describe('Column of asset ids (default: id, permno, ticker or another usual name)'),
  date: name.describe('Column of dates (default: eom, date or another usual name)'),
  return: name.describe('Column of returns over the period that ends on the date (default: ret_exc or ret)'),
  price: name.describe(
    'Column of prices to take returns from, whose moves you vouch for (default: adj_close or close, unless there are returns)',
  ),
  units,
  dropBadTicks,
  screens: z.boolean().default(true).describe('Apply the JKP screens for which the file has columns'),
  country: z.string().min(1).default('USA').describe('Country to keep, where the file has an excntry column'),
  dropNano: z.boolean().default(false).describe('Drop nano caps, where the file has a size_grp column'),
});

export const readSettings = rowSettings.extend({
  nextReturn: name.describe("Column of next period's returns (default: ret_exc_lead1m)"),
  returns: name.describe("File of returns or prices, to join to the main file's signals by asset and period"),
  lagged: z
    .boolean()
    .optional()
    .describe(
      "A row's characteristics were known before its return was earned (default: only in Gu, Kelly and Xiu's layout)",
    ),
  size: name.describe('Column by which the largest assets are picked (default: me, else dollar_volume)'),
  riskFree: name.describe(
    'Risk-free rate to take from total returns: a file, or a yearly rate such as 0.03 or 3%',
  ),
  riskFreeUnits: z
    .enum(['decimal', 'percent', 'yearly-decimal', 'yearly-percent'])
    .optional()
    .describe("How a file of risk-free rates is written. Only French's and Goyal's files need not say"),
  periodsPerYear: periodsPerYearSchema,
  characteristics: names
    .optional()
    .describe(
      'Characteristics to read, in order: names, jkp153, or a file of names (default: all; jkp153 for a JKP file)',
    ),
});

export const featureSettings = rowSettings.extend({
  volume: name.describe('Column of shares traded, on the same basis as the close (default: volume)'),
});

/** The first argument of `readLimits`. */
export const limitFiles = z.object({
  bounds: name.describe('File of id,min,max: bounds that replace --min-weight and --max-weight'),
  groups: name.describe('File of id,group. An asset may be in several groups'),
  groupLimits: name.describe("File of group,min,max: limits on each group's total weight"),
  held: name.describe('File of id,weight: the portfolio that you hold now (default: cash)'),
});

export const readLimitsSettings = tableSettings.omit({ table: true });

/** The first argument of `readMoments`. */
export const momentFiles = z.object({
  mean: name.describe('File of id,mean: expected returns per period'),
  covariance: z.string().min(1).describe('File with a column of ids, then a column for each id'),
});

export const readMomentsSettings = tableSettings.extend({ units });

export const readScenariosSettings = readMomentsSettings.extend({
  price: rowSettings.shape.price,
  dropBadTicks,
});

/** What the readers of time series share. */
export const seriesSettings = tableSettings.extend({
  date: name.describe('Column of dates or times (default: date, timestamp or another usual name)'),
  forecasts: name.describe('File of your own forecasts to score: dates, and a column for each model'),
  forecastColumns: names
    .optional()
    .describe('Columns of that file to score (default: all but the dates and the actual values)'),
});

export const readPredictorsSettings = seriesSettings.extend({
  units,
  target: name.describe('Column of returns, each earned up to its date (default: target, y, ret or return)'),
  predictors: names.optional().describe('Columns to predict from (default: all the others)'),
  lagged: z
    .boolean()
    .default(false)
    .describe("A row's predictors were known before its target was earned, so do not lag them"),
  lagInflation: z
    .boolean()
    .default(true)
    .describe("In Goyal's data, use inflation a period late, when it has been published"),
});

export const readPriceSeriesSettings = seriesSettings.extend({
  price: name.describe('Column of prices, whose moves you vouch for (default: close, price or mid)'),
  dropBadTicks,
  history: names.default([]).describe('Files of earlier prices, to fit on but not to score'),
});

export const readOrderBookSettings = seriesSettings.extend({
  levels: z.int().min(1).max(50).default(10).describe('Most levels of the book to use'),
  orders: name.describe('File of post-only orders, with their time, side, size and status'),
});

export const simulateSettings = z.object({
  assets: z.int().min(1).max(10_000).default(200).describe('Assets listed on each date'),
  months: z.int().min(1).max(1200).default(150).describe("Months, each with the next month's return"),
  characteristics: z.int().min(0).max(1000).default(30).describe('Characteristics in the panel'),
  relevant: z
    .int()
    .min(0)
    .max(100)
    .default(9)
    .describe('Characteristics that drive returns; they come first'),
  seed: seedSchema,
});

export type RowSettings = z.output<typeof rowSettings>;
export type ReadSettings = z.output<typeof readSettings>;

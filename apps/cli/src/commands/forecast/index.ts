import { dropBadTicks, tableSettings, units } from '@factorlab/data/settings';
import {
  bookSettings,
  fairValueSettings,
  goyalSettings,
  priceSettings,
  simulationSettings,
  timingSettings,
  weakSignalSettings,
} from '@factorlab/forecast/settings';
import { z } from 'zod';
import { defineCommand, type Command } from '../../shell/command.js';
import { runSettings } from '../../settings.js';
import { slurmSettings } from '../../slurm/settings.js';

const name = z.string().min(1);

const fileSettings = z.object({
  ...tableSettings.shape,
  date: name.optional().describe('Column of dates or times (default: date, timestamp or another usual name)'),
  forecasts: name
    .optional()
    .describe('File of your own forecasts to score: dates, and a column for each model'),
  forecastColumns: z
    .array(name)
    .optional()
    .describe('Columns of that file to score (default: all but the dates and the actual values)'),
  ...runSettings.pick({ out: true, parquet: true }).shape,
});

const onCores = runSettings.pick({ engine: true, threads: true }).extend({
  device: z.enum(['auto', 'cpu']).default('auto').describe('Where the study runs; auto takes the CPU too'),
});

const predictorSettings = z.object({
  ...goyalSettings.shape,
  units,
  target: name
    .optional()
    .describe('Column of returns, each earned up to its date (default: target, y, ret or return)'),
  predictors: z.array(name).optional().describe('Columns to predict from (default: all the others)'),
  lagged: z
    .boolean()
    .default(false)
    .describe("A row's predictors were known before its target was earned, so do not lag them"),
  ...fileSettings.shape,
});

const priceColumns = {
  price: name
    .optional()
    .describe('Column of prices, whose moves you vouch for (default: close, price or mid)'),
  dropBadTicks,
};

const settings = {
  timing: z.object({
    ...timingSettings.shape,
    ...predictorSettings.shape,
    ...onCores.shape,
    ...slurmSettings.shape,
  }),
  weak: z.object({
    preset: z.enum(['default', 'paper']).optional().describe('paper: inflation not lagged, as published'),
    ...weakSignalSettings.shape,
    ...simulationSettings.shape,
    ...predictorSettings.shape,
  }),
  book: z.object({
    orders: name.optional().describe('File of post-only orders, with their time, side, size and status'),
    ...bookSettings.shape,
    ...fileSettings.shape,
  }),
  price: z.object({
    ...priceColumns,
    history: z.array(name).default([]).describe('Files of earlier prices, to fit on but not to score'),
    ...priceSettings.shape,
    ...fileSettings.shape,
  }),
  fair: z.object({
    ...priceColumns,
    ...fairValueSettings.shape,
    ...fileSettings.shape,
    ...onCores.shape,
  }),
};

export type FileSettings = z.output<typeof fileSettings>;
export type PredictorSettings = z.output<typeof predictorSettings> & { preset?: string };
export type SettingsOf<Study extends keyof typeof settings> = z.output<(typeof settings)[Study]>;

export const forecastCommands: Command[] = [
  defineCommand({
    name: 'forecast timing',
    description: 'Time the market with random features, against a small ridge',
    arguments: { file: "Goyal's monthly data, or any table of dates, predictors and a target" },
    settings: settings.timing,
    run: async (call) => (await import('./timing.js')).run(call),
    report: async (folder) => (await import('../../reports/forecast/timing.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast weak-signals',
    description: 'Set least squares, ridge and lasso against the zero forecast',
    arguments: { file: "Goyal's annual data, or any table of dates, predictors and a target" },
    settings: settings.weak,
    run: async (call) => (await import('./weak-signals.js')).run(call),
    report: async (folder) => (await import('./weak-signals.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast book',
    description: 'Forecast the mid price from an order book, and price the move against the fee',
    arguments: { file: 'Snapshots of the book' },
    settings: settings.book,
    run: async (call) => (await import('./book.js')).run(call),
    report: async (folder) => (await import('./book.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast price',
    description: 'Set price forecasts against the random walk and small autoregressions',
    arguments: { file: 'Dates and prices' },
    settings: settings.price,
    run: async (call) => (await import('./price.js')).run(call),
    report: async (folder) => (await import('./price.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast fair-value',
    description: 'Trade against a moving average, a linear filter and a network',
    arguments: { file: 'Bars, with their times and closing prices' },
    settings: settings.fair,
    run: async (call) => (await import('./fair-value.js')).run(call),
    report: async (folder) => (await import('./fair-value.js')).report(folder),
  }),
];

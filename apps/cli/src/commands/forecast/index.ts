import { defineCommand, type Command } from '../../shell/command.js';
import { settings } from './settings.js';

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
    report: async (folder) => (await import('../../reports/forecast/weak-signals.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast book',
    description: 'Forecast the mid price from an order book, and price the move against the fee',
    arguments: { file: 'Snapshots of the book' },
    settings: settings.book,
    run: async (call) => (await import('./book.js')).run(call),
    report: async (folder) => (await import('../../reports/forecast/book.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast price',
    description: 'Set price forecasts against the random walk and small autoregressions',
    arguments: { file: 'Dates and prices' },
    settings: settings.price,
    run: async (call) => (await import('./price.js')).run(call),
    report: async (folder) => (await import('../../reports/forecast/price.js')).report(folder),
  }),
  defineCommand({
    name: 'forecast fair-value',
    description: 'Trade against a moving average, a linear filter and a network',
    arguments: { file: 'Bars, with their times and closing prices' },
    settings: settings.fair,
    run: async (call) => (await import('./fair-value.js')).run(call),
    report: async (folder) => (await import('../../reports/forecast/fair-value.js')).report(folder),
  }),
];

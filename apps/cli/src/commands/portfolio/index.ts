import { defineCommand, type Command } from '../../shell/command.js';
import { backtestFlags, optimizeFlags } from './settings.js';

export const portfolioCommands: Command[] = [
  defineCommand({
    name: 'portfolio optimize',
    description: 'Find the best portfolio for a mean and covariance, or for scenarios',
    settings: optimizeFlags,
    run: async (call) => (await import('./optimize.js')).optimize(call),
  }),
  defineCommand({
    name: 'portfolio backtest',
    description: 'Walk strategies forward through a panel, and give their weights for the latest date',
    arguments: { file: 'Returns or prices, long or wide' },
    settings: backtestFlags,
    run: async (call) => (await import('./backtest.js')).backtest(call),
    report: async (folder) => (await import('../../reports/portfolio/backtest.js')).backtestReport(folder),
  }),
];

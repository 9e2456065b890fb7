import { defineCommand, type Command } from '../../shell/command.js';
import { curveFlags, factorsFlags, fitFlags, weightsFlags } from './settings.js';

const panel = 'A panel with characteristics, or prices or returns from which to make them';

export const sdfCommands: Command[] = [
  defineCommand({
    name: 'sdf curve',
    description: 'Compare sparse and dense SDFs out of sample as random features are added',
    arguments: { panel },
    settings: curveFlags,
    run: async (call) => (await import('./curve.js')).runCurve(call),
    report: async (folder) => (await import('../../reports/sdf/curve.js')).curveReport(folder),
  }),
  defineCommand({
    name: 'sdf fit',
    description: 'Fit sparse and dense SDFs to factor returns on a rolling window',
    arguments: { file: 'Excess returns, with dates down and factors across' },
    settings: fitFlags,
    run: async (call) => (await import('./fit.js')).runFit(call),
    report: async (folder) => (await import('../../reports/sdf/fit.js')).fitReport(folder),
  }),
  defineCommand({
    name: 'sdf weights',
    description: 'Write the stock weights that the SDFs imply on one date',
    arguments: { panel },
    settings: weightsFlags,
    run: async (call) => (await import('./weights.js')).runWeights(call),
  }),
  defineCommand({
    name: 'sdf factors',
    description: "Write the returns of one draw's managed factors",
    arguments: { panel },
    settings: factorsFlags,
    run: async (call) => (await import('./factors.js')).runFactors(call),
  }),
];

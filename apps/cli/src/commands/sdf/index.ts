import { readSettings } from '@factorlab/data/settings';
import { curveSettings, factorSettings, fitSettings, weightSettings } from '@factorlab/sdf/settings';
import { z } from 'zod';
import { defineCommand, type Call, type Command } from '../../shell/command.js';
import { assets, runSettings } from '../../settings.js';
import { slurmSettings } from '../../slurm/settings.js';

const file = z.string().min(1).optional();

const panelFlags = {
  ...readSettings.shape,
  dropNano: readSettings.shape.dropNano
    .unwrap()
    .default(true)
    .describe(readSettings.shape.dropNano.description!),
  assets: assets.optional(),
  ...runSettings.pick({ out: true, parquet: true }).shape,
};

const referenceSettings = z.object({
  benchmarks: file.describe("Wide file of factors' excess returns, against which to measure alphas"),
  testAssets: file.describe(
    "Wide file of returns whose pricing errors to measure (default: the SDF's own factors)",
  ),
  testRiskFree: file.describe('Risk-free rate to take from the test assets, if theirs are total returns'),
});

const curve = curveSettings.extend({ ...referenceSettings.shape, ...panelFlags, ...slurmSettings.shape });
const weights = weightSettings.extend({
  ...panelFlags,
  date: readSettings.shape.date.describe(
    'Date on which the weights are formed (default: the latest), or the column of dates',
  ),
});
const factors = factorSettings.extend(panelFlags);
const fit = fitSettings.extend({
  ...referenceSettings.shape,
  ...readSettings.omit({
    size: true,
    characteristics: true,
    screens: true,
    country: true,
    dropNano: true,
    returns: true,
    lagged: true,
  }).shape,
  ...runSettings.pick({ out: true, parquet: true }).shape,
  threads: runSettings.shape.threads.describe('The most cores to use; a fit needs only one'),
});

export type ReferenceFiles = z.output<typeof referenceSettings>;
export type CurveCall = Call<z.output<typeof curve>, 'panel'>;
export type WeightsCall = Call<z.output<typeof weights>, 'panel'>;
export type FactorsCall = Call<z.output<typeof factors>, 'panel'>;
export type FitCall = Call<z.output<typeof fit>, 'file'>;

const panel = 'A panel with characteristics, or prices or returns from which to make them';

export const sdfCommands: Command[] = [
  defineCommand({
    name: 'sdf curve',
    description: 'Compare sparse and dense SDFs out of sample as random features are added',
    arguments: { panel },
    settings: curve,
    run: async (call) => (await import('./curve.js')).runCurve(call),
    report: async (folder) => (await import('../../reports/sdf/curve.js')).curveReport(folder),
  }),
  defineCommand({
    name: 'sdf fit',
    description: 'Fit sparse and dense SDFs to factor returns on a rolling window',
    arguments: { file: 'Excess returns, with dates down and factors across' },
    settings: fit,
    run: async (call) => (await import('./fit.js')).runFit(call),
    report: async (folder) => (await import('../../reports/sdf/fit.js')).fitReport(folder),
  }),
  defineCommand({
    name: 'sdf weights',
    description: 'Write the stock weights that the SDFs imply on one date',
    arguments: { panel },
    settings: weights,
    run: async (call) => (await import('./weights.js')).runWeights(call),
  }),
  defineCommand({
    name: 'sdf factors',
    description: "Write the returns of one draw's managed factors",
    arguments: { panel },
    settings: factors,
    run: async (call) => (await import('./factors.js')).runFactors(call),
  }),
];

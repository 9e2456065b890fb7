import { readSettings } from '@factorlab/data/settings';
import { curveSettings, factorSettings, fitSettings, weightSettings } from '@factorlab/sdf/settings';
import { assetsSchema, folderSettings, slurmSettings } from '@factorlab/study/settings';
import { z } from 'zod';
import { type Call } from '../../shell/command.js';
import { unlistedThreads } from '../flags.js';

const file = z.string().min(1).optional();

const panelFlags = {
  ...readSettings.shape,
  dropNano: readSettings.shape.dropNano
    .unwrap()
    .default(true)
    .describe(readSettings.shape.dropNano.description!),
  assets: assetsSchema.describe('Keep the largest N assets on each date'),
  ...folderSettings.shape,
};

const referenceSettings = z.object({
  benchmarks: file.describe("Wide file of factors' excess returns, against which to measure alphas"),
  testAssets: file.describe(
    "Wide file of returns whose pricing errors to measure (default: the SDF's own factors)",
  ),
  testRiskFree: file.describe('Risk-free rate to take from the test assets, if theirs are total returns'),
});

export const curveFlags = curveSettings.extend({
  ...referenceSettings.shape,
  ...panelFlags,
  ...slurmSettings.shape,
});
export const weightsFlags = weightSettings.extend({
  ...panelFlags,
  date: readSettings.shape.date.describe(
    'Date on which the weights are formed (default: the latest), or the column of dates',
  ),
});
export const factorsFlags = factorSettings.extend(panelFlags);
export const fitFlags = fitSettings.extend({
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
  ...folderSettings.shape,
  threads: unlistedThreads,
});

export type ReferenceFiles = z.output<typeof referenceSettings>;
export type CurveCall = Call<z.output<typeof curveFlags>, 'panel'>;
export type WeightsCall = Call<z.output<typeof weightsFlags>, 'panel'>;
export type FactorsCall = Call<z.output<typeof factorsFlags>, 'panel'>;
export type FitCall = Call<z.output<typeof fitFlags>, 'file'>;

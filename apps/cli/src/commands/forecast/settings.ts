import {
  readOrderBookSettings,
  readPredictorsSettings,
  readPriceSeriesSettings,
} from '@factorlab/data/settings';
import {
  bookSettings,
  fairValueSettings,
  priceSettings,
  simulationSettings,
  timingSettings,
  weakSignalSettings,
} from '@factorlab/forecast/settings';
import { folderSettings, slurmSettings } from '@factorlab/study/settings';
import { z } from 'zod';
import { runFlags, UNLISTED, unlistedThreads } from '../flags.js';

const onCpu = {
  ...runFlags,
  device: z.enum(['auto', 'cpu']).default('auto').meta(UNLISTED),
};

export const settings = {
  timing: timingSettings.extend({ ...readPredictorsSettings.shape, ...onCpu, ...slurmSettings.shape }),
  weak: z.object({
    preset: z.enum(['default', 'paper']).optional().describe('paper: inflation not lagged, as published'),
    ...weakSignalSettings.shape,
    ...simulationSettings.shape,
    ...readPredictorsSettings.shape,
    ...folderSettings.shape,
  }),
  book: bookSettings.extend({ ...readOrderBookSettings.shape, ...folderSettings.shape }),
  price: priceSettings.extend({ ...readPriceSeriesSettings.shape, ...folderSettings.shape }),
  fair: fairValueSettings.extend({
    ...readPriceSeriesSettings.omit({ history: true }).shape,
    ...onCpu,
    threads: unlistedThreads,
  }),
};

export type PredictorSettings = z.output<typeof readPredictorsSettings> & { preset?: string };
export type SettingsOf<Study extends keyof typeof settings> = z.output<(typeof settings)[Study]>;

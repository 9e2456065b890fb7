import { seedSchema } from '@factorlab/core';
import { sampleSettings } from '@factorlab/diffusion/settings';
import {
  backtestSettings,
  baselineNames,
  estimatorSettings,
  optimiserSettings,
} from '@factorlab/portfolio/settings';
import { z } from 'zod';
import { assetsSchema, pluginSettings } from '../common-settings.js';

export const backtestStudySettings = z.object({
  strategies: z
    .array(z.enum([...baselineNames, 'diffusion']))
    .min(1)
    .optional()
    .describe('Each is tested against the first (default: equal-weight,empirical,shrinkage,ledoit-wolf)'),
  ...pluginSettings.shape,
  ...backtestSettings.shape,
  from: backtestSettings.shape.from.describe(
    "First date on which a return is scored (default: after the first window, and the model's training)",
  ),
  ...estimatorSettings.shape,
  ...optimiserSettings.shape,
  ...sampleSettings.omit({ preset: true }).shape,
  assets: assetsSchema,
  seed: seedSchema,
});

export type BacktestStudySettings = z.output<typeof backtestStudySettings>;

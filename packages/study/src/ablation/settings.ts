import { sampleSettings, trainSettings } from '@factorlab/diffusion/settings';
import {
  backtestSettings,
  baselineNames,
  estimatorSettings,
  meanVarianceSettings,
  solverSettings,
} from '@factorlab/portfolio/settings';
import { z } from 'zod';
import { assetsSchema, denoiserSchema, pluginSettings } from '../common-settings.js';

const months = z.int().min(1).optional();

export const ablationSettings = z.object({
  factors: z
    .array(z.int().min(1))
    .min(1)
    .optional()
    .describe('Values of k to try (default: four, from 1 to all the characteristics)'),
  seeds: z.int().min(1).max(100).default(1).describe('Models for each k, with seeds counted up from --seed'),
  testMonths: months.describe(
    'Latest periods to score, unless --from says where to start (default: 30, at most half)',
  ),
  validationMonths: z
    .int()
    .min(0)
    .optional()
    .describe('Periods before the test on which k is chosen; 0 for none (default: 24, at most a fifth)'),
  trainMonths: months.describe('Train on the latest N periods only (default: all; 120 in the paper preset)'),
  refitEvery: months.describe('Train afresh after every N test periods (default: never)'),
  compareSparsity: z.boolean().default(false).describe('Also train each model without group sparsity'),
  baselines: z
    .array(z.enum(baselineNames))
    .min(1)
    .default(['equal-weight', 'empirical', 'shrinkage', 'ledoit-wolf', 'factor-model'])
    .describe('Strategies to compare with'),
  ...pluginSettings.shape,
  ...meanVarianceSettings.shape,
  ...solverSettings.shape,
  ...backtestSettings.shape,
  window: estimatorSettings.shape.window.describe('Periods of history that the baselines use'),
  ...trainSettings.omit({ factors: true }).shape,
  denoiser: denoiserSchema.describe(
    'With implicit, models that learn their own k factors join the study. A module of your own replaces the transformer',
  ),
  ...sampleSettings.shape,
  assets: assetsSchema,
});

export type AblationSettings = z.output<typeof ablationSettings>;

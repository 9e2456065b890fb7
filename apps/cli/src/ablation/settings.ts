import { simulateSettings } from '@factorlab/data/settings';
import { sampleSettings, trainSettings } from '@factorlab/diffusion/settings';
import {
  backtestSettings,
  baselineNames,
  estimatorSettings,
  meanVarianceSettings,
} from '@factorlab/portfolio/settings';
import { z } from 'zod';
import { panelFlags } from '../commands/diffusion/settings.js';
import { runSettings } from '../settings.js';
import { slurmSettings } from '../slurm/settings.js';

const factors = z.array(z.int().min(1)).min(1);
const months = z.int().min(1).optional();
const compareSparsity = z.boolean().describe('Also train each model without group sparsity');

const studyFlags = z.object({
  factors: factors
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
  compareSparsity: compareSparsity.default(false),
  baselines: z
    .array(z.enum(baselineNames))
    .min(1)
    .default(['equal-weight', 'empirical', 'shrinkage', 'ledoit-wolf', 'factor-model'])
    .describe('Strategies to compare with'),
  ...meanVarianceSettings.shape,
  ...backtestSettings.shape,
  window: estimatorSettings.shape.window.describe('Periods of history that the baselines use'),
  ...trainSettings.omit({ factors: true }).shape,
  denoiser: trainSettings.shape.denoiser.describe(
    'With implicit, models that learn their own k factors join the study',
  ),
  ...sampleSettings.shape,
  ...runSettings.shape,
});

export const ablateFlags = studyFlags.extend({ ...panelFlags, ...slurmSettings.shape });

/** The demo's market and models are small, so that it is quick. */
export const DEMO_STEPS = 500;
export const demoFlags = studyFlags.extend({
  factors: factors.default([1, 3, 9, 100]).describe('Values of k to try'),
  compareSparsity: compareSparsity.default(true),
  steps: trainSettings.shape.steps.describe(`Optimiser steps (default: ${DEMO_STEPS})`),
  draws: sampleSettings.shape.draws.describe('Scenarios for a date (default: twice the assets)'),
  ...simulateSettings.shape,
  assets: simulateSettings.shape.assets.unwrap().default(60).describe('Assets listed on each date'),
  characteristics: simulateSettings.shape.characteristics
    .unwrap()
    .default(100)
    .describe('Characteristics in the panel'),
});

export type StudySettings = z.output<typeof studyFlags>;

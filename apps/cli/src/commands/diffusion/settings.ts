import { periodSchema } from '@factorlab/core';
import { readSettings, simulateSettings } from '@factorlab/data/settings';
import { sampleSettings, trainSettings } from '@factorlab/diffusion/settings';
import { ablationSettings, assetsSchema, denoiserSchema, slurmSettings } from '@factorlab/study/settings';
import { z } from 'zod';
import { modelDenoiser, runFlags } from '../flags.js';

export const ablateFlags = ablationSettings.extend({
  ...readSettings.shape,
  ...runFlags,
  ...slurmSettings.shape,
});

/** The demo's market and models are small, so that it is quick. */
export const DEMO_STEPS = 500;
const { factors, compareSparsity, steps, draws } = ablationSettings.shape;
const { assets, characteristics } = simulateSettings.shape;

export const demoFlags = ablationSettings.extend({
  factors: factors.unwrap().default([1, 3, 9, 100]).describe('Values of k to try'),
  compareSparsity: compareSparsity.unwrap().default(true).describe(compareSparsity.description!),
  steps: steps.describe(`Optimiser steps (default: ${DEMO_STEPS})`),
  draws: draws.describe('Scenarios for a date (default: twice the assets)'),
  ...simulateSettings.shape,
  assets: assets.unwrap().default(60).describe(assets.description!),
  characteristics: characteristics.unwrap().default(100).describe(characteristics.description!),
  ...runFlags,
});

export const trainFlags = trainSettings.extend({
  denoiser: denoiserSchema.describe(
    'transformer, on characteristics; implicit, which learns its own factors from returns; or a module of your own',
  ),
  from: periodSchema.optional().describe('First date whose return is trained on'),
  to: periodSchema
    .optional()
    .describe('Last date whose return is trained on (default: the last date with assets)'),
  assets: assetsSchema,
  ...readSettings.shape,
  ...runFlags,
});

export const sampleFlags = sampleSettings.extend({
  denoiser: modelDenoiser,
  assets: assetsSchema.describe(
    'Keep the largest N assets on each date (default: as in training, if the panel has sizes)',
  ),
  ...readSettings.shape,
  date: readSettings.shape.date.describe(
    'Date whose characteristics the draws are conditioned on (default: the latest), or the column of dates',
  ),
  inSample: z.boolean().default(false).describe('Allow a date whose next return the model saw in training'),
  ...runFlags,
});

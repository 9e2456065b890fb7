import { periodSchema } from '@factorlab/core';
import { readSettings } from '@factorlab/data/settings';
import { sampleSettings, trainSettings } from '@factorlab/diffusion/settings';
import { z } from 'zod';
import { assets, runSettings } from '../../settings.js';

export const USUAL_ASSETS = 200;

export const panelFlags = {
  assets: assets
    .optional()
    .describe(`${assets.description} (default: ${USUAL_ASSETS}, if the panel has sizes)`),
  ...readSettings.shape,
};

export const trainFlags = z.object({
  ...trainSettings.shape,
  from: periodSchema.optional().describe('First date whose return is trained on'),
  to: periodSchema
    .optional()
    .describe('Last date whose return is trained on (default: the last date with assets)'),
  ...panelFlags,
  ...runSettings.shape,
});

export const sampleFlags = z.object({
  ...sampleSettings.shape,
  ...panelFlags,
  assets: assets
    .optional()
    .describe(`${assets.description} (default: as in training, if the panel has sizes)`),
  date: readSettings.shape.date.describe(
    'Date whose characteristics the draws are conditioned on (default: the latest), or the column of dates',
  ),
  inSample: z.boolean().default(false).describe('Allow a date whose next return the model saw in training'),
  ...runSettings.shape,
});

// Settings that several commands share.
import { seedSchema } from '@factorlab/core';
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';

export const runSettings = z.object({
  out: z
    .string()
    .min(1)
    .optional()
    .describe("Folder for the results (default: under runs/, named after the run's settings)"),
  parquet: z.boolean().optional().describe('Write each CSV file of results as Parquet too'),
  seed: seedSchema,
  ...engineSettings.shape,
});

export const assets = z.int().min(1).describe('Keep the largest N assets on each date');

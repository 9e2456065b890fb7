// Where a run happens. None of this is part of its identity, so it may resume with other values.
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';
import { slurmSettings } from '../executors/slurm/settings.js';

export const folderSettings = z.object({
  out: z
    .string()
    .min(1)
    .optional()
    .describe("Folder for the results (default: under runs/, named after the run's settings)"),
  parquet: z.boolean().optional().describe('Write each CSV file of results as Parquet too'),
});

export const placementSettings = z.object({
  ...folderSettings.shape,
  ...engineSettings.shape,
  ...slurmSettings.shape,
});

import { limitFiles, momentFiles, readScenariosSettings, readSettings } from '@factorlab/data/settings';
import { frontierSettings, optimiserSettings } from '@factorlab/portfolio/settings';
import { backtestStudySettings, folderSettings, pathsSchema } from '@factorlab/study/settings';
import { z } from 'zod';
import { modelDenoiser, runFlags } from '../flags.js';

const file = z.string().min(1).optional();

export const optimizeFlags = z.object({
  mean: momentFiles.shape.mean,
  covariance: file.describe(momentFiles.shape.covariance.description!),
  scenarios: file.describe('File of returns with a row for each draw or date, or of prices'),
  ...optimiserSettings.shape,
  ...limitFiles.shape,
  frontier: frontierSettings.shape.points.unwrap().optional().describe('Also trace the frontier at N points'),
  ...readScenariosSettings.shape,
  ...folderSettings.shape,
});

export const backtestFlags = backtestStudySettings.extend({
  model: pathsSchema.describe(
    'A trained diffusion model, to run as one more strategy. Repeat the flag for several',
  ),
  denoiser: modelDenoiser,
  ...limitFiles.shape,
  held: file.describe("File of id,weight to trade from on the latest date (default: each strategy's own)"),
  ...readSettings.shape,
  ...runFlags,
});

export type OptimizeFlags = z.output<typeof optimizeFlags>;
export type BacktestFlags = z.output<typeof backtestFlags>;

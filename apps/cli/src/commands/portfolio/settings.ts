import { readSettings, tableSettings } from '@factorlab/data/settings';
import { sampleSettings } from '@factorlab/diffusion/settings';
import {
  backtestSettings,
  baselineNames,
  estimatorSettings,
  frontierSettings,
  optimiserSettings,
} from '@factorlab/portfolio/settings';
import { z } from 'zod';
import { panelFlags } from '../diffusion/settings.js';
import { runSettings } from '../../settings.js';

const file = z.string().min(1).optional();

const limitFlags = z.object({
  bounds: file.describe('File of id,min,max: bounds that replace --min-weight and --max-weight'),
  groups: file.describe('File of id,group. An asset may be in several groups'),
  groupLimits: file.describe("File of group,min,max: limits on each group's total weight"),
  held: file.describe('File of id,weight: the portfolio that you hold now (default: cash)'),
});

export const optimizeFlags = z.object({
  mean: file.describe('File of id,mean: expected returns per period'),
  covariance: file.describe('File with a column of ids, then a column for each id'),
  scenarios: file.describe('File of returns with a row for each draw or date, or of prices'),
  ...optimiserSettings.shape,
  ...limitFlags.shape,
  frontier: frontierSettings.shape.points.unwrap().optional().describe('Also trace the frontier at N points'),
  ...readSettings.pick({ units: true, price: true, dropBadTicks: true }).shape,
  ...tableSettings.shape,
  ...runSettings.pick({ out: true, parquet: true }).shape,
});

export const backtestFlags = z.object({
  strategies: z
    .array(z.enum([...baselineNames, 'diffusion']))
    .min(1)
    .optional()
    .describe('Each is tested against the first (default: equal-weight,empirical,shrinkage,ledoit-wolf)'),
  model: z
    .union([z.string().min(1), z.array(z.string().min(1)).min(1)])
    .optional()
    .describe('A trained diffusion model, to run as one more strategy. Repeat the flag for several'),
  ...backtestSettings.shape,
  from: backtestSettings.shape.from.describe(
    "First date on which a return is scored (default: after the first window, and the model's training)",
  ),
  ...estimatorSettings.shape,
  ...optimiserSettings.shape,
  ...limitFlags.shape,
  held: file.describe("File of id,weight to trade from on the latest date (default: each strategy's own)"),
  ...sampleSettings.omit({ preset: true }).shape,
  ...panelFlags,
  ...runSettings.shape,
});

export type OptimizeFlags = z.output<typeof optimizeFlags>;
export type BacktestFlags = z.output<typeof backtestFlags>;

import { basisPointsSchema, periodSchema } from '@factorlab/core';
import { z } from 'zod';

const cost = basisPointsSchema.default(0);

export const costSettings = z.object({
  buyCost: cost.describe('Cost of buying, in basis points of the amount bought'),
  sellCost: cost.describe('Cost of selling, in basis points of the amount sold'),
});

const weight = z.number().min(-1000).max(1000);

/** What every optimiser takes. */
export const constraintSettings = z.object({
  minWeight: weight.default(0).describe('Least weight of each asset. Below 0 allows short sales'),
  maxWeight: weight.optional().describe('Greatest weight of each asset, such as 0.1 for 10%'),
  maxTurnover: z.number().min(0).optional().describe('Limit on purchases plus sales, as a share of wealth'),
  targetReturn: z.number().optional().describe('Least expected return per period, net of costs'),
  ...costSettings.shape,
});

export const meanVarianceSettings = z.object({
  gamma: z.number().min(0).default(100).describe('Risk aversion: maximise mean - gamma / 2 x variance'),
});

export const cvarSettings = z.object({
  cvarAversion: z.number().min(0).default(1).describe('Risk aversion: maximise mean - this x CVaR'),
  cvarLevel: z.number().gt(0).lt(1).default(0.95).describe('Confidence level of CVaR'),
});

export const frontierSettings = z.object({
  points: z.int().min(2).max(10_000).default(20).describe('Number of portfolios on the frontier'),
});

export const optimiserSettings = z.object({
  objective: z
    .enum(['mean-variance', 'min-variance', 'max-sharpe', 'mean-cvar', 'min-cvar'])
    .default('mean-variance')
    .describe('What to optimise'),
  ...meanVarianceSettings.shape,
  ...cvarSettings.shape,
  ...constraintSettings.shape,
});

export const estimatorSettings = z.object({
  window: z.int().min(2).default(60).describe('Periods of history that an estimator uses'),
  expanding: z.boolean().default(false).describe('Use all history, not a rolling window'),
  minHistory: z
    .int()
    .min(2)
    .optional()
    .describe('Returns an asset needs to be held. Default: half the window, or half the history if shorter'),
  intensity: z
    .number()
    .min(0)
    .max(1)
    .default(0.1)
    .describe('Weight of the target in the shrinkage estimator'),
  halfLife: z.number().min(1).default(24).describe('Periods over which an exponential weight halves'),
});

export const backtestSettings = z.object({
  from: periodSchema.optional().describe('First date on which a return is scored'),
  to: periodSchema.optional().describe('Last date on which a return is scored'),
  delistingReturn: z
    .number()
    .min(-1)
    .max(1)
    .default(0)
    .describe('What a held asset earns when it has no return'),
  ...costSettings.shape,
});

export const estimatorNames = [
  'empirical',
  'shrinkage',
  'ledoit-wolf',
  'james-stein',
  'exponential',
  'factor-model',
] as const;

export const baselineNames = ['equal-weight', 'value-weight', ...estimatorNames] as const;

import { basisPointsSchema, periodSchema, suggestName } from '@factorlab/core';
import { z } from 'zod';
import type { Weights } from './problem/weights.js';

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

export const solverSettings = z.object({
  solver: z
    .enum(['active-set', 'quadprog'])
    .default('active-set')
    .describe('Solver of the variance objectives. Both are held to the same duality gap'),
});

export const optimiserSettings = z.object({
  objective: z
    .enum(['mean-variance', 'min-variance', 'max-sharpe', 'mean-cvar', 'min-cvar'])
    .default('mean-variance')
    .describe('What to optimise'),
  ...meanVarianceSettings.shape,
  ...cvarSettings.shape,
  ...solverSettings.shape,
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

const limitShape = {
  /** What an error message calls it. */
  name: z.string().optional(),
  ids: z.array(z.string()).readonly(),
  min: z.number().optional(),
  max: z.number().optional(),
};
const limit = z.strictObject(limitShape, {
  error: (issue) =>
    issue.code === 'unrecognized_keys'
      ? `There is no option "${issue.keys[0]}".${suggestName(issue.keys[0], Object.keys(limitShape))}`
      : undefined,
});

const limits = {
  /** Limits on each of the named assets, in place of `minWeight` and `maxWeight`. */
  bounds: z.array(limit).readonly().default([]),
  /** Limits on the total weight of the named assets. Groups may overlap. */
  groups: z.array(limit).readonly().default([]),
};

export const problemSettings = constraintSettings.extend({
  ...limits,
  /** The portfolio before trading; all cash by default. An asset that is held but not on offer is sold. */
  held: z.custom<Weights>().default({ ids: [], weights: [] }),
});

const quadratic = problemSettings.extend(solverSettings.shape);

/** A strategy's costs have no default, because they are the backtest's unless it is given its own. */
const strategy = optimiserSettings.extend({
  ...limits,
  buyCost: basisPointsSchema.optional(),
  sellCost: basisPointsSchema.optional(),
});

/** All that each function takes, for `pickSettings`. */
export const optionSchemas = {
  meanVariance: quadratic.extend(meanVarianceSettings.shape),
  minVariance: quadratic,
  maxSharpe: quadratic,
  efficientFrontier: quadratic.extend(frontierSettings.shape),
  meanCvar: problemSettings.extend(cvarSettings.shape),
  minCvar: problemSettings.extend({ cvarLevel: cvarSettings.shape.cvarLevel }),
  optimise: optimiserSettings.extend(problemSettings.shape),
  shrinkage: estimatorSettings.pick({ intensity: true }),
  exponential: estimatorSettings.pick({ halfLife: true }),
  recentReturns: estimatorSettings,
  estimators: estimatorSettings,
  optimised: strategy,
  baselines: strategy.extend(estimatorSettings.shape),
  backtest: backtestSettings,
  formationDates: backtestSettings,
  latestWeights: costSettings,
};

export type OptionsOf<Name extends keyof typeof optionSchemas> = z.input<(typeof optionSchemas)[Name]>;
export type SettingsOf<Name extends keyof typeof optionSchemas> = z.output<(typeof optionSchemas)[Name]>;

export const estimatorNames = [
  'empirical',
  'shrinkage',
  'ledoit-wolf',
  'james-stein',
  'exponential',
  'factor-model',
] as const;

export const baselineNames = ['equal-weight', 'value-weight', ...estimatorNames] as const;

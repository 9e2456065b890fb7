// Defaults follow "The Vice of Complexity" and the studies that it draws on where they give one. The rest, which
// include those of the fair-value filters, are judgements.
import { basisPointsSchema, periodSchema, periodsPerYearSchema, seedSchema } from '@factorlab/core';
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';

/** The studies that use tensors always run on one core of the CPU. */
const { engine } = engineSettings.shape;

const scored = {
  from: periodSchema.optional().describe('First date scored (default: the first that has a forecast)'),
  to: periodSchema.optional().describe('Last date scored'),
};
const featureCount = z
  .int()
  .min(2)
  .max(200_000)
  .multipleOf(2, 'expected an even number: features come in pairs');
const penalty = z.number().min(0);
const trainShare = z
  .number()
  .min(0.1)
  .max(0.9)
  .default(0.7)
  .describe('Share of the rows, from the start, on which the models are fitted');

export const goyalSettings = z.object({
  lagInflation: z
    .boolean()
    .default(true)
    .describe("In Goyal's data, use inflation a period late, when it has been published"),
});

/** For `timingProblem`. */
export const timingSettings = z.object({
  preset: z
    .enum(['default', 'paper'])
    .default('default')
    .describe('paper: 1940 to 2020, random features with no intercept, 100 draws, inflation not lagged'),
  model: z
    .enum(['linear', 'rff'])
    .default('rff')
    .describe('Ridge on the predictors, or on random Fourier features'),
  features: featureCount
    .optional()
    .describe('Random features, P (default: 12000, or 200 if the window expands)'),
  window: z.int().min(3).max(600).default(12).describe('Periods in the training window, T'),
  expanding: z.boolean().default(false).describe('Let the window grow from T periods, instead of rolling'),
  shrinkage: penalty
    .optional()
    .describe("z, for a penalty of zT on X'X (default: 1000 for rff, 1 for linear)"),
  intercept: z.boolean().default(true).describe('Fit an intercept, which is not penalised'),
  draws: z.int().min(1).max(10_000).default(20).describe('Draws of random features to pool'),
  bandwidth: z.number().positive().default(2).describe('Standard deviation of the random frequencies'),
  featureGrid: z
    .array(featureCount)
    .max(30)
    .optional()
    .describe('Other values of P, for the complexity curves (default: T/6, T/2, T, 2T, 60, 200 and 2000)'),
  shrinkageGrid: z
    .array(penalty)
    .min(1)
    .max(30)
    .default([0.001, 0.1, 0.4, 1, 10, 100, 1000])
    .describe('Other values of z, for the curves and to pick from'),
  cost: basisPointsSchema.default(10).describe('Cost of trading, in basis points of the amount traded'),
  units: z
    .enum(['decimal', 'percent'])
    .optional()
    .describe('Whether a return of 1% is written 0.01 or 1; only costs depend on it (default: decimal)'),
  periodsPerYear: periodsPerYearSchema,
  placebos: z.int().min(0).max(999).default(99).describe('Series of simulated returns for the placebo test'),
  ...scored,
  seed: seedSchema,
});

export const marketTimingSettings = timingSettings.extend({ engine });

/** Those of a problem's settings that a batch of draws depends on. It holds scores, so costs and dates count. */
export const timingDrawSettings = timingSettings.omit({ draws: true });

/** For `timingDraws`. */
export const drawRangeSettings = z.object({
  first: z.int().min(0).describe('Number of the first draw, from 0'),
  end: z.int().min(1).describe('Number of the draw after the last'),
  engine,
});

export const weakSignalSettings = z.object({
  window: z
    .int()
    .min(5)
    .optional()
    .describe(
      'Rows in the first training window, which then grows (default: one more than the predictors, at least 17)',
    ),
  folds: z.int().min(2).max(100).default(10).describe('Folds of the cross-validation within each window'),
  ...scored,
});

export const simulationSettings = z.object({
  simulations: z.int().min(2).max(10_000).default(20).describe('Simulated samples'),
  simulatedRows: z.int().min(10).max(5000).default(500).describe('Rows in a simulated sample, n'),
  simulatedPredictors: z.int().min(2).max(1000).default(300).describe('Predictors in a simulated sample, p'),
  signalShare: z.number().gt(0).lt(1).default(0.05).describe('Population R-squared of the simulation'),
  density: z.number().gt(0).max(1).default(0.2).describe('Share of the simulated slopes that are not zero'),
  seed: seedSchema,
});

const unit = z.number().positive().default(1);

/** The constants of Shen and Xiu's limit, in their names. */
export const limitSettings = z.object({
  theta1: unit,
  theta2: unit,
  sigmaX: unit,
  sigmaNoise: unit,
  sigmaBeta: unit,
});

/** For `magnifiedError`, beside its arrays. */
export const truthSettings = z.object({ rows: z.int().min(1), tau: z.number().positive() });

export const savitzkyGolaySettings = z.object({
  window: z.int().min(1).default(21).describe('Values in each fit'),
  degree: z.int().min(0).default(3).describe('Degree of the polynomial'),
  centred: z.boolean().default(false).describe('Read half a window of the future, only to show that leak'),
});

export const bookSettings = z.object({
  horizon: z.number().positive().default(10).describe('Seconds over which the mid price moves'),
  levels: z.int().min(1).max(50).default(10).describe('Most levels of the book to use'),
  flowWindow: z.int().min(1).default(100).describe('Latest orders over which flow imbalances are taken'),
  smoothing: z
    .int()
    .min(5)
    .max(1001)
    .refine((count) => count % 2 === 1, 'expected an odd number')
    .default(21)
    .describe('Snapshots in the cubic Savitzky-Golay filter'),
  fee: basisPointsSchema.default(1.44).describe('Taker fee, in basis points'),
  trainShare,
});

export const priceSettings = z.object({
  lags: z.array(z.int().min(1).max(60)).min(1).default([1, 5]).describe('Orders of the autoregressions'),
  ...scored,
});

export const fairValueSettings = z.object({
  lookback: z.int().min(2).max(256).default(32).describe('Bars that a filter sees'),
  average: z
    .int()
    .min(1)
    .max(256)
    .default(16)
    .describe('Bars over which the LAFO loss averages the deviation, K'),
  smoothness: penalty.default(4).describe("Weight of the penalty on the fair value's differences"),
  differences: z.int().min(1).max(2).default(1).describe('Penalise first or second differences'),
  hidden: z.int().min(1).max(256).default(16).describe("Units in the network's hidden layer"),
  steps: z.int().min(1).default(2000).describe('Optimiser steps for the network'),
  entry: z
    .number()
    .min(0)
    .default(1)
    .describe('Deviation from fair value at which to trade, over its training std'),
  cost: basisPointsSchema.default(1.44).describe('Cost of trading, in basis points of the amount traded'),
  periodsPerYear: periodsPerYearSchema,
  trainShare,
  seed: seedSchema,
  engine,
});

export type BookSettings = z.output<typeof bookSettings>;
export type FairValueSettings = z.output<typeof fairValueSettings>;

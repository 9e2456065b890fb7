// Defaults follow "The Virtue of Sparsity in Complexity" where it gives one. The bandwidths and a curve's ridge
// penalties are those of Didisheim, Ke, Kelly and Malamud (NBER w33012). The rest are judgements.
import { basisPointsSchema, periodSchema, seedSchema } from '@factorlab/core';
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';

/** A judgement: over three times the paper's largest P, of 300,000. */
export const MAX_FEATURES = 1_000_000;

/** The names of the sparse and the dense estimator. */
export const SPARSE = 'basis-pursuit';
export const DENSE = 'ridgeless';

const penalties = z.array(z.number().positive());

const windowSettings = z.object({
  window: z.int().min(2).max(1000).default(60).describe('Periods on which each SDF is fitted'),
  from: periodSchema.optional().describe('First date scored (default: the first after a full window)'),
  to: periodSchema.optional().describe('Last date scored (default: the last)'),
});

export const fitSettings = windowSettings.extend({
  ridge: penalties.default([]).describe('Penalties z of ridge SDFs to add'),
  lasso: penalties.default([]).describe('Penalties of lasso SDFs to add'),
  components: z
    .array(z.int().min(1))
    .default([1, 3, 5, 10])
    .describe('Numbers of principal components in the benchmark SDFs'),
  supportThreshold: z
    .number()
    .gt(0)
    .lt(1)
    .default(0.1)
    .describe('A loading counts as large above this share of the largest'),
  targetVolatility: z
    .number()
    .positive()
    .max(1)
    .default(0.1)
    .describe('Yearly volatility at which SDFs are compared on equal terms'),
  seed: seedSchema,
});

/** Which assets and characteristics are used, and how they become features. */
const featureSettings = windowSettings.extend({
  featureMap: z
    .enum(['cosine', 'pairs', 'product'])
    .default('cosine')
    .describe('Kind of random feature; product is far faster, but its features are dependent'),
  bandwidths: z
    .array(z.number().positive().max(100))
    .min(1)
    .default([0.5, 0.6, 0.7, 0.8, 0.9, 1])
    .describe('Each frequency takes one of these as its standard deviation'),
  maxCharacteristics: z
    .int()
    .min(1)
    .default(130)
    .describe('Keep this many characteristics: those with the fewest missing values in the first window'),
  maxMissing: z
    .number()
    .min(0)
    .max(1)
    .default(0.3)
    .describe('Leave out an asset on a date when it lacks more than this share of them'),
  sizeGroup: z
    .enum(['all', 'large', 'middle', 'small'])
    .default('all')
    .describe("Use only this third of each date's assets, by size"),
  delistingReturn: z.number().min(-1).max(1).default(0).describe('What an asset with no next return earns'),
  seed: seedSchema,
  ...engineSettings.shape,
});

const draw = z.int().min(1).default(1).describe('Which draw of the random features to use');

const draws = z.int().min(1).max(1000).default(20).describe('Independent draws of the random features');
const complexity = z.number().positive();

export const factorSettings = featureSettings.extend({
  features: z.int().min(1).max(MAX_FEATURES).default(600).describe('Number of managed factors'),
  draw,
});

/** For the `RandomFeatures` class. */
export const randomFeatureSettings = z.object({
  ...factorSettings.pick({ features: true, featureMap: true, bandwidths: true, seed: true, draw: true })
    .shape,
  ...engineSettings.shape,
  characteristics: z.int().min(1).describe('Exposures of each asset'),
  portfolios: z.int().min(0).default(0).describe('Sets of loadings to turn into weights on each date'),
});

export const curveSettings = featureSettings.extend({
  ...fitSettings.shape,
  complexity: z
    .array(complexity)
    .min(1)
    .max(100)
    .default([0.1, 0.2, 0.5, 0.8, 1, 1.2, 1.5, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000])
    .describe('Numbers of features, as multiples of the window'),
  draws,
  ridge: penalties.default([1e-5, 1e-3, 0.1, 1, 10]).describe(fitSettings.shape.ridge.description!),
  buyCost: basisPointsSchema.default(7.5).describe('Cost of buying, in basis points'),
  sellCost: basisPointsSchema.default(12.5).describe('Cost of selling, in basis points'),
});

/** All that one draw of a curve depends on. `engine` and `device` change only its rounding, and `threads` nothing. */
export const drawSettings = curveSettings
  .omit({ draws: true, targetVolatility: true, buyCost: true, sellCost: true })
  .extend({ draw });

export const weightSettings = featureSettings.omit({ to: true }).extend({
  date: periodSchema.optional().describe('Date on which the weights are formed (default: the latest)'),
  complexity: complexity.default(5000).describe('Number of features, as a multiple of the window'),
  draws,
});

export type FitSettings = z.output<typeof fitSettings>;
export type FeatureSettings = z.output<typeof featureSettings>;

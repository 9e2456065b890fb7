import { InputError, parseOptions, seedSchema } from '@factorlab/core';
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';

/** The forward process has this many timesteps, as in Ho, Jain and Abbeel (2020). */
export const NUM_TRAIN_TIMESTEPS = 1000;

/** A judgement between fit and time. docs/ablation.md measures the models that it gives. */
const DEFAULT_STEPS = 1000;
/** With more assets the market's risk lies further from idiosyncratic risk, and Adams must resolve both. */
const defaultSamplingSteps = (assets: number) => ({
  adams: Math.round(10 * Math.max(1, assets / 200) ** 0.25),
  'dpm-solver': 16,
  ddim: 200,
  ancestral: NUM_TRAIN_TIMESTEPS,
});
/** The most returns (draws times assets) in one sample. */
const MAX_RETURNS = 5e7;

const preset = z
  .enum(['default', 'paper'])
  .default('default')
  .describe("Where unset settings come from: our recipe, or the paper's");
const fraction = z.number().min(0).lt(1);

export const trainSettings = z.object({
  preset,
  denoiser: z
    .enum(['transformer', 'implicit'])
    .default('transformer')
    .describe('A transformer on characteristics, or a model that learns its own factors from returns'),
  factors: z
    .int()
    .min(1)
    .optional()
    .describe('Characteristics to condition on (default: all), or implicit factors (default: 5)'),
  order: z
    .enum(['file', 'ranked', 'random'])
    .default('file')
    .describe('Which characteristics come first; ranked uses the training dates only'),
  width: z.int().min(2).max(2048).multipleOf(2).default(32).describe('Size of a token'),
  depth: z.int().min(1).max(48).default(2).describe('Transformer blocks'),
  heads: z.int().min(1).default(2).describe('Attention heads'),
  slotEmbedding: z.boolean().default(false).describe('Learn an embedding for each size rank'),
  target: z.enum(['v', 'noise']).default('v').describe('What the network predicts'),
  schedule: z.enum(['linear', 'cosine']).default('linear').describe('Noise schedule'),
  scaleReturns: z
    .boolean()
    .default(true)
    .describe('Standardise returns by their training mean and deviation'),
  winsorise: fraction
    .lt(0.5)
    .default(0.01)
    .describe("Share of each month's training returns pulled in, in each tail"),
  steps: z.int().min(1).optional().describe(`Optimiser steps (default: ${DEFAULT_STEPS})`),
  epochs: z
    .int()
    .min(1)
    .optional()
    .describe('Passes over the training months, in place of a number of steps'),
  batch: z.int().min(1).max(4096).default(16).describe('Months in a step'),
  learningRate: z.number().positive().default(2e-3).describe('Peak learning rate of AdamW'),
  anneal: z.boolean().default(true).describe('Warm the learning rate up, then lower it along a cosine'),
  weightDecay: z.number().min(0).default(0.01).describe('Weight decay of AdamW'),
  ema: fraction.default(0.99).describe('Decay of the moving average of the weights; 0 for none'),
  sparsity: z
    .number()
    .min(0)
    .default(1)
    .describe('Strength of group sparsity on the characteristics; 0 for none'),
  holdout: fraction
    .default(0)
    .describe('Share of the months, the latest, held out to stop early; 0 for none'),
  patience: z.int().min(1).default(500).describe('Stop after this many steps with no better held-out loss'),
  seed: seedSchema,
});

export const sampleSettings = z.object({
  preset,
  draws: z
    .int()
    .min(2)
    .max(1e6)
    .optional()
    .describe('Scenarios for a date (default: twice the assets, at least 400)'),
  sampler: z
    .enum(['auto', 'adams', 'dpm-solver', 'ddim', 'ancestral'])
    .default('auto')
    .describe(
      'Reverse process; auto is adams for a model that predicts v of scaled returns, else dpm-solver',
    ),
  samplingSteps: z
    .int()
    .min(1)
    .max(NUM_TRAIN_TIMESTEPS)
    .optional()
    .describe(
      'Network passes for a draw (default: 10 for adams, or more beyond 200 assets; 16 for dpm-solver; 200 for ddim; 1000 for ancestral)',
    ),
  noise: z
    .enum(['auto', 'balanced', 'independent'])
    .default('auto')
    .describe('Starting noise; auto is balanced where the draws and the sampler allow it'),
  seed: seedSchema,
});

/** All that `trainDiffusion` takes, but for callbacks, `resume` and a denoiser of your own. */
export const trainOptions = trainSettings.extend({
  ...engineSettings.shape,
  /** Whether the panel holds total or excess returns. The model keeps this for those who use its draws. */
  returns: z.enum(['total', 'excess']).optional(),
});

/** All that `sampleDiffusion` takes, but for callbacks. `denoisingLoss` takes `engineSettings`. */
export const sampleOptions = sampleSettings.extend({
  ...engineSettings.shape,
  /** Allow a date whose following return the model saw in training. Such a sample is not a forecast. */
  inSample: z.boolean().optional(),
});

export const denoiserSchema = z.object({
  name: z.string().min(1),
  version: z.union([z.string(), z.number()]).optional(),
  broadcasts: z.boolean().optional(),
  parameters: z.function(),
  forward: z.function(),
});

export const parameterSchema = z.object({
  shape: z.array(z.int().min(1)),
  /** Initial values are uniform within `bound` of `mean`. Its default is 1 / sqrt(rows), or 0 for a vector. */
  bound: z.number().min(0).optional(),
  mean: z.number().default(0),
  /** `characteristics` has a row for each, on which group sparsity acts. All but `noDecay` get weight decay. */
  group: z.enum(['default', 'characteristics', 'noDecay']).default('default'),
});

export type Parameter = z.input<typeof parameterSchema>;
export type TrainSettings = z.output<typeof trainSettings>;
/** The settings that a model stores, where `denoiser` may be the name of a user's own. */
export type ModelSettings = Omit<TrainSettings, 'denoiser'> & { denoiser: string };
export type SampleSettings = z.output<typeof sampleSettings>;

const PAPER_TRAINING: Partial<TrainSettings> = {
  width: 256,
  depth: 6,
  heads: 8,
  slotEmbedding: true,
  target: 'noise',
  scaleReturns: false,
  learningRate: 1e-4,
  anneal: false,
  weightDecay: 0,
  ema: 0,
  sparsity: 0,
  holdout: 0,
};
const PAPER_SAMPLING: Partial<SampleSettings> = { draws: 200, sampler: 'ancestral', noise: 'independent' };

function withPreset(given: { preset?: string }, paper: object): object {
  if (given.preset !== 'paper') return given;
  return {
    ...paper,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
}

/** Every training setting: those given, then the preset's, then the defaults. */
export function resolveTraining(given: z.input<typeof trainSettings>): TrainSettings {
  const length = given.steps === undefined ? { epochs: 1000 } : {};
  const settings = parseOptions(trainSettings, withPreset(given, { ...PAPER_TRAINING, ...length }));
  if (settings.steps !== undefined && settings.epochs !== undefined) {
    throw new InputError('Both `steps` and `epochs` set the length of training. Give only one.');
  }
  if (settings.width % settings.heads !== 0) {
    throw new InputError(
      `\`width\` (${settings.width}) must be a multiple of \`heads\` (${settings.heads}).`,
    );
  }
  if (settings.target === 'noise' && settings.schedule === 'cosine') {
    throw new InputError(
      'The cosine schedule ends with no signal, where predicted noise says nothing about returns. ' +
        'Set `target` to v, or `schedule` to linear.',
    );
  }
  return settings;
}

/** The most optimiser steps that training on this many months will take. */
export function plannedSteps(
  { steps = DEFAULT_STEPS, epochs, batch }: ModelSettings,
  months: number,
): number {
  return epochs === undefined ? steps : epochs * Math.ceil(months / batch);
}

/** Every sampling setting: those given, then the preset's, then the defaults. */
export function resolveSampling(given: z.input<typeof sampleSettings>): SampleSettings {
  return parseOptions(sampleSettings, withPreset(given, PAPER_SAMPLING));
}

/** For a model and this many assets: the sampler, its passes, the number of draws and whether they are balanced. */
export function planSampling(
  settings: SampleSettings,
  { target, scaleReturns }: Pick<TrainSettings, 'target' | 'scaleReturns'>,
  assets: number,
) {
  // Adams leans on the first pass, where other models' estimates of the returns are mostly error.
  const automatic = target === 'v' && scaleReturns ? 'adams' : 'dpm-solver';
  const sampler = settings.sampler === 'auto' ? automatic : settings.sampler;
  const draws = settings.draws ?? Math.max(400, 2 * assets);
  if (draws * assets > MAX_RETURNS) {
    throw new InputError(
      `${draws} draws of ${assets} assets are over the limit of ${MAX_RETURNS} returns. Lower \`draws\`.`,
    );
  }
  const possible = draws % 2 === 0 && draws >= 2 * assets && sampler !== 'ancestral';
  if (settings.noise === 'balanced' && !possible) {
    throw new InputError(
      `Balanced noise needs a sampler other than ancestral, and an even number of draws, at least ${2 * assets} for ` +
        `${assets} assets. Change \`sampler\` or \`draws\`, or set \`noise\` to independent.`,
    );
  }
  return {
    sampler,
    draws,
    balanced: possible && settings.noise !== 'independent',
    steps: settings.samplingSteps ?? defaultSamplingSteps(assets)[sampler],
  };
}

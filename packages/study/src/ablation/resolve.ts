// From a panel and options to all that an ablation needs, resolved once.
import { parseOptions, pickSettings } from '@factorlab/core';
import type { Denoiser } from '@factorlab/diffusion';
import {
  resolveSampling,
  resolveTraining,
  sampleSettings,
  trainSettings,
} from '@factorlab/diffusion/settings';
import { backtestSettings } from '@factorlab/portfolio/settings';
import type { z } from 'zod';
import { checkNames, loadContenders, type PluginOptions } from '../backtest/contenders.js';
import { DEFAULT_ASSETS } from '../common-settings.js';
import { preparePanel, type SourcedPanel } from '../panel.js';
import { loadDenoiser, recordOf } from '../plugins.js';
import { RUN_OPTIONS } from '../runs/complete.js';
import type { RunOptions } from '../runs/run.js';
import { omit } from '../runs/unused.js';
import type { Truth } from '../scores.js';
import { ablationSettings } from './settings.js';

export interface AblationOptions
  extends
    Omit<z.input<typeof ablationSettings>, keyof PluginOptions | 'denoiser'>,
    PluginOptions,
    RunOptions {
  /** `transformer`, `implicit`, or your own in place of the transformer: an object, or the path of a module. */
  denoiser?: string | Denoiser;
  /** For a simulated market. It adds an oracle, and each strategy's true utility. */
  truth?: Truth;
}

export type Ablation = Awaited<ReturnType<typeof resolveAblation>>;

export async function resolveAblation(whole: SourcedPanel, options: AblationOptions) {
  const plain = omit(options, ['strategy', 'estimator', 'denoiser']);
  const parsed = parseOptions(ablationSettings, plain, ['truth', ...RUN_OPTIONS]);
  const { plugins, recorded } = await loadContenders(options);
  const denoiser = await loadDenoiser(options.denoiser);
  const training = resolveTraining({ ...pickSettings(trainSettings, plain), factors: undefined });
  const sampling = resolveSampling(pickSettings(sampleSettings, plain));
  const { panel, data, dataHash } = preparePanel(whole, parsed.assets, DEFAULT_ASSETS);

  const unplanned = {
    ...{ ...parsed, ...training, ...sampling },
    factors: parsed.factors,
    baselines: [...new Set(parsed.baselines)],
    denoiser: options.denoiser === 'implicit' ? 'implicit' : 'transformer',
  };
  // Planning loads the engine, which the studies that use no model do without.
  const plan = (await import('./plan.js')).planModels(panel, unplanned, denoiser?.name);
  checkNames([
    ...unplanned.baselines,
    ...[...plan.models, ...plugins].map(({ name }) => name),
    ...(options.truth ? ['oracle'] : []),
  ]);
  const settings = { ...unplanned, factors: plan.factors };
  return {
    ...{ panel, data, dataHash, plan, settings, training, sampling, plugins, denoiser },
    truth: options.truth,
    recorded: { ...recorded, ...(denoiser && { denoiser: recordOf(denoiser) }) },
    scoring: { ...pickSettings(backtestSettings, settings), from: plan.test.from, to: plan.test.to },
  };
}

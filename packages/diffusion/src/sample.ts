import {
  fromScenarios,
  inferFrequency,
  InputError,
  latestSection,
  memberIds,
  Random,
  selectCharacteristics,
  selectRows,
  slicePanel,
  type Distribution,
  type Job,
  type Panel,
} from '@factorlab/core';
import { compile, tf, type EngineOptions } from '@factorlab/tensor';
import type { z } from 'zod';
import { tokensOf } from './examples.js';
import type { DiffusionModel } from './model.js';
import { levelEmbedding, predict } from './network.js';
import { balancedNoise } from './noise.js';
import { reverse, type Denoiser } from './samplers.js';
import { makeSchedule, TARGETS } from './schedule.js';
import { resolveSampling, type sampleSettings, type SampleSettings } from './settings.js';

/** The most returns (draws times assets) in one sample. Each takes about 60 bytes while sampling. */
const MOST_RETURNS = 5e7;

export interface SampleOptions extends z.input<typeof sampleSettings>, EngineOptions, Job {
  /** Allow a date whose following return the model saw in training. Such a sample is not a forecast. */
  inSample?: boolean;
}

/** The number of draws for this many assets, and whether they are balanced. */
export function planDraws(settings: SampleSettings, assets: number): { draws: number; balanced: boolean } {
  const draws = settings.draws ?? Math.max(400, 2 * assets);
  if (draws * assets > MOST_RETURNS) {
    throw new InputError(
      `${draws} draws of ${assets} assets are over the limit of ${MOST_RETURNS} returns. Lower \`draws\`.`,
    );
  }
  const possible = draws % 2 === 0 && draws >= 2 * assets && settings.sampler !== 'ancestral';
  if (settings.noise === 'balanced' && !possible) {
    throw new InputError(
      `Balanced noise needs the dpm-solver or ddim sampler and an even number of draws, at least ${2 * assets} for ` +
        `${assets} assets. Change \`sampler\` or \`draws\`, or set \`noise\` to independent.`,
    );
  }
  return { draws, balanced: possible && settings.noise !== 'independent' };
}

/** Compiles the network for one date's tokens, whose standardised characteristics are the same for every draw. */
export async function compileDenoiser(
  { architecture, weights, settings }: Pick<DiffusionModel, 'architecture' | 'weights' | 'settings'>,
  characteristics: Float32Array,
  draws: number,
  engine: EngineOptions,
) {
  const { factors, width } = architecture;
  const assets = characteristics.length / factors;
  const program = await compile(
    { inputs: { level: [1, width] }, rows: { noisy: [assets] }, count: draws },
    ({ level, noisy }) => {
      const inputs = { level, noisy, characteristics: tf.tensor(characteristics, [1, assets, factors]) };
      return { predicted: predict(architecture, tf.tensor(weights), inputs) };
    },
    engine,
  );
  const { alpha, sigma } = makeSchedule(settings.schedule);
  const { implied } = TARGETS[settings.target];
  const denoise: Denoiser = async (noisy, t) => {
    const { predicted } = await program.run({ level: levelEmbedding(t, width), noisy });
    const clean = new Float64Array(noisy.length);
    for (let i = 0; i < clean.length; i++) clean[i] = implied(alpha[t], sigma[t], noisy[i], predicted[i]);
    return clean;
  };
  return { denoise, dispose: () => program.dispose() };
}

function checkDate(
  { training, architecture }: DiffusionModel,
  panel: Panel,
  t: number,
  inSample = false,
): void {
  if (t < 0) throw new InputError('The panel has no assets to sample on or before that date.');
  const [date, assets] = [panel.dates[t], panel.sections[t].members.length];
  if (date < training.to && !inSample) {
    throw new InputError(
      `The model was trained on returns up to ${training.to}, so a sample on ${date} would have seen the future. ` +
        'Choose a later date or train on earlier ones. To look at the fit rather than forecast, set `inSample`.',
    );
  }
  const { periodsPerYear } = panel.dates.length > 1 ? inferFrequency(panel.dates) : training;
  if (Math.abs(Math.log(periodsPerYear / training.periodsPerYear)) > Math.log(1.5)) {
    throw new InputError(
      `The model learned returns at ${training.periodsPerYear} periods a year, but the panel has ${periodsPerYear}. ` +
        'Use a panel of the same frequency.',
    );
  }
  if (architecture.slots > 0 && assets > architecture.slots) {
    throw new InputError(
      `The model has ${architecture.slots} asset slots, but ${date} has ${assets} assets. Lower \`assets\`.`,
    );
  }
}

/**
 * Draws next period's returns for the assets on a panel's latest date. For an earlier date, pass `knownAt(panel, t)`.
 * The draws depend only on the model, that date's characteristics and the settings.
 */
export async function sampleDiffusion(
  model: DiffusionModel,
  panel: Panel,
  options: SampleOptions = {},
): Promise<Required<Distribution>> {
  const settings = resolveSampling(options);
  const t = latestSection(panel);
  checkDate(model, panel, t, options.inSample);
  const [section] = selectCharacteristics(slicePanel(panel, t, t + 1), model.characteristics).sections;
  const { scored, rows } = tokensOf(section, model.settings.slotEmbedding);
  const assets = rows.length;
  const { draws, balanced } = planDraws(settings, assets);

  const random = new Random(settings.seed, 'draws', panel.dates[t]);
  const noise = balanced ? balancedNoise(random, draws, assets) : random.normals(draws * assets);
  const schedule = makeSchedule(model.settings.schedule);
  const { denoise, dispose } = await compileDenoiser(model, selectRows(scored, rows).values, draws, options);
  const scaled = await reverse(denoise, noise, { ...options, ...settings, schedule, random }).finally(
    dispose,
  );
  if (!scaled.every(Number.isFinite)) {
    throw new Error(
      `The model gave returns that are not finite on ${panel.dates[t]}. Train it again with a lower \`learningRate\`.`,
    );
  }

  const scenarios = new Float64Array(scaled.length);
  const { centre, spread } = model.scaling;
  for (let at = 0; at < scaled.length; at += assets) {
    rows.forEach((row, token) => (scenarios[at + row] = centre + spread * scaled[at + token]));
  }
  return fromScenarios(memberIds(panel, t), scenarios);
}

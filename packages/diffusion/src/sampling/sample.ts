import {
  checkPanel,
  fromScenarios,
  frequencyOf,
  InputError,
  latestSection,
  memberIds,
  parseOptions,
  pickSettings,
  quoteNames,
  Random,
  selectCharacteristics,
  slicePanel,
  type Distribution,
  type Job,
  type Panel,
} from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';
import type { z } from 'zod';
import { x0PredictorOf } from './predict-x0.js';
import { tokensOf } from '../training/dataset.js';
import { isEmptyIn } from '../training/feature-selection.js';
import { fixedIds, type DiffusionModel } from '../model.js';
import { antitheticStratifiedNoise } from './antithetic-noise.js';
import { reverseProcess } from './loop.js';
import { makeSchedule } from '../schedulers/noise-schedule.js';
import { planSampling, resolveSampling, sampleOptions, sampleSettings } from '../settings.js';

/** A model of unscaled returns does not keep their std. This is roughly that of a stock's monthly return. */
const UNSCALED_STD = 0.1;

export type SampleOptions = z.input<typeof sampleOptions> & Job;

function checkDate({ training }: DiffusionModel, panel: Panel, t: number, inSample = false): void {
  if (t < 0) throw new InputError('The panel has no assets to sample on or before that date.');
  const date = panel.dates[t];
  if (date < training.to && !inSample) {
    throw new InputError(
      `The model was trained on returns up to ${training.to}, so a sample on ${date} would have seen the future. ` +
        'Choose a later date or train on earlier ones. To look at the fit rather than forecast, set `inSample`.',
    );
  }
  const { periodsPerYear } = panel.dates.length > 1 ? frequencyOf(panel) : training;
  if (Math.abs(Math.log(periodsPerYear / training.periodsPerYear)) > Math.log(1.5)) {
    throw new InputError(
      `The model learned returns at ${training.periodsPerYear} periods a year, but the panel has ${periodsPerYear}. ` +
        'Use a panel of the same frequency.',
    );
  }
}

/** The asset behind each token, and the tokens' characteristics. */
function tokensAt(model: DiffusionModel, panel: Panel, t: number): { ids: string[]; values: Float32Array } {
  const [section] = selectCharacteristics(slicePanel(panel, t, t + 1), model.characteristics).sections;
  const { characteristics, training } = model;
  const empty = characteristics.filter(
    (name) => isEmptyIn(panel, panel.sections[t], name) && !training.mayBeEmpty?.includes(name),
  );
  // An early date, looked at in sample, may come before a long window has filled.
  if (empty.length > 0 && panel.dates[t] >= training.to) {
    throw new InputError(
      `No asset has a value of ${quoteNames(empty)} on ${panel.dates[t]}, and the model was trained on it. Fill it in, or train without it.`,
    );
  }
  const { rows, values } = tokensOf(section, model.settings.slotEmbedding);
  return { ids: fixedIds(model) ?? rows.map((row) => panel.assets[section.members[row]]), values };
}

/**
 * Draws next period's returns for the assets on a panel's latest date. For an earlier date, pass `knownAt(panel, t)`.
 * The draws depend only on the model, that date's characteristics and the settings. An implicit factor model
 * leaves out the assets that it was not trained on.
 */
export async function sampleDiffusion(
  model: DiffusionModel,
  panel: Panel,
  options: SampleOptions = {},
): Promise<Required<Distribution>> {
  parseOptions(sampleOptions, options);
  // Sampling reads no return, so a panel may come without any.
  const blank = () => new Float64Array(panel.assets.length);
  checkPanel(panel?.returns?.length === 0 ? { ...panel, returns: panel.dates.map(blank) } : panel);
  const settings = resolveSampling(pickSettings(sampleSettings, options));
  const t = latestSection(panel);
  checkDate(model, panel, t, options.inSample);
  const { ids: tokenIds, values } = tokensAt(model, panel, t);
  const tokenOf = new Map(tokenIds.map((id, token) => [id, token]));
  const ids = memberIds(panel, t).filter((id) => tokenOf.has(id));
  if (ids.length === 0)
    throw new InputError(
      `None of the model's assets can be held on ${panel.dates[t]}. Train it on this panel.`,
    );
  const tokens = tokenIds.length;
  const { sampler, draws, balanced, steps } = planSampling(settings, model.settings, tokens);
  requireMemory(100 * draws * tokens, 'Sampling', 'Lower `draws`.');

  const random = new Random(settings.seed, 'draws', panel.dates[t]);
  const noise = balanced ? antitheticStratifiedNoise(random, draws, tokens) : random.normals(draws * tokens);
  const schedule = makeSchedule(model.settings.schedule);
  const scaled = await reverseProcess(x0PredictorOf(model, schedule, { tokens, values }), noise, {
    ...options,
    sampler,
    steps,
    schedule,
    dataStd: model.settings.scaleReturns ? 1 : UNSCALED_STD,
    random,
  });
  if (!scaled.every(Number.isFinite)) {
    throw new Error(
      `The model gave returns that are not finite on ${panel.dates[t]}. Train it again with a lower \`learningRate\`.`,
    );
  }

  const scenarios = new Float64Array(draws * ids.length);
  const { centre, spread } = model.scaling;
  ids.forEach((id, i) => {
    const token = tokenOf.get(id) as number;
    for (let draw = 0; draw < draws; draw++)
      scenarios[draw * ids.length + i] = centre + spread * scaled[draw * tokens + token];
  });
  return fromScenarios(ids, scenarios);
}

// Every choice that is made from the training data before the first step: factors, assets, scaling and weights.
import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import {
  frequencyOf,
  InputError,
  latestSection,
  mean,
  nextReturns,
  Random,
  slicePanel,
  standardDeviation,
  type Panel,
} from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';
import type { z } from 'zod';
import { weightedPca } from '../models/pca-init.js';
import { makeExamples, type Examples } from './dataset.js';
import { chooseFactors, isEmptyIn } from './feature-selection.js';
import type { DiffusionModel, Scaling } from '../model.js';
import type { Denoiser } from '../models/denoiser.js';
import { isBuiltIn, networkOf } from '../models/network.js';
import { joinWeights } from '../models/parameters.js';
import type { ModelSettings, trainOptions } from '../settings.js';

/** A year, which is a judgement: a model of fewer months would only memorise them. */
export const MIN_TRAINING_MONTHS = 12;
/** A judgement: as many as common factor models of stocks have. */
const DEFAULT_IMPLICIT_FACTORS = 5;
/** With group sparsity, a characteristic starts small and has to earn its weight. How small is a judgement. */
const SPARSE_INIT_GAIN = 0.1;

const maxAssets = ({ sections }: Panel) => Math.max(0, ...sections.map(({ members }) => members.length));

const heldOutMonths = (months: number, { holdout }: ModelSettings) => Math.ceil(holdout * months);

/** The panel up to the last return that is fitted. */
function withoutHeldOut(panel: Panel, settings: ModelSettings): Panel {
  if (settings.holdout === 0) return panel;
  const formed = [...panel.dates.keys()]
    .slice(0, -1)
    .filter((t) => nextReturns(panel, t).some(Number.isFinite));
  return slicePanel(panel, 0, (formed.at(-1 - heldOutMonths(formed.length, settings)) ?? 0) + 2);
}

/** The latest members that have a return on at least half of the dates. */
function fixedAssets(panel: Panel): string[] {
  const dated = panel.returns.filter((row) => row.some(Number.isFinite));
  const isKnown = (asset: number) =>
    2 * dated.filter((row) => Number.isFinite(row[asset])).length >= dated.length;
  return [...(panel.sections[latestSection(panel)]?.members ?? [])]
    .filter(isKnown)
    .map((asset) => panel.assets[asset]);
}

/** The most implicit factors that this many months and assets can tell apart. A quarter is a judgement. */
export function maxImplicitFactors(months: number, assets: number): number {
  return Math.max(1, Math.floor(Math.min(months, assets) / 4));
}

/** Each thread holds an example's activations and copies of the weights, and all share a few copies of the data. */
function checkMemory(
  panel: Panel,
  { width, depth, heads, batch }: ModelSettings,
  factors: number,
  threads: number,
) {
  const assets = maxAssets(panel);
  const [weights, data] = [18 * depth * width ** 2, panel.dates.length * assets * factors];
  const activations = depth * assets * (3 * heads * assets + 60 * width);
  requireMemory(
    4 * (3 * data + 16 * weights + Math.min(threads, batch) * (activations + 4 * weights)),
    `Training on ${assets} assets and ${factors} characteristics`,
    'Lower `assets`, `factors`, `width`, `depth` or `threads`.',
  );
}

function scalingOf(returns: Float64Array[], { scaleReturns }: ModelSettings): Scaling {
  const pooled = returns.flatMap((month) => [...month.filter(Number.isFinite)]);
  const spread = standardDeviation(pooled);
  if (!(spread > 1e-12))
    throw new InputError('The training returns do not vary, so there is nothing to learn.');
  return scaleReturns ? { centre: mean(pooled), spread } : { centre: 0, spread: 1 };
}

/** The transformer or a user's denoiser, which is conditioned on `factors` characteristics. */
function initConditional(denoiser: Denoiser, settings: ModelSettings, factors: number, tokens: number) {
  const { width, depth, heads, slotEmbedding, sparsity, seed } = settings;
  const { name, version } = denoiser;
  const sizes = { factors, width, depth, heads, slots: slotEmbedding ? tokens : 0 };
  const architecture = { denoiser: name, ...(version !== undefined && { version }), ...sizes };
  const { layout } = networkOf({ architecture, denoiser });
  for (const parameter of layout) {
    if (parameter.group === 'characteristics' && sparsity > 0) parameter.bound *= SPARSE_INIT_GAIN;
  }
  return { architecture, weights: joinWeights(layout, {}, seed), ...(!isBuiltIn(denoiser) && { denoiser }) };
}

function initImplicit(
  settings: ModelSettings,
  ids: string[],
  returns: Float64Array[],
  { centre, spread }: Scaling,
) {
  const maxFactors = maxImplicitFactors(returns.length, ids.length);
  const { factors = Math.min(DEFAULT_IMPLICIT_FACTORS, maxFactors), width, target, seed } = settings;
  if (factors > maxFactors) {
    throw new InputError(
      `\`factors\` asks for ${factors} implicit factors, but ${returns.length} months of ${ids.length} assets support ${maxFactors} at most.`,
    );
  }
  const architecture = { denoiser: 'implicit' as const, factors, width, target, ids };
  const scaled = returns.map((month) => month.map((value) => (value - centre) / spread));
  const start = weightedPca(scaled, factors, new Random(seed, 'components'));
  return { architecture, weights: joinWeights(networkOf({ architecture }).layout, start, seed) };
}

/** The model at step 0, and its examples, of which the first `fitted` are for fitting and the rest are held out. */
export function initModel(
  panel: Panel,
  denoiser: Denoiser,
  settings: ModelSettings,
  {
    returns: kind,
    threads = availableParallelism(),
  }: Pick<z.input<typeof trainOptions>, 'returns' | 'threads'>,
): { model: DiffusionModel; examples: Examples; fitted: number } {
  const ids = settings.denoiser === 'implicit' ? fixedAssets(panel) : undefined;
  const characteristics = ids ? [] : chooseFactors(withoutHeldOut(panel, settings), settings);
  // The size of a user's denoiser is unknown, so only its data are counted.
  const depth = isBuiltIn(denoiser) ? settings.depth : 0;
  if (!ids) checkMemory(panel, { ...settings, depth }, characteristics.length, threads);
  const examples = makeExamples(panel, { characteristics, settings }, ids);
  const { dates } = examples;
  const fitted = dates.length - heldOutMonths(dates.length, settings);
  if (fitted < MIN_TRAINING_MONTHS) {
    throw new InputError(
      `Too few months to train on: there are ${fitted}${fitted < dates.length ? ' after `holdout`' : ''}, and it takes ` +
        `at least ${MIN_TRAINING_MONTHS}. Give a longer panel, or set fewer months aside.`,
    );
  }

  const returns = examples.returns.slice(0, fitted);
  const scaling = scalingOf(returns, settings);
  const { weights, ...network } = ids
    ? initImplicit(settings, ids, returns, scaling)
    : initConditional(denoiser, settings, characteristics.length, returns[0].length);
  const hash = createHash('sha256').update(examples.characteristics);
  for (const month of examples.returns)
    hash.update(month.map((value) => (Number.isNaN(value) ? Infinity : value)));
  const recent = panel.sections
    .slice(0, -1)
    .filter(({ members }) => members.length > 0)
    .slice(-MIN_TRAINING_MONTHS);
  const mayBeEmpty = characteristics.filter((name) =>
    recent.some((section) => isEmptyIn(panel, section, name)),
  );
  const training = {
    from: dates[0],
    to: panel.dates[panel.returns.findLastIndex((row) => row.some(Number.isFinite))],
    periods: dates.length,
    periodsPerYear: frequencyOf(panel).periodsPerYear,
    assets: maxAssets(panel),
    returns: kind,
    dataHash: hash.digest('hex'),
    ...(mayBeEmpty.length > 0 && { mayBeEmpty }),
  };
  const zeros = new Float32Array(weights.length);
  const optimiser = { weights, momentum: zeros, variance: zeros, average: weights };
  const progress = { stepsRun: 0, bestStep: 0, losses: [], weights, optimiser };
  const model = { settings, ...network, characteristics, scaling, training, ...progress };
  return { model, examples, fitted };
}

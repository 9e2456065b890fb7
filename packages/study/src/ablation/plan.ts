// Which dates play which part, and which models are trained. All is checked here, before any training.
import { InputError, type Panel } from '@factorlab/core';
import { checkFactors, MIN_TRAINING_MONTHS, maxImplicitFactors } from '@factorlab/diffusion';
import { planSampling } from '@factorlab/diffusion/settings';
import { formationDates } from '@factorlab/portfolio';
import type { AblationSettings } from './settings.js';

const PAPER_FACTORS = [1, 3, 6, 11, 18, 30, 48, 75, 115, 170, 240, 300, 350];
const PAPER_TRAIN_MONTHS = 120;

/** `diffusion` is the model as set, `dense` the same without group sparsity, and `implicit` the implicit factor model. */
export type Family = 'diffusion' | 'dense' | 'implicit';

export interface Model {
  name: string;
  family: Family;
  factors: number;
}

/** Positions in the panel. A fit trains on the returns earned after `start`, up to and including `end`. */
export interface FitWindow {
  start: number;
  end: number;
}

export interface AblationPlan {
  /** The values of k, ascending. */
  factors: number[];
  models: Model[];
  /** The fits that forecast the test periods. Each takes over at its `end`. */
  fits: FitWindow[];
  /** The fit that is scored on the periods between its end and the first test portfolio. */
  validation?: FitWindow;
  /** The dates of the first and last returns scored, and how many there are. */
  test: { from: string; to: string; periods: number };
  /** The most assets on a test date. */
  assets: number;
}

function factorGrid(
  { characteristics: { length: all } }: Panel,
  { factors, preset }: AblationSettings,
): number[] {
  const byDefault =
    preset === 'paper'
      ? PAPER_FACTORS.filter((k) => k <= all)
      : [0, 1, 2, 3].map((i) => Math.round(all ** (i / 3)));
  return [...new Set(factors ?? byDefault)].sort((a, b) => a - b);
}

/** The positions on which test portfolios are formed. */
function testDates(panel: Panel, { from, to, testMonths }: AblationSettings): number[] {
  if (from !== undefined && testMonths !== undefined) {
    throw new InputError('Both `from` and `testMonths` say where the test starts. Give only one.');
  }
  const scored = formationDates(panel, { from, to });
  return from !== undefined
    ? scored
    : scored.slice(-(testMonths ?? Math.min(30, Math.ceil(scored.length / 2))));
}

/** `ownDenoiser` is the name of the user's, which then stands for `diffusion` in the models' names. */
export function planModels(panel: Panel, settings: AblationSettings, ownDenoiser?: string): AblationPlan {
  if (panel.sections.every(({ members }) => members.length < 2)) {
    throw new InputError(
      'An ablation compares assets with each other, and the panel has only one on each date. Give a file of several, or check `id` and `assets`.',
    );
  }
  checkFactors(panel);
  const grid = factorGrid(panel, settings);
  checkFactors(panel, grid.at(-1));

  const formed = testDates(panel, settings);
  const first = panel.sections.findIndex(({ members }) => members.length > 0);
  const { trainMonths = settings.preset === 'paper' ? PAPER_TRAIN_MONTHS : Infinity, refitEvery = Infinity } =
    settings;
  const fitTo = (end: number) => ({ start: Math.max(first, end - trainMonths), end });
  const fits = formed.filter((_, i) => i % refitEvery === 0).map(fitTo);

  const before = formed[0] - first;
  const byDefault =
    grid.length > 1 ? Math.min(24, Math.floor(before / 5), Math.max(0, before - MIN_TRAINING_MONTHS)) : 0;
  const { validationMonths = byDefault < 2 ? 0 : byDefault } = settings;
  const earliest = fitTo(formed[0] - validationMonths);
  const training = earliest.end - earliest.start;
  if (training < MIN_TRAINING_MONTHS) {
    throw new InputError(
      `Too few months: the panel has ${before + formed.length} to use, and ${formed.length} for testing and ${validationMonths} for ` +
        `validation leave ${Math.max(0, training)} for training, which takes at least ${MIN_TRAINING_MONTHS}. ` +
        'Give a longer panel, or change `testMonths`, `from`, `validationMonths` or `trainMonths`.',
    );
  }

  const assets = Math.max(...formed.map((t) => panel.sections[t].members.length));
  planSampling(settings, settings, assets);
  // Assets with short histories are left out of an implicit model, so only half are counted on.
  const maxImplicit = maxImplicitFactors(training, panel.sections[formed[0]].members.length / 2);
  const families: [Family, number[]][] = [
    ['diffusion', grid],
    ['dense', settings.compareSparsity && settings.sparsity > 0 ? grid : []],
    [
      'implicit',
      settings.denoiser === 'implicit' ? [...new Set(grid.map((k) => Math.min(k, maxImplicit)))] : [],
    ],
  ];
  const prefixes = {
    diffusion: ownDenoiser ?? 'diffusion',
    dense: ownDenoiser ? `${ownDenoiser}-dense` : 'dense',
    implicit: 'implicit',
  };
  return {
    factors: grid,
    models: families.flatMap(([family, ks]) =>
      ks.map((factors) => ({ name: `${prefixes[family]}-k${factors}`, family, factors })),
    ),
    fits,
    validation: validationMonths > 0 ? earliest : undefined,
    test: {
      from: panel.dates[formed[0] + 1],
      to: panel.dates[formed[formed.length - 1] + 1],
      periods: formed.length,
    },
    assets,
  };
}

// Takes one draw of random features through time, within limits on its size.
import { setImmediate } from 'node:timers/promises';
import { InputError, pickSettings, sum, type Job } from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';
import { HELD_ESTIMATORS, RollingSdf, type Estimators, type WindowFit } from './rolling.js';
import { featureMaps } from '../features/feature-maps.js';
import { FEATURE_PRECISION, RandomFeatures } from '../features/random-features.js';
import { rankCharacteristics } from '../features/ranks.js';
import { Universe } from '../panel/universe.js';
import { yieldProgress } from '../progress.js';
import { MAX_FEATURES, randomFeatureSettings, type FeatureSettings } from '../settings.js';

/** A window of 2e8 factor returns is 1.6 GB of float64. */
const MAX_WINDOW_ENTRIES = 2e8;

export function featureCount(complexity: number, window: number): number {
  const features = Math.max(1, Math.round(complexity * window));
  const limit = Math.min(MAX_FEATURES, Math.floor(MAX_WINDOW_ENTRIES / window));
  if (features <= limit) return features;
  throw new InputError(
    `A \`complexity\` of ${complexity} with a \`window\` of ${window} is ${features} features. The limit is ${limit} for that window. Lower either.`,
  );
}

/** Each draw holds its factors' history, a window of them in float64, its frequencies and a copy of the panel. */
export function checkMemory(
  universe: Universe,
  features: number,
  periods: number,
  settings: FeatureSettings,
  draws = 1,
): void {
  const { window, featureMap } = settings;
  const map = featureMaps[featureMap];
  const perFeature =
    4 * (periods + window) + 8 * window + (12 * universe.characteristics.length * map.angles) / map.features;
  const panel = sum(universe.panel.sections.map(({ values }) => values.byteLength));
  requireMemory(
    draws * (features * perFeature + panel),
    draws > 1 ? `Running ${draws} draws of ${features} features at once` : `A draw of ${features} features`,
    `Lower ${draws > 1 ? '`threads` or ' : ''}\`complexity\`, or score fewer dates with \`from\`.`,
  );
}

interface Pass {
  counts: number[];
  draw: number;
  /** The positions of the first and the last date on which to fit. */
  first: number;
  last: number;
  /** The position of the last date whose returns are used. */
  known: number;
}

/** On each date: fit, form weights, and only then learn the next period's factor returns. */
export async function roll(universe: Universe, pass: Pass, settings: FeatureSettings & Estimators, job: Job) {
  const { counts, draw, first, last, known } = pass;
  const count = counts[counts.length - 1];
  checkMemory(universe, count, last - first, settings);
  const shape = { characteristics: universe.characteristics.length, portfolios: HELD_ESTIMATORS.length };
  const shared = pickSettings(randomFeatureSettings, settings);
  const features = new RandomFeatures({ ...shared, ...shape, features: count, draw });
  const rolling = new RollingSdf(counts, settings, FEATURE_PRECISION);
  const dates: { fits: WindowFit[]; held: WindowFit[]; weights: Float32Array[] }[] = [];
  const start = first - settings.window;
  try {
    for (let t = start; t <= last; t++) {
      await yieldProgress(job, { stage: universe.panel.dates[t], done: t - start, total: last - start + 1 });
      const section = universe.section(t);
      const fit = (gridIndex: number) => (t < first ? [] : rolling.fit(gridIndex, universe.panel.dates[t]));
      const top = fit(counts.length - 1);
      const held = top.slice(0, HELD_ESTIMATORS.length);
      const returns = t < known ? universe.nextReturns(t, section).returns : undefined;
      // The lower counts are fitted on this thread while the others make a start on the features.
      const [{ factors, weights }, lower] = await Promise.all([
        features.apply(
          rankCharacteristics(section),
          returns ?? new Float64Array(section.members.length),
          held.map((heldFit) => rolling.loadings(heldFit)),
        ),
        setImmediate().then(() => counts.slice(1).flatMap((_, gridIndex) => fit(gridIndex))),
      ]);
      if (returns) rolling.history.add(factors);
      if (t >= first) dates.push({ fits: [...lower, ...top], held, weights });
    }
  } finally {
    await features.dispose();
  }
  return { rolling, dates };
}

import { parseOptions, pickSettings, type Options, type Panel } from '@factorlab/core';

import { RandomFeatures } from './features/random-features.js';
import { rankCharacteristics } from './features/ranks.js';
import type { FactorReturns } from './panel/factor-table.js';
import { Universe } from './panel/universe.js';
import { yieldProgress } from './progress.js';
import { factorSettings, randomFeatureSettings } from './settings.js';

/** The name of the pth managed factor, counting from 0. Zeros in front keep the names in order when sorted. */
export const factorName = (p: number) => `f${String(p).padStart(6, '0')}`;

/** The returns of one draw's managed factors, over the dates scored and the window before them. */
export async function managedFactors(
  panel: Panel,
  options: Options<typeof factorSettings> = {},
): Promise<FactorReturns> {
  const settings = parseOptions(factorSettings, options);
  const universe = new Universe(panel, settings, 0);
  const start = universe.first - settings.window;
  const dates = panel.dates.slice(start, universe.last + 1);
  const characteristics = universe.characteristics.length;
  const features = new RandomFeatures({ ...pickSettings(randomFeatureSettings, settings), characteristics });
  const returns: Float64Array[] = [];
  try {
    for (const [k, date] of dates.entries()) {
      await yieldProgress(options, { stage: date, done: k, total: dates.length });
      const section = universe.section(start + k - 1);
      const earned = universe.nextReturns(start + k - 1, section).returns;
      returns.push(new Float64Array((await features.apply(rankCharacteristics(section), earned)).factors));
    }
  } finally {
    await features.dispose();
  }
  return { dates, assets: Array.from({ length: settings.features }, (_, p) => factorName(p)), returns };
}

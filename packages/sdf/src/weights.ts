import {
  comparePeriod,
  InputError,
  latestSection,
  parseOptions,
  type Options,
  type Panel,
} from '@factorlab/core';
import { featureCount, roll } from './estimation/walk-forward.js';
import { meanWeights, type StockWeights } from './metrics/holdings.js';
import { Universe } from './panel/universe.js';
import { eachDraw } from './progress.js';
import { weightSettings } from './settings.js';

/**
 * The positions that basis pursuit and ridgeless take on one date, averaged over draws. They are those of
 * `sdfCurve` with the same settings, but cost one window in place of the whole history.
 */
export async function sdfWeights(
  panel: Panel,
  options: Options<typeof weightSettings> = {},
): Promise<(StockWeights & { name: string })[]> {
  const settings = parseOptions(weightSettings, options);
  const { date, complexity, window } = settings;
  const counts = [featureCount(complexity, window)];
  const universe = new Universe(panel, settings, 0);
  const latest = latestSection(panel);
  const formable = panel.dates.slice(0, latest + 1);
  const t = date === undefined ? latest : formable.findLastIndex((day) => comparePeriod(day, date) === 0);
  if (t < universe.first - 1) {
    throw new InputError(
      `No weights can be formed on ${date ?? 'the latest date'}. Set \`date\` to one of the panel's, from ${panel.dates[universe.first - 1]} to ${panel.dates[latest]}.`,
    );
  }

  const estimators = { ...settings, ridge: [], lasso: [], components: [] };
  const draws = await eachDraw(settings.draws, options, async (draw, job) => {
    const { dates } = await roll(universe, { counts, draw, first: t, last: t, known: t }, estimators, job);
    return dates.map(({ weights }) => weights);
  });
  return meanWeights(universe, t, draws, complexity).map(({ name, weights }) => ({ name, ...weights[0] }));
}

// The SDF curve, with each draw of the random features as a cell.
import { availableParallelism } from 'node:os';
import { parseOptions, pickSettings, type Panel } from '@factorlab/core';
import type { Curve, CurveStrategy, Draw } from '@factorlab/sdf';
import { factorName, prepareCurve } from '@factorlab/sdf';
import { curveSettings, drawSettings } from '@factorlab/sdf/settings';
import type { z } from 'zod';
import { preparePanel, type DataSummary, type SourcedPanel } from '../panel.js';
import { runCells } from '../runs/cells.js';
import { RUN_OPTIONS } from '../runs/complete.js';
import type { RunOptions, Study } from '../runs/run.js';
import { omit } from '../runs/unused.js';
import { hashWithReferences } from '../store/hash.js';
import { writeReturns, writeWeights } from '../store/results.js';
import { restore, type DrawSettings, type StoredDraw } from './cell.js';

const METHOD = 1;

const curveIdentity = curveSettings.omit({ engine: true, device: true, threads: true });

const summarySettings = curveSettings.pick({
  window: true,
  draws: true,
  featureMap: true,
  targetVolatility: true,
  supportThreshold: true,
  buyCost: true,
  sellCost: true,
  delistingReturn: true,
});

export interface SdfCurveOptions extends z.input<typeof curveSettings>, RunOptions {
  assets?: number;
  benchmarks?: Panel;
  testAssets?: Panel;
}

export interface CurveSummary
  extends DataSummary, Omit<Curve, 'dates' | 'frequency' | 'strategies' | 'holdings'> {
  from: string;
  to: string;
  periods: number;
  settings: z.output<typeof summarySettings>;
  strategies: Omit<CurveStrategy, 'returns'>[];
  holdings: Omit<Curve['holdings'][number], 'weights'>[];
}

function* loadingRows(draws: Draw[], dates: string[]) {
  for (const [t, date] of dates.entries()) {
    for (const [k, { loadings }] of draws.entries()) {
      const { indices, values } = loadings[t];
      for (const [i, p] of indices.entries()) yield [date, k + 1, factorName(p), values[i]];
    }
  }
}

/** Checks and resolves an SDF curve, for `runStudy`. */
export function planSdfCurve(whole: SourcedPanel, options: SdfCurveOptions = {}): Study<CurveSummary> {
  const settings = parseOptions(curveIdentity, options, [
    'assets',
    'benchmarks',
    'testAssets',
    ...RUN_OPTIONS,
  ]);
  const { benchmarks, testAssets, slurm, threads = availableParallelism() } = options;
  const { panel, data, dataHash: panelHash } = preparePanel(whole, options.assets);
  const dataHash = hashWithReferences(panelHash, [benchmarks, testAssets]);
  const drawsAtOnce = slurm ? 0 : Math.min(settings.draws, threads);
  const combineDraws = prepareCurve(panel, { ...settings, benchmarks, testAssets, drawsAtOnce });
  return {
    command: 'sdf curve',
    schema: curveIdentity,
    settings,
    unused: {},
    given: options,
    grid: ['draws'],
    dataHash,
    files: ['loadings.csv'],
    usesDevice: true,
    async work(run) {
      const cells = await runCells<Panel, DrawSettings, StoredDraw>(run, {
        module: new URL('./cell.js', import.meta.url),
        method: METHOD,
        data: panel,
        dataHash: panelHash,
        cells: Array.from({ length: settings.draws }, (_, k) => ({
          label: `draw-${k + 1}`,
          settings: { ...pickSettings(drawSettings, settings), draw: k + 1 },
        })),
      });
      if (!cells) return undefined;
      const draws = cells.map(({ result }) => restore(result));
      const { dates, strategies, holdings, ...curve } = combineDraws(draws);
      await writeReturns(run.folder, dates, strategies);
      await writeWeights(run.folder, holdings);
      const formed = holdings[0].weights.map(({ date }) => date);
      await run.folder.writeCsv(
        'loadings.csv',
        ['date', 'draw', 'factor', 'loading'],
        loadingRows(draws, formed),
      );
      return {
        ...{ from: dates[0], to: dates[dates.length - 1], periods: dates.length, ...curve, ...data },
        settings: pickSettings(summarySettings, settings),
        holdings: holdings.map((holding) => omit(holding, ['weights'])),
        strategies: strategies.map((strategy) => omit(strategy, ['returns'])),
      };
    },
  };
}

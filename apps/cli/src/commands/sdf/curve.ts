import { availableParallelism } from 'node:os';
import type { Panel } from '@factorlab/core';
import { factorName, sdfCurve, type Curve, type CurveStrategy, type Draw } from '@factorlab/sdf';
import { curveSettings } from '@factorlab/sdf/settings';
import { runCells } from '../../cells.js';
import type { Outcome } from '../../shell/command.js';
import type { CurveCall } from './index.js';
import { loadPanel, type DataSummary } from '../../shell/panel.js';
import { writeReturns } from '../../results.js';
import { inRunFolder } from '../../run.js';
import { tableText } from '../../reports/table.js';
import { restore, type DrawSettings, type StoredDraw } from '../../sdf/cell.js';
import { curveFindings, curveTable } from '../../reports/sdf/curve-text.js';
import { loadReferences, omit, rateUnits, writeWeights } from './references.js';

export interface CurveSummary
  extends DataSummary, Omit<Curve, 'dates' | 'frequency' | 'strategies' | 'holdings'> {
  from: string;
  to: string;
  periods: number;
  settings: Pick<
    CurveCall['settings'],
    | 'window'
    | 'draws'
    | 'featureMap'
    | 'targetVolatility'
    | 'supportThreshold'
    | 'buyCost'
    | 'sellCost'
    | 'delistingReturn'
  >;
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

export async function runCurve(call: CurveCall): Promise<Outcome> {
  const { settings } = call;
  const { panel, data, ...loaded } = await loadPanel(call, call.args.panel, {
    derive: 'unless wide returns',
    ...rateUnits(settings),
  });
  const { references, dataHash } = await loadReferences(call, loaded.dataHash);

  return inRunFolder(call, { dataHash, files: ['loadings.csv'] }, async (folder) => {
    let draws: Draw[] = [];
    async function runDraws(count: number) {
      const shared = omit(curveSettings.parse(settings), 'threads', 'device', 'engine');
      const cells = Array.from({ length: count }, (_, k) => ({
        label: `draw-${k + 1}`,
        settings: { ...shared, draw: k + 1 },
      }));
      const study = {
        module: new URL('../../sdf/cell.js', import.meta.url),
        data: panel,
        cells,
        threads: settings.threads,
      };
      const results = await runCells<Panel, DrawSettings, StoredDraw>(folder, study);
      return (draws = results.map(({ result }) => restore(result)));
    }
    const { dates, strategies, holdings, ...curve } = await sdfCurve(panel, {
      ...settings,
      ...references,
      runDraws,
      drawsAtOnce: settings.slurm ? 0 : Math.min(settings.draws, settings.threads ?? availableParallelism()),
    });

    await writeReturns(folder, dates, strategies);
    await writeWeights(folder, holdings);
    const formed = holdings[0].weights.map(({ date }) => date);
    await folder.writeCsv('loadings.csv', ['date', 'draw', 'factor', 'loading'], loadingRows(draws, formed));
    const { window, featureMap, targetVolatility, supportThreshold, buyCost, sellCost, delistingReturn } =
      settings;
    const summary: CurveSummary = {
      from: dates[0],
      to: dates[dates.length - 1],
      periods: dates.length,
      ...curve,
      ...data,
      settings: {
        window,
        draws: draws.length,
        featureMap,
        targetVolatility,
        supportThreshold,
        buyCost,
        sellCost,
        delistingReturn,
      },
      holdings: holdings.map((holding) => omit(holding, 'weights')),
      strategies: strategies.map((strategy) => omit(strategy, 'returns')),
    };
    return { summary, text: [tableText(curveTable(summary)), ...curveFindings(summary)].join('\n\n') };
  });
}

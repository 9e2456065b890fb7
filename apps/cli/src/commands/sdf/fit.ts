import { sum } from '@factorlab/core';
import { fitSdf, type FittedSdf, type SdfFit } from '@factorlab/sdf';
import type { Outcome } from '../../shell/command.js';
import type { FitCall } from './index.js';
import { describeData, loadPanel, type DataSummary } from '../../shell/panel.js';
import { writeReturns } from '../../results.js';
import { inRunFolder } from '../../run.js';
import { fixed, tableText } from '../../reports/table.js';
import { withProgress } from '../../shell/terminal.js';
import { loadReferences, omit, rateUnits, writeWeights } from './references.js';
import { certified, count, missingNote, sdfTable, verdict } from '../../reports/sdf/text.js';

export interface FitSummary extends DataSummary, Pick<SdfFit, 'comparison' | 'missingReturns'> {
  from: string;
  to: string;
  periods: number;
  factors: number;
  /** Whether the returns were taken to be excess ones, with nothing in the file or the flags to say so. */
  assumedExcess?: boolean;
  settings: Pick<FitCall['settings'], 'window' | 'targetVolatility' | 'supportThreshold'>;
  strategies: Omit<FittedSdf, 'returns' | 'loadings'>[];
}

export const fitTable = ({ strategies }: FitSummary) =>
  sdfTable(strategies, { 'Pricing error': ({ pricingError }) => fixed(pricingError, 3) });

export function fitFindings(summary: FitSummary): string[] {
  const { strategies, comparison, settings, missingReturns } = summary;
  return [
    `Out of sample, ${verdict(strategies[0], strategies[1], comparison)}`,
    certified(strategies[0].certificates),
    `${summary.periods} periods are scored, ${summary.from} to ${summary.to}, with a window of ${settings.window}. ` +
      `Each of the ${count(summary.factors)} factors takes part in the windows in which it has no gap. ` +
      missingNote(missingReturns, 'a factor', 0) +
      describeData(summary) +
      (summary.assumedExcess
        ? ' No risk-free rate is taken off, which is right for long-short factors. For total returns, set --risk-free.'
        : ''),
  ];
}

export async function runFit(call: FitCall): Promise<Outcome> {
  const { settings } = call;
  // Only a penalty or a risk-free rate makes an SDF's returns depend on the factors' scale.
  const anyScale = settings.ridge.length + settings.lasso.length === 0 && settings.riskFree === undefined;
  const { panel, data, ...loaded } = await loadPanel(call, call.args.file, {
    anyScale,
    characteristics: [],
    ...rateUnits(settings),
  });
  const { references, dataHash } = await loadReferences(call, loaded.dataHash);

  return inRunFolder(call, { dataHash, files: ['norms.csv'] }, async (folder) => {
    const { dates, formed, strategies, comparison, missingReturns } = await withProgress((onProgress) =>
      fitSdf(panel, { ...settings, ...references, onProgress }),
    );
    const ids = [...panel.assets];
    await writeReturns(folder, dates, strategies);
    await writeWeights(
      folder,
      strategies.map(({ name, loadings }) => ({
        name,
        weights: formed.map((date, t) => ({ date, ids, weights: loadings[t] })),
      })),
    );
    const norms = formed.flatMap((date, t) =>
      strategies.map(({ name, loadings }) => [
        date,
        name,
        sum(loadings[t].map(Math.abs)),
        loadings[t].filter(Boolean).length,
      ]),
    );
    await folder.writeCsv('norms.csv', ['date', 'strategy', 'l1', 'support'], norms);

    const { window, targetVolatility, supportThreshold } = settings;
    const summary: FitSummary = {
      from: dates[0],
      to: dates[dates.length - 1],
      periods: dates.length,
      factors: ids.length,
      missingReturns,
      ...data,
      returns: 'excess',
      assumedExcess: data.returns === 'total',
      settings: { window, targetVolatility, supportThreshold },
      comparison,
      strategies: strategies.map((strategy) => omit(strategy, 'returns', 'loadings')),
    };
    return { summary, text: [tableText(fitTable(summary)), ...fitFindings(summary)].join('\n\n') };
  });
}

import { pickSettings, sum } from '@factorlab/core';
import { fitSdf } from '@factorlab/sdf';
import { fitSettings } from '@factorlab/sdf/settings';
import { hashWithReferences, preparePanel, writeReturns, writeWeights } from '@factorlab/study/runs';
import { omit } from '@factorlab/study/settings';
import { fitFindings, fitTable, type FitSummary } from '../../reports/sdf/fit-text.js';
import { tableText } from '../../reports/table.js';
import type { Outcome } from '../../shell/command.js';
import { readPanelOf } from '../../shell/panel.js';
import { inRunFolder } from '../../shell/run.js';
import { rateUnits, readReferences } from './references.js';
import type { FitCall } from './settings.js';

export async function runFit(call: FitCall): Promise<Outcome> {
  const { settings } = call;
  // Only a penalty or a risk-free rate makes an SDF's returns depend on the factors' scale.
  const anyScale = settings.ridge.length + settings.lasso.length === 0 && settings.riskFree === undefined;
  const whole = await readPanelOf(call, call.args.file, {
    anyScale,
    characteristics: [],
    ...rateUnits(settings),
  });
  const { panel, data, dataHash } = preparePanel(whole);
  const references = await readReferences(call);

  const plan = { dataHash: hashWithReferences(dataHash, Object.values(references)), files: ['norms.csv'] };
  return inRunFolder(call, plan, async ({ folder, onProgress }) => {
    const options = { ...pickSettings(fitSettings, settings), ...references, onProgress };
    const { dates, formed, strategies, comparison, missingReturns } = await fitSdf(panel, options);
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
      strategies: strategies.map((strategy) => omit(strategy, ['returns', 'loadings'])),
    };
    return { summary, text: [tableText(fitTable(summary)), ...fitFindings(summary)].join('\n\n') };
  });
}

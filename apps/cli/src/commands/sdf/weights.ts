import { sum } from '@factorlab/core';
import { sdfWeights } from '@factorlab/sdf';
import type { Outcome } from '../../shell/command.js';
import type { WeightsCall } from './index.js';
import { loadPanel, splitDate } from '../../shell/panel.js';
import { inRunFolder } from '../../run.js';
import { fixed, tableText } from '../../reports/table.js';
import { withProgress } from '../../shell/terminal.js';
import { writeWeights } from './references.js';

export async function runWeights(call: WeightsCall): Promise<Outcome> {
  const { on, column } = splitDate(call.settings.date);
  const { panel, data, dataHash } = await loadPanel(call, call.args.panel, {
    derive: 'unless wide returns',
    date: column,
  });
  return inRunFolder(call, { dataHash }, async (folder) => {
    const held = await withProgress((onProgress) =>
      sdfWeights(panel, { ...call.settings, date: on, onProgress }),
    );
    await writeWeights(
      folder,
      held.map(({ name, ...weights }) => ({ name, weights: [weights] })),
    );
    const [{ date, ids }] = held;
    const holdings = held.map(({ name, weights }) => ({
      name,
      grossExposure: sum(weights.map(Math.abs)),
      netExposure: sum(weights),
    }));
    const rows = holdings.map(({ name, grossExposure, netExposure }) => [
      name,
      fixed(grossExposure),
      fixed(netExposure),
    ]);
    const table = tableText({ head: ['Strategy', 'Gross exposure', 'Net exposure'], rows });
    return {
      summary: { date, assets: ids.length, ...data, holdings },
      text: `${table}\n\nweights.csv holds positions in ${ids.length} assets on ${date}, fitted to ${data.returns} returns. They are on the SDF's own scale.`,
    };
  });
}

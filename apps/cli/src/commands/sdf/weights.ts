import { pickSettings, sum } from '@factorlab/core';
import { sdfWeights } from '@factorlab/sdf';
import { weightSettings } from '@factorlab/sdf/settings';
import { preparePanel, writeWeights } from '@factorlab/study/runs';
import { fixed, tableText } from '../../reports/table.js';
import type { Outcome } from '../../shell/command.js';
import { readPanelOf, splitDate } from '../../shell/panel.js';
import { inRunFolder } from '../../shell/run.js';
import type { WeightsCall } from './settings.js';

export async function runWeights(call: WeightsCall): Promise<Outcome> {
  const { on, column } = splitDate(call.settings.date);
  const whole = await readPanelOf(call, call.args.panel, { derive: 'unless wide returns', date: column });
  const { panel, data, dataHash } = preparePanel(whole, call.settings.assets);
  return inRunFolder(call, { dataHash }, async ({ folder, onProgress }) => {
    const held = await sdfWeights(panel, {
      ...pickSettings(weightSettings, call.settings),
      date: on,
      onProgress,
    });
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

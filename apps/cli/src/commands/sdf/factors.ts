import { InputError, pickSettings } from '@factorlab/core';
import { managedFactors } from '@factorlab/sdf';
import { factorSettings } from '@factorlab/sdf/settings';
import { preparePanel } from '@factorlab/study/runs';
import type { Outcome } from '../../shell/command.js';
import { readPanelOf } from '../../shell/panel.js';
import { inRunFolder } from '../../shell/run.js';
import type { FactorsCall } from './settings.js';

/** About 2.7 GB of text. */
const MAX_CELLS = 1.3e8;

export async function runFactors(call: FactorsCall): Promise<Outcome> {
  const whole = await readPanelOf(call, call.args.panel, { derive: 'unless wide returns' });
  const { panel, data, dataHash } = preparePanel(whole, call.settings.assets);
  const most = Math.floor(MAX_CELLS / panel.dates.length);
  if (call.settings.features > most) {
    throw new InputError(
      `The file would be too large. With ${panel.dates.length} dates, \`features\` can be ${most} at most.`,
    );
  }
  return inRunFolder(call, { dataHash, files: ['factors.csv'] }, async ({ folder, onProgress }) => {
    const { dates, assets, returns } = await managedFactors(panel, {
      ...pickSettings(factorSettings, call.settings),
      onProgress,
    });
    function* rows() {
      for (const [t, date] of dates.entries()) yield [date, ...returns[t]];
    }
    await folder.writeCsv('factors.csv', ['date', ...assets], rows());
    const [from, to] = [dates[0], dates[dates.length - 1]];
    return {
      summary: { from, to, periods: dates.length, factors: assets.length, ...data },
      text: `factors.csv holds ${assets.length} managed factors from ${from} to ${to}, made from ${data.returns} returns.`,
    };
  });
}

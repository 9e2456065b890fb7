import { InputError } from '@factorlab/core';
import { managedFactors } from '@factorlab/sdf';
import type { Outcome } from '../../shell/command.js';
import type { FactorsCall } from './index.js';
import { loadPanel } from '../../shell/panel.js';
import { inRunFolder } from '../../run.js';
import { withProgress } from '../../shell/terminal.js';

/** About 2.7 GB of text. */
const MOST_CELLS = 1.3e8;

export async function runFactors(call: FactorsCall): Promise<Outcome> {
  const { panel, data, dataHash } = await loadPanel(call, call.args.panel, { derive: 'unless wide returns' });
  const most = Math.floor(MOST_CELLS / panel.dates.length);
  if (call.settings.features > most) {
    throw new InputError(
      `The file would be too large. With ${panel.dates.length} dates, \`features\` can be ${most} at most.`,
    );
  }
  return inRunFolder(call, { dataHash, files: ['factors.csv'] }, async (folder) => {
    const { dates, assets, returns } = await withProgress((onProgress) =>
      managedFactors(panel, { ...call.settings, onProgress }),
    );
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

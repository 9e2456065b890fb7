import { InputError, parseSettings, type Job, type Panel } from '@factorlab/core';
import type { z } from 'zod';
import { readLong } from './long.js';
import { openSource, type Input } from './open.js';
import type { Periods } from './periods.js';
import { riskFreeRates } from './rates.js';
import { findRoles } from './roles.js';
import { readSettings } from './settings.js';
import { place, type Source } from './source.js';
import { readWide } from './wide.js';

/** How a panel was read. */
export interface PanelSource {
  file: string;
  format: Source['format'];
  /** Long has a row for each asset and date; wide has dates down and assets across. */
  shape: 'long' | 'wide';
  /** Rows of data in the file, before any screen. */
  rows: number;
  /** The file's name for each column that was used. */
  columns: { id?: string; date: string; return?: string; nextReturn?: string; size?: string };
  /** Excess if the column's name says so, or `riskFree` was taken off. */
  returns: 'total' | 'excess';
  riskFree?: string;
  /** The rows that each screen dropped, of those that the screens before it kept. */
  dropped: Record<string, number>;
  /** Each column that was not used, and why. */
  ignored: Record<string, string>;
}

/** What the readers of long and wide files give. */
export interface Reading extends Pick<PanelSource, 'shape' | 'rows' | 'columns' | 'dropped' | 'ignored'> {
  panel: Panel;
  /** The panel's dates, as days. */
  days: number[];
  periods: Periods;
  excess: boolean;
}

/** Reads a long or wide panel from a file or an Arrow table. */
export async function readPanel(
  input: Input,
  options: z.input<typeof readSettings> & Job = {},
): Promise<Panel & { source: PanelSource }> {
  const settings = {
    ...parseSettings(readSettings, options),
    signal: options.signal,
    onProgress: options.onProgress,
  };
  const source = await openSource(input, settings);
  const { file } = source;
  const roles = findRoles(source, settings);
  const read = roles.id >= 0 || roles.return >= 0 || roles.nextReturn >= 0 ? readLong : readWide;
  const { panel, days, periods, excess, ...how } = await read(source, roles, settings);
  if (panel.returns.every((returns) => returns.every(Number.isNaN))) {
    throw new InputError(
      `${place(file)} has only gaps where its returns should be. Check the file, or set \`return\`.`,
    );
  }

  const { riskFree } = settings;
  if (riskFree !== undefined) {
    if (excess)
      throw new InputError(`${place(file)} already holds excess returns. Leave \`riskFree\` unset.`);
    const rateOn = await riskFreeRates(riskFree, periods, settings);
    panel.returns.forEach((returns, t) => {
      if (returns.every(Number.isNaN)) return;
      const rate = rateOn(days[t]);
      for (let asset = 0; asset < returns.length; asset++) returns[asset] -= rate;
    });
  }
  const returns = excess || riskFree !== undefined ? 'excess' : 'total';
  return { ...panel, source: { file, format: source.format, ...how, returns, riskFree } };
}

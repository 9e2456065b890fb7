import { InputError, periodSchema, pickSettings } from '@factorlab/core';
import { readPanel, type ReadOptions } from '@factorlab/data';
import { readSettings } from '@factorlab/data/settings';
import type { DiffusionModel } from '@factorlab/diffusion';
import { unusedIf } from '@factorlab/study/settings';
import type { Call } from './command.js';
import { withProgress } from './terminal.js';
import { refuseUnusedFlags } from './unused.js';

/** Reads a panel with the call's settings and any `overrides`, with a bar unless it is over in a moment. */
export async function readPanelOf(call: Call<ReadOptions>, file: string, overrides: ReadOptions = {}) {
  const options = { ...pickSettings(readSettings, call.settings), ...overrides };
  const panel = await withProgress((onProgress) => readPanel(file, { ...options, onProgress }), 2);
  const isUnscreened = Boolean(options.dropNano) && !('size_grp' in panel.source.dropped);
  refuseUnusedFlags(call, unusedIf(isUnscreened, ['dropNano'], 'on a file with no column "size_grp"'));
  return panel;
}

/** How to read a panel for these models: with their characteristics. */
export function readingFor({ settings }: Call<ReadOptions>, models: DiffusionModel[]): ReadOptions {
  const characteristics = [...new Set(models.flatMap((model) => model.characteristics))];
  return { derive: characteristics.length > 0, characteristics: settings.characteristics ?? characteristics };
}

/** Where `date` picks a date, it still names the column of dates if it does not start with a digit. */
export function splitDate(date?: string): { on?: string; column?: string } {
  if (!/^\d/.test(date ?? '')) return { column: date };
  if (periodSchema.safeParse(date).success) return { on: date };
  throw new InputError(
    `\`date\` must be written like 2015-06-30 or 2015-06, but is ${JSON.stringify(date)}.`,
  );
}

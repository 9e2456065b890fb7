// Where a backtest starts.
import { InputError, type Panel } from '@factorlab/core';
import { formationDates } from '@factorlab/portfolio';
import type { BacktestStudySettings } from './settings.js';

/** The most history to wait for when the panel is shorter than the default window: a year of months. */
const SHORT_WINDOW = 12;

export interface Waiting {
  /** The date of the last return that a model was trained on, or the empty string. */
  trainedTo: string;
  /** Whether to wait for a window of returns, and whether a short panel may make do with less. */
  history: 'none' | 'window' | 'what there is';
}

/** The first date to score: after the models' training and, unless `from` says otherwise, after a window of returns. */
export function firstScored(
  panel: Panel,
  settings: BacktestStudySettings,
  { trainedTo, history }: Waiting,
): string {
  const all = formationDates(panel, { from: settings.from, to: settings.to });
  const formed = all.filter((t) => panel.dates[t] >= trainedTo);
  if (formed.length === 0 || (settings.from !== undefined && formed.length < all.length)) {
    throw new InputError(
      `The model was trained on returns up to ${trainedTo}, so scoring it on ${panel.dates[all[0] + 1]} would use the future. ` +
        'Score only later dates with `from`, or train it with an earlier `to`.',
    );
  }
  if (settings.from !== undefined || history === 'none') return panel.dates[formed[0] + 1];

  const firstReturn = panel.returns.findIndex((row) => !row.every(Number.isNaN));
  const periodsTo = (t: number) => t + 1 - firstReturn;
  const longest = periodsTo(formed[formed.length - 1]);
  const shorter = Math.max(2, Math.min(SHORT_WINDOW, Math.ceil(longest / 2)));
  const wait = history === 'window' || longest >= settings.window ? settings.window : shorter;
  const start = formed.find((t) => periodsTo(t) >= wait);
  if (start !== undefined) return panel.dates[start + 1];
  throw new InputError(
    `Too few dates: an estimate waits for ${wait} periods of returns, and only ${longest} come before the last one to score. ` +
      'Lower `window`, give a longer file, or set `from` to start with the history that there is.',
  );
}

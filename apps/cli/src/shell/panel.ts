import {
  frequencyOf,
  InputError,
  largestAssets,
  periodSchema,
  quoteNames,
  type Panel,
} from '@factorlab/core';
import { readPanel, type PanelSource, type ReadOptions } from '@factorlab/data';
import type { Call } from './command.js';
import { hashPanel } from '../hash.js';
import { withProgress } from './terminal.js';
import { refuseUnused } from './unused.js';

/** What every summary says about its data. */
export interface DataSummary extends Pick<PanelSource, 'returns' | 'derived' | 'prices' | 'badTicks'> {
  frequency: string;
  periodsPerYear: number;
}

type Settings = ReadOptions & { assets?: number };

/**
 * Reads a panel with the call's settings and any `overrides`, and keeps its largest `assets` on each date. If that is
 * not set, it keeps `usualAssets` where the panel has sizes to rank by, and otherwise all.
 */
export async function loadPanel(
  call: Call<Settings>,
  file: string,
  { usualAssets, ...overrides }: Settings & { usualAssets?: number } = {},
): Promise<{ panel: Panel; whole: Panel; dataHash: string; data: DataSummary }> {
  const { source, ...whole } = await readShowingProgress(call, file, overrides);
  const count = call.settings.assets ?? (source.columns.size === undefined ? undefined : usualAssets);
  const panel = count === undefined ? whole : largestAssets(whole, count);
  const { name, periodsPerYear } = frequencyOf(panel);
  const { returns, derived, prices, badTicks } = source;
  return {
    panel,
    whole,
    dataHash: hashPanel(panel),
    data: {
      returns,
      frequency: name,
      periodsPerYear,
      derived,
      prices,
      badTicks,
    },
  };
}

/** Reads a panel, with a bar unless it is over in a moment. */
export async function readShowingProgress(call: Call<Settings>, file: string, overrides: Settings = {}) {
  const start = performance.now();
  const panel = await withProgress((show) =>
    readPanel(file, {
      ...call.settings,
      ...overrides,
      onProgress: (progress) => performance.now() - start > 2000 && show(progress),
    }),
  );
  if (call.settings.dropNano && !('size_grp' in panel.source.dropped))
    refuseUnused(call, ['dropNano'], 'on a file with no column "size_grp"');
  return panel;
}

/** Where `date` picks a date, it still names the column of dates if it does not start with a digit. */
export function splitDate(date?: string): { on?: string; column?: string } {
  if (!/^\d/.test(date ?? '')) return { column: date };
  if (periodSchema.safeParse(date).success) return { on: date };
  throw new InputError(
    `\`date\` must be written like 2015-06-30 or 2015-06, but is ${JSON.stringify(date)}.`,
  );
}

/** Sentences on how returns were made from prices, and on bad ticks. `column` is that of the prices. */
export function describeOrigin(
  { prices, badTicks }: Pick<PanelSource, 'prices' | 'badTicks'>,
  column?: string,
): string {
  const adjustments = prices?.adjustedBy.length ? `, with ${quoteNames(prices.adjustedBy)}` : '';
  return [
    prices && `Returns are made from the prices${column ? ` in ${quoteNames([column])}` : ''}${adjustments}.`,
    prices?.coversDividends === false && 'They hold dividends only if those prices do.',
    badTicks && `${badTicks} bad ${badTicks > 1 ? 'ticks were made gaps' : 'tick was made a gap'}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeData(data: DataSummary): string {
  const { returns, frequency, periodsPerYear, derived } = data;
  return [
    `Returns are ${frequency} ${returns} returns, and Sharpe ratios are annualised by ${Number(periodsPerYear.toFixed(1))}.`,
    returns === 'total' && 'No risk-free rate is taken off.',
    describeOrigin(data),
    derived && 'The characteristics are made from the same file, as by "data features".',
  ]
    .filter(Boolean)
    .join(' ');
}

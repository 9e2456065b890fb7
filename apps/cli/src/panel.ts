import { inferFrequency, largestAssets, type Panel } from '@factorlab/core';
import { readPanel, type PanelSource } from '@factorlab/data';
import type { readSettings } from '@factorlab/data/settings';
import type { z } from 'zod';
import { hashPanel } from './hash.js';
import { withProgress } from './terminal.js';

/** What every summary says about its data. */
export interface DataSummary {
  returns: PanelSource['returns'];
  frequency: string;
  periodsPerYear: number;
}

/**
 * Reads a panel and keeps its largest `assets` on each date. If that is not set, it keeps `usualAssets` where the
 * panel has sizes to rank by, and otherwise all.
 */
export async function loadPanel(
  file: string,
  settings: z.input<typeof readSettings> & { assets?: number },
  usualAssets?: number,
): Promise<{ panel: Panel; source: PanelSource; dataHash: string; data: DataSummary }> {
  const { source, ...whole } = await readShowingProgress(file, settings);
  const count = settings.assets ?? (source.columns.size === undefined ? undefined : usualAssets);
  const panel = count === undefined ? whole : largestAssets(whole, count);
  const { name, periodsPerYear } = inferFrequency(panel.dates);
  return {
    panel,
    source,
    dataHash: hashPanel(panel),
    data: { returns: source.returns, frequency: name, periodsPerYear },
  };
}

/** Reads a panel, with a bar unless it is over in a moment. */
export function readShowingProgress(file: string, settings: z.input<typeof readSettings>) {
  const start = performance.now();
  return withProgress((show) =>
    readPanel(file, {
      ...settings,
      onProgress: (progress) => performance.now() - start > 2000 && show(progress),
    }),
  );
}

export function describeData({ returns, frequency, periodsPerYear }: DataSummary): string {
  const caveat = returns === 'total' ? ' No risk-free rate is taken off.' : '';
  return `Returns are ${frequency} ${returns} returns, and Sharpe ratios are annualised by ${Number(periodsPerYear.toFixed(1))}.${caveat}`;
}

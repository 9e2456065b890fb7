import { checkPanel, frequencyOf, largestAssets, type Panel } from '@factorlab/core';
import type { PanelSource } from '@factorlab/data';
import { hashPanel } from './store/hash.js';

type Origin = Pick<PanelSource, 'returns' | 'derived' | 'prices' | 'badTicks'>;

/** `readPanel` gives one. A panel with no `source` is taken to hold total returns. */
export type SourcedPanel = Panel & { source?: Origin };

/** What every summary says about its data. */
export interface DataSummary extends Origin {
  frequency: string;
  periodsPerYear: number;
}

/** Keeps the largest `assets` on each date, or else `defaultAssets` if the panel has sizes to rank by, or else all. */
export function preparePanel(given: SourcedPanel, assets?: number, defaultAssets?: number) {
  checkPanel(given);
  const { source, ...whole } = given;
  const count = assets ?? (whole.sections.some(({ size }) => size) ? defaultAssets : undefined);
  const panel: Panel = count === undefined ? whole : largestAssets(whole, count);
  const { name: frequency, periodsPerYear } = frequencyOf(panel);
  const { returns = 'total', derived, prices, badTicks } = source ?? {};
  const data: DataSummary = { returns, frequency, periodsPerYear, derived, prices, badTicks };
  return { panel, data, dataHash: hashPanel(panel) };
}

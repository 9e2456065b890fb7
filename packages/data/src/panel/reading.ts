// What the readers of panels give.
import type { Panel, Periods } from '@factorlab/core';
import type { Source } from '../formats/source.js';
import type { Provenance } from './observations.js';

/** How a panel was read. */
export interface PanelSource extends Provenance {
  file: string;
  format: Source['format'];
  /** Long has a row for each asset and date; wide has dates down and assets across. */
  shape: 'long' | 'wide';
  /** Rows of data in the file, before any screen. In a wide file of prices, each price counts as one. */
  rows: number;
  /** Excess if the column's name says so, or `riskFree` was taken off. */
  returns: 'total' | 'excess';
  riskFree?: string;
  /** The file that the returns were joined from. */
  returnsFile?: string;
  /** Set if the characteristics were made from the file's prices or returns. */
  derived?: boolean;
  /** Each column that was not used, and why. */
  ignored: Record<string, string>;
}

export interface Reading {
  panel: Panel;
  periods: Pick<Periods, 'months' | 'perYear' | 'keyOf'>;
  excess: boolean;
  /** Whether each row held the return of the period after its characteristics. */
  lead?: boolean;
  how: Omit<PanelSource, 'file' | 'format' | 'returns' | 'riskFree'>;
}

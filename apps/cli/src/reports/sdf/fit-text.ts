import type { FittedSdf, SdfFit } from '@factorlab/sdf';
import type { DataSummary } from '@factorlab/study/runs';
import { describeData } from '../data.js';
import { fixed } from '../table.js';
import { certified, count, missingNote, sdfTable, verdict } from './text.js';

export interface FitSummary extends DataSummary, Pick<SdfFit, 'comparison' | 'missingReturns'> {
  from: string;
  to: string;
  periods: number;
  factors: number;
  /** Whether the returns were taken to be excess ones, with nothing in the file or the flags to say so. */
  assumedExcess?: boolean;
  settings: Record<'window' | 'targetVolatility' | 'supportThreshold', number>;
  strategies: Omit<FittedSdf, 'returns' | 'loadings'>[];
}

export const fitTable = ({ strategies }: FitSummary) =>
  sdfTable(strategies, { 'Pricing error': ({ pricingError }) => fixed(pricingError, 3) });

export function fitFindings(summary: FitSummary): string[] {
  const { strategies, comparison, settings, missingReturns } = summary;
  return [
    `Out of sample, ${verdict(strategies[0], strategies[1], comparison)}`,
    certified(strategies[0].certificates),
    `${summary.periods} periods are scored, ${summary.from} to ${summary.to}, with a window of ${settings.window}. ` +
      `Each of the ${count(summary.factors)} factors takes part in the windows in which it has no missing return. ` +
      missingNote(missingReturns, 'a factor', 0) +
      describeData(summary) +
      (summary.assumedExcess
        ? ' No risk-free rate is taken off, which is right for long-short factors. For total returns, set --risk-free.'
        : ''),
  ];
}

// How the data were read, in words.
import { quoteNames } from '@factorlab/core';
import type { PanelSource } from '@factorlab/data';
import type { DataSummary } from '@factorlab/study/runs';

/** Sentences on how returns were made from prices, and on bad ticks. `column` is that of the prices. */
export function describeOrigin(
  { prices, badTicks }: Pick<PanelSource, 'prices' | 'badTicks'>,
  column?: string,
): string {
  const adjustments = prices?.adjustedBy.length ? `, with ${quoteNames(prices.adjustedBy)}` : '';
  return [
    prices && `Returns are made from the prices${column ? ` in ${quoteNames([column])}` : ''}${adjustments}.`,
    prices?.coversDividends === false && 'They hold dividends only if those prices do.',
    badTicks && `${badTicks} bad ${badTicks > 1 ? 'ticks were' : 'tick was'} treated as missing.`,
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

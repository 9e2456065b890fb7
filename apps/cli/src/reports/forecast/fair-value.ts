import { type FairValueResult } from '@factorlab/forecast';
import type { RunFolder } from '@factorlab/study/runs';
import { linesFigure, type Point } from '../charts.js';
import type { Page } from '../page.js';
import { fixed, percent, withError, type TextTable } from '../table.js';
import { comparisonTable, figures } from './findings.js';

export interface Summary extends Pick<FairValueResult, 'comparisons' | 'periodsPerYear'> {
  verdict: string[];
  from: string;
  to: string;
  cost: number;
  strategies: Omit<FairValueResult['strategies'][number], 'fairValues' | 'returns'>[];
}

export const tradingTable = ({ strategies }: Summary): TextTable => ({
  head: ['Filter', 'Sample', 'LAFO loss', 'Sharpe before costs', 'After costs', 'Turnover', 'Drawdown'],
  rows: strategies.flatMap(({ name, inSample, ...tested }) =>
    Object.entries({ ...(inSample && { in: inSample }), out: tested }).map(([sample, score]) => [
      name,
      sample,
      figures(score.loss),
      fixed(score.grossSharpe),
      withError(score.sharpe, score.sharpeStandardError),
      fixed(score.turnover, 3),
      percent(score.maxDrawdown, 1),
    ]),
  ),
});

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<Summary>('summary.json');
  const { earned, levels } = await folder.readJson<Record<'earned' | 'levels', Point[]>>('paths.json');
  return {
    title: 'Fair value',
    lead: summary.verdict,
    sections: [
      {
        heading: 'In sample and out',
        text: [
          `The filters are fitted on the earlier bars and tested from ${summary.from} to ${summary.to}. Each sells when the price is far above its fair value, buys when it is far below, and holds until the deviation closes. Trades fill at the close of the bar that signals them.`,
          'The LAFO loss is in squared basis points, and turnover is the mean change of position in a bar. Each ± is one standard error.',
        ],
        tables: [tradingTable(summary), comparisonTable(summary.comparisons, 'LAFO loss')],
        figures: [
          linesFigure(
            { id: 'returns', title: 'Returns added up', caption: 'Out of sample, after costs.' },
            earned,
            { title: 'Running sum', format: '%' },
          ),
          linesFigure(
            { id: 'levels', title: 'The price and its fair values', caption: 'The first test bars.' },
            levels,
            { title: 'Price', format: ',~f' },
          ),
        ],
      },
    ],
  };
}

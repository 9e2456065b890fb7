import { type PriceResult } from '@factorlab/forecast';
import type { RunFolder } from '@factorlab/study/runs';
import { linesFigure, type Point } from '../charts.js';
import type { Page } from '../page.js';
import { percent, type TextTable } from '../table.js';
import { figures, pText } from './findings.js';

export interface Summary extends Pick<PriceResult, 'comparisons' | 'againstAutoregression'> {
  verdict: string[];
  from: string;
  to: string;
  models: { name: string; rmse: number }[];
}

export const errorTable = ({ comparisons }: Summary): TextTable => ({
  head: ['Model', 'Rows', 'RMSE', 'Random walk', 'p', 'Direction right'],
  rows: comparisons.map(({ name, rows, rmse, smallRmse, pValue, hitRate }) => [
    ...[name, String(rows), figures(rmse, 5), figures(smallRmse, 5), pText(pValue), percent(hitRate, 1)],
  ]),
});

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<Summary>('summary.json');
  const heading = {
    id: 'errors',
    title: 'Squared error saved over the random walk',
    caption: 'A line rises where the model does better.',
  };
  return {
    title: 'Price forecasts',
    lead: summary.verdict,
    sections: [
      {
        heading: `Scores from ${summary.from} to ${summary.to}`,
        text: [
          'Each price is forecast one row ahead. The autoregressions are of log returns, on an expanding window, and forecast no change until they have 20 rows for each coefficient. Each p is from a Diebold-Mariano test against the random walk on the same rows.',
        ],
        tables: [errorTable(summary)],
        figures: [
          linesFigure(heading, await folder.readJson<Point[]>('paths.json'), {
            title: 'Running sum',
            format: '~s',
          }),
        ],
      },
    ],
  };
}

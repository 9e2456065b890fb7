import { DENSE, SPARSE } from '@factorlab/sdf/settings';
import type { RunFolder } from '@factorlab/study/runs';
import type { Page } from '../page.js';
import { fixed, percent, type TextTable } from '../table.js';
import { readSeries, returnFigures, timeFigure } from './figures.js';
import { fitFindings, fitTable, type FitSummary } from './fit-text.js';
import { alphaSections, DOMINANCE_NOTE, dominanceTable, UNSCALED, utilityNote } from './text.js';

type Strategy = FitSummary['strategies'][number];
type Column = [title: string, cell: (strategy: Strategy) => string];

/** A row for each strategy, and a column for each of `columns`. */
const tableOf = (strategies: Strategy[], columns: Column[]): TextTable => ({
  head: ['Strategy', ...columns.map(([title]) => title)],
  rows: strategies.map((strategy) => [strategy.name, ...columns.map(([, cell]) => cell(strategy))]),
});

export async function fitReport(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<FitSummary>('summary.json');
  const { strategies, settings, comparison } = summary;
  const { meanGap } = strategies[0];
  const welfare = (['certaintyEquivalent', 'scaledCertaintyEquivalent'] as const).flatMap(
    (measure, isScaled) =>
      ([1, 2, 5] as const)
        .filter((gamma) => strategies.some((strategy) => strategy[`${measure}${gamma}`] != null))
        .map((gamma): Column => [
          `Gamma ${gamma}${isScaled ? ', scaled' : ''}`,
          (strategy) => percent(strategy[`${measure}${gamma}`]),
        ]),
  );
  const proposition = meanGap && [
    `With hindsight of the factors' mean, basis pursuit's mean return less that of ridgeless is ${percent(meanGap.gap)}. ` +
      `The terms of Proposition 1, averaged over windows, are an omitted mean of ${meanGap.omittedMean.toPrecision(3)}, ` +
      `a distance of ${meanGap.displacement.toPrecision(3)} between the loadings, and an alignment of ${fixed(meanGap.alignment, 3)}.`,
  ];

  return {
    title: 'Sparse and dense SDFs from factor returns',
    lead: fitFindings(summary),
    sections: [
      {
        heading: 'Performance',
        text: [UNSCALED],
        tables: [fitTable(summary)],
        figures: await returnFigures(folder, [SPARSE, DENSE], 'Returns out of sample'),
      },
      {
        heading: 'The distribution of returns',
        text: [DOMINANCE_NOTE],
        tables: [
          dominanceTable('SdfComparison', [['Sparse against dense', comparison]]),
          tableOf(strategies, [
            ['Mean of worst 5%', ({ tailMean5 }) => percent(tailMean5, 1)],
            ...([5, 25, 50, 75, 95] as const).map((at): Column => [
              `${at}% quantile`,
              (s) => percent(s[`quantile${at}`], 1),
            ]),
            ['Mean of best 5%', ({ tailMean95 }) => percent(tailMean95, 1)],
          ]),
        ],
      },
      {
        heading: 'Welfare',
        text: [
          'Certainty equivalents per period, by risk aversion, gamma.',
          utilityNote(settings.targetVolatility),
        ],
        tables: [tableOf(strategies, welfare)],
      },
      {
        heading: 'What is selected',
        text: proposition,
        tables: [
          tableOf(
            strategies.filter(({ selection }) => selection),
            [
              ['Loadings', ({ selection }) => fixed(selection?.support, 1)],
              [
                `Above ${percent(settings.supportThreshold, 0)} of the largest`,
                ({ selection }) => fixed(selection?.largeSupport, 1),
              ],
              ['Kept from the window before', ({ selection }) => percent(selection?.stability, 0)],
            ],
          ),
        ],
        figures: [
          timeFigure(
            { id: 'l1-norm', title: 'l1 norm of the loadings' },
            await readSeries(folder, 'norms.csv', 'l1', [SPARSE, DENSE]),
          ),
        ],
      },
      ...alphaSections(strategies),
    ],
  };
}

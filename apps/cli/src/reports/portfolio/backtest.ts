import type { BacktestCellResult, BacktestStudySummary } from '@factorlab/study';
import { LATEST_FILE, readBacktests, slugOf } from '@factorlab/study';
import type { RunFolder } from '@factorlab/study/runs';
import { readCell } from '@factorlab/study/runs';
import { cumulativeFigure, weightsFigure } from '../charts.js';
import { describeData } from '../data.js';
import type { Page } from '../page.js';
import { basisPoints, fixed, percent, strategyTable, withError, type TextTable } from '../table.js';
import { describeMissing, describeObjective, ordersTable } from './text.js';

/** A map of weights has room for this many dates. */
const MAX_COLUMNS = 150;

export function measuresTable({ strategies }: BacktestStudySummary): TextTable {
  return strategyTable(strategies, {
    Sortino: ({ sortino }) => fixed(sortino),
    Calmar: ({ calmar }) => fixed(calmar),
    CVaR: ({ cvar }) => percent(cvar, 1),
    Turnover: ({ turnover }) => percent(turnover, 1),
    Holdings: ({ effectiveHoldings }) => fixed(effectiveHoldings, 1),
    Utility: ({ utility }) => basisPoints(utility),
  });
}

export function findings(summary: BacktestStudySummary): string[] {
  const { test, buyCost, sellCost, latestDate, comparisons } = summary;
  const costs =
    buyCost + sellCost > 0
      ? `net of ${buyCost} bp to buy and ${sellCost} bp to sell`
      : 'with no trading costs';
  const tested = comparisons.filter(({ pValue }) => pValue !== null);
  // A summary with no adjusted p-values is judged by Bonferroni's method.
  const distinct = tested
    .filter(({ adjustedPValue, pValue }) => (adjustedPValue ?? Number(pValue) * tested.length) <= 0.05)
    .map(({ strategy, difference }) => `${strategy} (${Number(difference) > 0 ? 'higher' : 'lower'})`);
  const verdict =
    distinct.length > 0
      ? `Sharpe ratios that differ from that of ${tested[0].baseline} by more than chance: ${distinct.join(', ')}.`
      : `No Sharpe ratio differs from that of ${summary.strategies[0].name} by more than chance.`;
  return [
    `Scored ${test.periods} periods from ${test.from} to ${test.to}, among up to ${summary.assets} assets, ${costs}.`,
    `Forecasts are optimised for ${describeObjective(summary)}, and utility is the mean less gamma / 2 times the variance, at gamma ${summary.gamma}.`,
    describeData(summary),
    ...describeMissing(summary.strategies, summary.delistingReturn),
    ...(tested.length > 0 ? [verdict] : []),
    `The weights for ${latestDate}, and the trades that reach them, are in ${LATEST_FILE}.` +
      (latestDate < test.to
        ? ' The file has no later date with assets, and already holds what these earned.'
        : ''),
  ];
}

function comparisonTable({ comparisons }: BacktestStudySummary): TextTable {
  return {
    head: ['Strategy', 'Difference', '95% interval', 'p'],
    rows: comparisons.map(({ strategy, difference, standardError, interval, pValue }) => [
      strategy,
      withError(difference, standardError),
      interval?.map((end) => fixed(end)).join(' to ') ?? 'n/a',
      fixed(pValue, 3),
    ]),
  };
}

export async function backtestReport(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<BacktestStudySummary>('summary.json');
  const backtests = await readBacktests(folder);
  const stride = Math.ceil(summary.test.periods / MAX_COLUMNS);
  const comparisons = {
    heading: `Sharpe ratios against ${summary.strategies[0].name}`,
    text: [
      'From a paired block bootstrap. Each p-value and interval stands alone; the finding at the top ' +
        "allows for the number of strategies by Holm's method, at the 5% level.",
    ],
    tables: [comparisonTable(summary)],
  };
  const perStrategy = summary.strategies.map(async ({ name, cell }, i) => {
    const { latest } = await readCell<BacktestCellResult>(folder, cell);
    const heading = {
      id: `weights-${slugOf(name)}`,
      title: 'Weights through time',
      caption: `The assets with the largest mean position${stride > 1 ? `, on one date in ${stride}` : ''}.`,
    };
    return {
      heading: name,
      text: [`The portfolio for ${latest.date}.`],
      tables: [ordersTable(latest.orders, 10)],
      figures: [
        weightsFigure(
          heading,
          backtests[i].periods.filter((_, t) => t % stride === 0),
        ),
      ],
    };
  });
  return {
    title: 'Portfolio backtest',
    lead: findings(summary),
    sections: [
      {
        heading: 'Performance',
        text: [
          'Mean, volatility, turnover and CVaR (the mean loss in the worst 5% of periods) are per period, and ± is one standard error. ' +
            'Turnover is purchases plus sales. Holdings is the number of equal positions that would be as concentrated.',
        ],
        tables: [measuresTable(summary)],
        figures: [cumulativeFigure({ id: 'returns', title: 'Cumulative returns' }, backtests)],
      },
      ...(summary.comparisons.length > 0 ? [comparisons] : []),
      ...(await Promise.all(perStrategy)),
    ],
  };
}

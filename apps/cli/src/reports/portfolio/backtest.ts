import { holm } from '@factorlab/core';
import { describeMissing, holdingsOf, readBacktests, seriesOf } from '../../backtests.js';
import { readCell } from '../../cells.js';
import { describeData } from '../../shell/panel.js';
import { cumulativeFigure, weightsFigure } from '../charts.js';
import type { Page } from '../page.js';
import type { RunFolder } from '../../run-folder.js';
import { basisPoints, fixed, percent, strategyTable, withError, type Table } from '../table.js';
import type { RunSummary } from '../../portfolio/backtest.js';
import type { CellResult } from '../../portfolio/cell.js';
import { describeObjective } from '../../portfolio/objective.js';
import { ordersTable } from '../../portfolio/orders.js';

export const LATEST_FILE = 'latest-weights.csv';

/** A map of weights has room for this many dates. */
const MOST_COLUMNS = 150;

export function measuresTable({ strategies }: RunSummary): Table {
  return strategyTable(strategies, {
    Sortino: ({ sortino }) => fixed(sortino),
    Calmar: ({ calmar }) => fixed(calmar),
    CVaR: ({ cvar }) => percent(cvar, 1),
    Turnover: ({ turnover }) => percent(turnover, 1),
    Holdings: ({ effectiveHoldings }) => fixed(effectiveHoldings, 1),
    Utility: ({ utility }) => basisPoints(utility),
  });
}

export function findings(summary: RunSummary): string[] {
  const { test, buyCost, sellCost, latestDate, comparisons } = summary;
  const costs =
    buyCost + sellCost > 0
      ? `net of ${buyCost} bp to buy and ${sellCost} bp to sell`
      : 'with no trading costs';
  const tested = comparisons.filter(({ pValue }) => pValue !== null);
  const adjusted = holm(tested.map(({ pValue }) => Number(pValue)));
  const distinct = tested
    .filter((_, i) => adjusted[i] <= 0.05)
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

function comparisonTable({ comparisons }: RunSummary): Table {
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
  const summary = await folder.readJson<RunSummary>('summary.json');
  const backtests = await readBacktests(folder);
  const stride = Math.ceil(summary.test.periods / MOST_COLUMNS);
  const comparisons = {
    heading: `Sharpe ratios against ${summary.strategies[0].name}`,
    text: [
      'From a paired block bootstrap. Each p-value and interval stands alone; the finding at the top ' +
        "allows for the number of strategies by Holm's method, at the 5% level.",
    ],
    tables: [comparisonTable(summary)],
  };
  const perStrategy = summary.strategies.map(async ({ name, cell }, i) => {
    const { latest } = await readCell<CellResult>(folder, cell);
    const heading = {
      id: `weights-${name}`,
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
          holdingsOf(backtests[i]).filter((_, t) => t % stride === 0),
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
        figures: [cumulativeFigure({ id: 'returns', title: 'Cumulative returns' }, backtests.map(seriesOf))],
      },
      ...(summary.comparisons.length > 0 ? [comparisons] : []),
      ...(await Promise.all(perStrategy)),
    ],
  };
}

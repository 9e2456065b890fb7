// Sentences and tables on portfolios, for the terminal and for reports alike.
import type { BacktestSummary } from '@factorlab/portfolio';
import type { Objective, Order } from '@factorlab/study';
import { percent, type TextTable } from '../table.js';

export function describeObjective({ objective, gamma, cvarAversion, cvarLevel }: Objective): string {
  const parameters = [
    objective === 'mean-variance' && `gamma ${gamma}`,
    cvarAversion !== undefined && `CVaR aversion ${cvarAversion}`,
    cvarLevel !== undefined && `level ${cvarLevel}`,
  ].filter(Boolean);
  return parameters.length > 0 ? `${objective} (${parameters.join(', ')})` : objective;
}

/** The first `most` orders. */
export function ordersTable(orders: readonly Order[], most = 20): TextTable {
  const rows = orders.slice(0, most).map(([id, ...shares]) => [id, ...shares.map((share) => percent(share))]);
  if (orders.length > most) rows.push([`${orders.length - most} more`, '', '', '']);
  return { head: ['Asset', 'Weight', 'Held', 'Trade'], rows };
}

/** A sentence on held assets that had no return, if there were any. */
export function describeMissing(strategies: readonly BacktestSummary[], delistingReturn: number): string[] {
  const most = Math.max(...strategies.map(({ missingReturns }) => missingReturns));
  if (most === 0) return [];
  return [
    `A held asset had no return up to ${most} times for one strategy, and earned ${delistingReturn} (--delisting-return).`,
  ];
}

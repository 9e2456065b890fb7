// Tables, for the terminal and for reports alike.
import type { Performance } from '@factorlab/core';

/** Cells are ready to show. The first column is text, and the others are aligned as numbers. */
export interface TextTable {
  head: string[];
  rows: string[][];
}

type Measure = number | null | undefined;

export const fixed = (value: Measure, digits = 2) =>
  value == null ? 'n/a' : value.toFixed(digits).replace(/^-(?=[0.]+$)/, '');
export const percent = (value: Measure, digits = 2) =>
  value == null ? 'n/a' : `${fixed(100 * value, digits)}%`;
export const basisPoints = (value: Measure) => (value == null ? 'n/a' : `${fixed(1e4 * value, 0)} bp`);

export function withError(
  value: Measure,
  error: Measure,
  format: (value: Measure) => string = fixed,
): string {
  return value == null || error == null ? format(value) : `${format(value)} ± ${format(error)}`;
}

/** The usual measures of each strategy, each with one standard error, then any columns of the caller's. */
export function strategyTable<Strategy extends Performance & { name: string }>(
  strategies: readonly Strategy[],
  more: Record<string, (strategy: Strategy) => string> = {},
): TextTable {
  return {
    head: ['Strategy', 'Mean', 'Volatility', 'Sharpe', 'Drawdown', ...Object.keys(more)],
    rows: strategies.map((strategy) => [
      strategy.name,
      withError(strategy.mean, strategy.meanStandardError, percent),
      withError(strategy.volatility, strategy.volatilityStandardError, percent),
      withError(strategy.sharpe, strategy.sharpeStandardError),
      percent(strategy.maxDrawdown, 1),
      ...Object.values(more).map((cell) => cell(strategy)),
    ]),
  };
}

export function withoutColumn({ head, rows }: TextTable, title: string): TextTable {
  const keep = (row: string[]) => row.filter((_, j) => head[j] !== title);
  return { head: keep(head), rows: rows.map(keep) };
}

export function tableText({ head, rows }: TextTable): string {
  const widths = head.map((title, j) =>
    rows.reduce((most, row) => Math.max(most, row[j].length), title.length),
  );
  const line = (row: string[]) =>
    row.map((cell, j) => (j ? cell.padStart(widths[j]) : cell.padEnd(widths[j])));
  return [head, ...rows].map((row) => line(row).join('  ')).join('\n');
}

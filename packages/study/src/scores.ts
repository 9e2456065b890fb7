// What every study reports of its backtests.
import { compareSharpe, holm, mean, portfolioMoments, type Distribution } from '@factorlab/core';
import { summarise, type BacktestSummary } from '@factorlab/portfolio';
import { returnsOf, type NamedBacktest } from './store/backtests.js';

/** The true moments of the period after a date, which only a simulated market has. */
export type Truth = (formed: string) => Distribution;

export interface StrategySummary extends BacktestSummary {
  name: string;
  /** The mean less gamma / 2 times the variance: realised, and under the true moments, before costs. */
  utility: number | null;
  trueUtility?: number;
}

export function summariseStrategy(result: NamedBacktest, gamma: number, truth?: Truth): StrategySummary {
  const summary = summarise(result);
  const expected =
    truth && result.periods.map(({ formed, weights }) => portfolioMoments(truth(formed), weights));
  return {
    name: result.name,
    ...summary,
    utility: summary.volatility === null ? null : summary.mean - (gamma / 2) * summary.volatility ** 2,
    trueUtility: expected && mean(expected.map((moments) => moments.mean - (gamma / 2) * moments.variance)),
  };
}

/** Tests each pair's Sharpe ratios. `adjustedPValue` allows for the number of pairs, by Holm's method. */
export function compareSharpes(pairs: [strategy: NamedBacktest, baseline: NamedBacktest][], seed: number) {
  const tests = pairs.map(([ours, theirs]) => ({
    strategy: ours.name,
    baseline: theirs.name,
    ...compareSharpe(returnsOf(ours), returnsOf(theirs), ours.frequency.periodsPerYear, { seed }),
  }));
  const adjusted = holm(tests.map(({ pValue }) => pValue ?? 1));
  return tests.map((test, i) => ({ ...test, adjustedPValue: test.pValue === null ? null : adjusted[i] }));
}

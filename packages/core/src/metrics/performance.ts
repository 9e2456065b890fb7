import { mean, standardError } from '../stats/descriptive.js';
import {
  checkedReturns,
  checkPeriodsPerYear,
  finiteOrNull,
  sharpeInfluence,
  volatilityOf,
} from './series.js';
import { expectedShortfall, valueAtRisk } from './tail.js';

/** A measure that is undefined, such as the Sharpe ratio of constant returns, is `null`. */
export interface Performance {
  periods: number;
  /** Per period. */
  mean: number;
  meanStandardError: number | null;
  /** The standard deviation per period, with divisor n - 1. */
  volatility: number | null;
  volatilityStandardError: number | null;
  /** Annualised. */
  sharpe: number | null;
  sharpeStandardError: number | null;
  /** The mean over the root mean square of the losses, annualised. */
  sortino: number | null;
  /** The compound annual return over the maximum drawdown. */
  calmar: number | null;
  maxDrawdown: number;
  /** The loss that the worst 5% of periods exceed. */
  valueAtRisk: number;
  /** The mean loss in the worst 5% of periods. */
  cvar: number;
}

/** Log wealth after each period. A loss of 100% or more is final. */
function logWealth(returns: Float64Array): Float64Array {
  let logValue = 0;
  return returns.map((value) => (logValue += Math.log1p(Math.max(value, -1))));
}

/** The largest fall from a peak of wealth, as a positive share of it. The initial wealth is the first peak. */
export function maxDrawdown(returns: ArrayLike<number>): number {
  let peak = 0;
  let deepest = 0;
  for (const logValue of logWealth(checkedReturns(returns))) {
    peak = Math.max(peak, logValue);
    deepest = Math.min(deepest, logValue - peak);
  }
  return 0 - Math.expm1(deepest);
}

/** Measures a series of excess returns. Standard errors take periods as independent, but not as normal. */
export function performance(returns: ArrayLike<number>, periodsPerYear: number): Performance {
  checkPeriodsPerYear(periodsPerYear);
  const series = checkedReturns(returns);
  const periods = series.length;

  const annualise = (ratio: number) => finiteOrNull(ratio * Math.sqrt(periodsPerYear));

  const average = mean(series);
  const volatility = volatilityOf(series);
  const varianceError = standardError(series.map((value) => (value - average) ** 2)) ?? NaN;
  const { sharpe, influence } = sharpeInfluence(series);
  const downside = Math.sqrt(mean(series.map((value) => Math.min(value, 0) ** 2)));
  const annualReturn = Math.expm1((logWealth(series)[periods - 1] * periodsPerYear) / periods);
  const drawdown = maxDrawdown(series);
  return {
    periods,
    mean: average,
    meanStandardError: finiteOrNull(volatility / Math.sqrt(periods)),
    volatility: finiteOrNull(volatility),
    // Two returns lie equally far from their mean, so they say nothing about this error.
    volatilityStandardError: periods > 2 ? finiteOrNull(varianceError / (2 * volatility)) : null,
    sharpe: annualise(sharpe),
    sharpeStandardError: annualise(standardError(influence) ?? NaN),
    sortino: annualise(average / downside),
    calmar: finiteOrNull(annualReturn / drawdown),
    maxDrawdown: drawdown,
    valueAtRisk: valueAtRisk(series),
    cvar: expectedShortfall(series),
  };
}

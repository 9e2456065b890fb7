// How a timing forecast is scored. The position is the forecast, and returns are in units of trailing volatility.
import {
  factorAlpha,
  dot,
  maxDrawdown,
  mean,
  performance,
  quantile,
  standardDeviation,
  type Performance,
} from '@factorlab/core';
import type { TimingProblem } from './problem.js';

/** Cheap enough to take for every draw at every point of the grid. */
export interface TimingFit {
  sharpe: number;
  /** Against a forecast of zero, so that bias counts. */
  rSquared: number;
  squaredBias: number;
}

export interface TimingScore extends Performance {
  sharpe: number;
  /** These four are `null` for a rule whose position is not a forecast. */
  rSquared: number | null;
  rSquaredOverMean: number | null;
  /** 1 - var(error) / var(target), as Kelly, Malamud and Zhou have it. It does not see bias. */
  rSquaredOfVariance: number | null;
  squaredBias: number | null;
  /** Against buy-and-hold, per period, with Newey and West's error. */
  alpha: number;
  alphaStandardError: number;
  informationRatio: number | null;
  /** After trading costs. It is `null` if the returns do not look like decimals and `units` is not set. */
  netSharpe: number | null;
}

/** The scored rows of any series that ends on the last row. */
export const scored = ({ rows }: TimingProblem, values: Float64Array) => values.subarray(-rows.length);

export function timingReturns(problem: TimingProblem, forecast: Float64Array, target = problem.target) {
  const market = scored(problem, target);
  return scored(problem, forecast).map((position, t) => position * market[t]);
}

function errorsOf(problem: TimingProblem, forecast: Float64Array) {
  const market = scored(problem, problem.target);
  return scored(problem, forecast).map((position, t) => market[t] - position);
}

const meanSquare = (values: Float64Array) => dot(values, values) / values.length;

/** A position of nothing has a ratio of 0. The published ratios use the population standard deviation. */
export function sharpeOf({ settings, periodsPerYear }: TimingProblem, returns: Float64Array): number {
  const population = settings.preset === 'paper' ? returns.length / (returns.length - 1) : 1;
  return (mean(returns) / standardDeviation(returns)) * Math.sqrt(periodsPerYear * population) || 0;
}

export function fitOf(problem: TimingProblem, forecast: Float64Array): TimingFit {
  const errors = errorsOf(problem, forecast);
  return {
    sharpe: sharpeOf(problem, timingReturns(problem, forecast)),
    rSquared: 1 - meanSquare(errors) / meanSquare(scored(problem, problem.target)),
    squaredBias: mean(errors) ** 2,
  };
}

/** The mean of the target before each row. */
export function historicalMean({ target }: TimingProblem): Float64Array {
  let total = 0;
  return target.map((value, t) => ((total += value) - value) / t);
}

/** The holding of the market is the position over its volatility. Each change in it is charged, from nothing held. */
function netSharpeOf(problem: TimingProblem, forecast: Float64Array, gross: Float64Array): number | null {
  const { rows, volatility, settings } = problem;
  // A volatility of over 50% a period suggests returns in percent.
  if (!settings.units && quantile(volatility, 0.5) > 0.5) return null;
  const rate = settings.cost / (settings.units === 'percent' ? 100 : 10_000);
  const held = scored(problem, forecast).map((position, i) => position / volatility[rows[i]]);
  const net = gross.map((value, i) => value - rate * Math.abs(held[i] - (held[i - 1] ?? 0)));
  return sharpeOf(problem, net);
}

export function scoreOf(problem: TimingProblem, forecast: Float64Array, isForecast = true): TimingScore {
  const { periodsPerYear } = problem;
  const [returns, errors] = [timingReturns(problem, forecast), errorsOf(problem, forecast)];
  const market = scored(problem, problem.target);
  const { sharpe, rSquared, squaredBias } = fitOf(problem, forecast);
  const meanErrors = errorsOf(problem, historicalMean(problem));
  const ifForecast = (value: number) => (isForecast ? value : null);

  const std = standardDeviation(returns);
  const { alpha, standardError, betas } = factorAlpha(returns, [market]);
  const residualStd = standardDeviation(returns.map((value, i) => value - betas[0] * market[i]));
  // Returns in units of volatility cannot be compounded, so wealth is followed at 10% volatility a year.
  const tenPercent = returns.map((value) => (value * 0.1) / Math.sqrt(periodsPerYear) / std || 0);
  return {
    ...performance(returns, periodsPerYear),
    sharpe,
    maxDrawdown: maxDrawdown(tenPercent),
    calmar: performance(tenPercent, periodsPerYear).calmar,
    rSquared: ifForecast(rSquared),
    rSquaredOverMean: ifForecast(1 - meanSquare(errors) / meanSquare(meanErrors)),
    rSquaredOfVariance: ifForecast(1 - (standardDeviation(errors) / standardDeviation(market)) ** 2),
    squaredBias: ifForecast(squaredBias),
    alpha,
    alphaStandardError: standardError,
    informationRatio: residualStd > 1e-9 * std ? (alpha / residualStd) * Math.sqrt(periodsPerYear) : null,
    netSharpe: netSharpeOf(problem, forecast, returns),
  };
}

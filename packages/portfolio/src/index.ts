export { InputError, panelFromRows, panelOfReturns } from '@factorlab/core';
export { backtest, formationDates, latestWeights, summarise, withOpeningDate } from './backtest/backtest.js';
export type {
  Backtest,
  BacktestOptions,
  BacktestSummary,
  NamedStrategy,
  Period,
  Strategy,
  StrategyContext,
} from './backtest/backtest.js';
export type { Constraints } from './problem/problem.js';
export { exponential, jamesStein, ledoitWolf, sampleMoments, shrinkage } from './estimators/moments.js';
export { recentReturns, type EstimatorOptions, type Sample } from './estimators/sample-window.js';
export { efficientFrontier, meanVariance, minVariance } from './objectives/mean-variance.js';
export type { FrontierOptions, MeanVarianceOptions, VariancePortfolio } from './objectives/mean-variance.js';
export type { Moments } from './problem/check-moments.js';
export { optimise, type OptimiserOptions } from './objectives/optimise.js';
export type { Portfolio } from './objectives/result.js';
export { maxSharpe } from './objectives/max-sharpe.js';
export { baselines, estimators, optimised, withinLimits } from './backtest/strategies.js';
export type {
  BaselineName,
  BaselineOptions,
  Estimator,
  EstimatorName,
  NamedEstimator,
  StrategyOptions,
} from './backtest/strategies.js';
export { effectiveHoldings, type Weights } from './problem/weights.js';
export { meanCvar, minCvar, type CvarOptions, type CvarPortfolio, type Outcomes } from './objectives/cvar.js';

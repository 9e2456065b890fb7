export { InputError, panelFromRows, panelOfReturns } from '@factorlab/core';
export { backtest, formationDates, latestWeights, summarise, withOpeningDate } from './backtest.js';
export type {
  Backtest,
  BacktestOptions,
  BacktestSummary,
  NamedStrategy,
  Period,
  Strategy,
  StrategyContext,
} from './backtest.js';
export type { Constraints } from './constraints.js';
export { exponential, jamesStein, ledoitWolf, sampleMoments, shrinkage } from './estimators.js';
export { recentReturns, type EstimatorOptions, type Sample } from './history.js';
export { efficientFrontier, meanVariance, minVariance } from './markowitz.js';
export type { FrontierOptions, MeanVarianceOptions, VariancePortfolio } from './markowitz.js';
export type { Moments } from './moments.js';
export { optimise, type OptimiserOptions } from './optimise.js';
export type { Portfolio } from './portfolio.js';
export { maxSharpe } from './sharpe.js';
export { baselines, estimators, optimised } from './strategies.js';
export type {
  BaselineName,
  BaselineOptions,
  Estimator,
  EstimatorName,
  NamedEstimator,
  StrategyOptions,
} from './strategies.js';
export { effectiveHoldings, type Weights } from './weights.js';
export { meanCvar, minCvar, type CvarOptions, type CvarPortfolio, type Outcomes } from './cvar.js';

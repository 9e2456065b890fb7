import { parseSettings } from '@factorlab/core';
import type { z } from 'zod';
import { buildMarket, withTarget, type Constraints, type Market } from '../problem/problem.js';
import { checkMoments, type CheckedMoments, type Moments } from '../problem/check-moments.js';
import { describe, type Portfolio } from './result.js';
import { varianceOf } from '../solvers/quadratic-program.js';
import { frontierSettings, meanVarianceSettings } from '../settings.js';
import { solve } from '../solvers/active-set/active-set.js';

export interface VariancePortfolio extends Portfolio {
  variance: number;
}

export type MeanVarianceOptions = z.input<typeof meanVarianceSettings> & Constraints;
export type FrontierOptions = z.input<typeof frontierSettings> & Constraints;

/** Maximises mean - `gamma` / 2 x variance - costs. */
export function meanVariance(distribution: Moments, options: MeanVarianceOptions = {}): VariancePortfolio {
  const { gamma } = parseSettings(meanVarianceSettings, options);
  const moments = checkMoments(distribution);
  return bestUtility(moments, buildMarket(moments.ids, moments.mean, options), gamma);
}

/** Minimises variance. With `targetReturn`, that is the efficient portfolio that earns it. */
export function minVariance(distribution: Moments, options: Constraints = {}): VariancePortfolio {
  const moments = checkMoments(distribution);
  return leastVariance(moments, buildMarket(moments.ids, moments.mean, options));
}

/** Portfolios of least variance at evenly spaced net returns, from the least risky to the most rewarding. */
export function efficientFrontier(distribution: Moments, options: FrontierOptions = {}): VariancePortfolio[] {
  const { points } = parseSettings(frontierSettings, options);
  const moments = checkMoments(distribution);
  const market = buildMarket(moments.ids, moments.mean, options);
  const safest = leastVariance(moments, market);
  const low = safest.mean - safest.cost;
  const high = bestUtility(moments, market, 0).objective;
  return Array.from({ length: points }, (_, i) =>
    i === 0 ? safest : leastVariance(moments, withTarget(market, low + ((high - low) * i) / (points - 1))),
  );
}

export function bestUtility(moments: CheckedMoments, market: Market, gamma: number): VariancePortfolio {
  const portfolio = optimum(moments, market, market.gain, gamma);
  return { ...portfolio, objective: portfolio.mean - portfolio.cost - (gamma / 2) * portfolio.variance };
}

export function leastVariance(moments: CheckedMoments, market: Market): VariancePortfolio {
  const portfolio = optimum(moments, market, new Float64Array(market.gain.length), 2);
  return { ...portfolio, objective: portfolio.variance };
}

function optimum(
  { mean, covariance, volatility }: CheckedMoments,
  market: Market,
  gain: Float64Array,
  gamma: number,
) {
  const { x, gap } = solve(market.region, { gain, gamma, covariance, volatility });
  const portfolio = describe(market, mean, x);
  return { ...portfolio, gap, variance: varianceOf(covariance, portfolio.weights) };
}

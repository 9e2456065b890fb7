import { parseSettings } from '@factorlab/core';
import type { z } from 'zod';
import { buildProblem, withTarget, type Constraints, type Problem } from '../problem/problem.js';
import { checkMoments, type CheckedMoments, type Moments } from '../problem/check-moments.js';
import { toPortfolio, type Portfolio } from './result.js';
import { varianceOf } from '../solvers/quadratic-program.js';
import { frontierSettings, meanVarianceSettings } from '../settings.js';
import { solveActiveSet } from '../solvers/active-set/active-set.js';

export interface VariancePortfolio extends Portfolio {
  variance: number;
}

export type MeanVarianceOptions = z.input<typeof meanVarianceSettings> & Constraints;
export type FrontierOptions = z.input<typeof frontierSettings> & Constraints;

/** Maximises mean - `gamma` / 2 x variance - costs. */
export function meanVariance(distribution: Moments, options: MeanVarianceOptions = {}): VariancePortfolio {
  const { gamma } = parseSettings(meanVarianceSettings, options);
  const moments = checkMoments(distribution);
  return maximiseUtility(moments, buildProblem(moments.ids, moments.mean, options), gamma);
}

/** Minimises variance. With `targetReturn`, that is the efficient portfolio that earns it. */
export function minVariance(distribution: Moments, options: Constraints = {}): VariancePortfolio {
  const moments = checkMoments(distribution);
  return minimiseVariance(moments, buildProblem(moments.ids, moments.mean, options));
}

/** Portfolios of least variance at evenly spaced net returns, from the least risky to the most rewarding. */
export function efficientFrontier(distribution: Moments, options: FrontierOptions = {}): VariancePortfolio[] {
  const { points } = parseSettings(frontierSettings, options);
  const moments = checkMoments(distribution);
  const problem = buildProblem(moments.ids, moments.mean, options);
  const safest = minimiseVariance(moments, problem);
  const low = safest.mean - safest.cost;
  const high = maximiseUtility(moments, problem, 0).objective;
  return Array.from({ length: points }, (_, i) =>
    i === 0
      ? safest
      : minimiseVariance(moments, withTarget(problem, low + ((high - low) * i) / (points - 1))),
  );
}

export function maximiseUtility(moments: CheckedMoments, problem: Problem, gamma: number): VariancePortfolio {
  const portfolio = optimum(moments, problem, problem.linearTerm, gamma);
  return { ...portfolio, objective: portfolio.mean - portfolio.cost - (gamma / 2) * portfolio.variance };
}

export function minimiseVariance(moments: CheckedMoments, problem: Problem): VariancePortfolio {
  const portfolio = optimum(moments, problem, new Float64Array(problem.linearTerm.length), 2);
  return { ...portfolio, objective: portfolio.variance };
}

function optimum(
  { mean, covariance, volatility }: CheckedMoments,
  problem: Problem,
  linearTerm: Float64Array,
  gamma: number,
) {
  const { x, gap } = solveActiveSet(problem.feasibleSet, { linearTerm, gamma, covariance, volatility });
  const portfolio = toPortfolio(problem, mean, x);
  return { ...portfolio, gap, variance: varianceOf(covariance, portfolio.weights) };
}

import { parseOptions } from '@factorlab/core';
import { buildProblem, withTarget, type Problem } from '../problem/problem.js';
import { checkMoments, type CheckedMoments, type Moments } from '../problem/check-moments.js';
import { toPortfolio, type Portfolio } from './result.js';
import { varianceOf } from '../solvers/quadratic-program.js';
import { optionSchemas, type OptionsOf, type SettingsOf } from '../settings.js';
import { solvers } from '../solvers/index.js';

export interface VariancePortfolio extends Portfolio {
  variance: number;
}

export type MeanVarianceOptions = OptionsOf<'meanVariance'>;
export type FrontierOptions = OptionsOf<'efficientFrontier'>;
type QuadraticProblem = Problem<SettingsOf<'minVariance'>>;

/** Maximises mean - `gamma` / 2 x variance - costs. */
export function meanVariance(distribution: Moments, options: MeanVarianceOptions = {}): VariancePortfolio {
  const { gamma, ...settings } = parseOptions(optionSchemas.meanVariance, options);
  const moments = checkMoments(distribution);
  return maximiseUtility(moments, buildProblem(moments.ids, moments.mean, settings), gamma);
}

/** Minimises variance. With `targetReturn`, that is the efficient portfolio that earns it. */
export function minVariance(
  distribution: Moments,
  options: OptionsOf<'minVariance'> = {},
): VariancePortfolio {
  const settings = parseOptions(optionSchemas.minVariance, options);
  const moments = checkMoments(distribution);
  return minimiseVariance(moments, buildProblem(moments.ids, moments.mean, settings));
}

/** Portfolios of least variance at evenly spaced net returns, from the least risky to the most rewarding. */
export function efficientFrontier(distribution: Moments, options: FrontierOptions = {}): VariancePortfolio[] {
  const { points, ...settings } = parseOptions(optionSchemas.efficientFrontier, options);
  const moments = checkMoments(distribution);
  const problem = buildProblem(moments.ids, moments.mean, settings);
  const safest = minimiseVariance(moments, problem);
  const low = safest.mean - safest.cost;
  const high = maximiseReturn(moments, problem).objective;
  return Array.from({ length: points }, (_, i) =>
    i === 0
      ? safest
      : minimiseVariance(moments, withTarget(problem, low + ((high - low) * i) / (points - 1))),
  );
}

export function maximiseUtility(
  moments: CheckedMoments,
  problem: QuadraticProblem,
  gamma: number,
): VariancePortfolio {
  const portfolio = optimum(moments, problem, problem.linearTerm, gamma);
  return { ...portfolio, objective: portfolio.mean - portfolio.cost - (gamma / 2) * portfolio.variance };
}

/** A linear program, whose value must be exactly attainable. So it takes simplex steps, whatever the `solver`. */
export function maximiseReturn(moments: CheckedMoments, problem: QuadraticProblem): VariancePortfolio {
  return maximiseUtility(moments, { ...problem, settings: { ...problem.settings, solver: 'active-set' } }, 0);
}

export function minimiseVariance(moments: CheckedMoments, problem: QuadraticProblem): VariancePortfolio {
  const portfolio = optimum(moments, problem, new Float64Array(problem.linearTerm.length), 2);
  return { ...portfolio, objective: portfolio.variance };
}

function optimum(
  { mean, covariance, volatility }: CheckedMoments,
  problem: QuadraticProblem,
  linearTerm: Float64Array,
  gamma: number,
) {
  const { x, gap } = solvers[problem.settings.solver](problem.feasibleSet, {
    linearTerm,
    gamma,
    covariance,
    volatility,
  });
  const portfolio = toPortfolio(problem, mean, x);
  return { ...portfolio, gap, variance: varianceOf(covariance, portfolio.weights) };
}

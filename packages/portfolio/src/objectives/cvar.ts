import {
  dot,
  expectedShortfall,
  InputError,
  matVec,
  parseSettings,
  quantile,
  sum,
  transpose,
  valueAtRisk,
} from '@factorlab/core';
import type { z } from 'zod';
import { checkFeasible, uncertified } from '../solvers/duality-gap.js';
import { buildMarket, type Constraints } from '../problem/problem.js';
import { checkSample } from '../estimators/moments.js';
import { describe, type Portfolio } from './result.js';
import { linear } from '../solvers/quadratic-program.js';
import { cvarSettings } from '../settings.js';
import { METHODS, solveShortfall } from '../solvers/cvar-lp.js';
import { solve } from '../solvers/active-set/active-set.js';
import { checkByAsset } from '../problem/weights.js';

/** A `Distribution` or a `Sample`. Without `mean`, the scenarios' own mean is used. */
export interface Outcomes {
  ids: readonly string[];
  mean?: ArrayLike<number>;
  scenarios?: ArrayLike<number>;
}

export type CvarOptions = z.input<typeof cvarSettings> & Constraints;

/** Both risks are losses before costs, at `cvarLevel`. */
export interface CvarPortfolio extends Portfolio {
  cvar: number;
  valueAtRisk: number;
}

/** How large the optimality gap may be, as a share of the size of the riskiest asset's returns. */
const OPTIMAL = 1e-8;

/** Maximises mean - `cvarAversion` x CVaR - costs over equally likely scenarios. */
export async function meanCvar(outcomes: Outcomes, options: CvarOptions = {}): Promise<CvarPortfolio> {
  return optimum(outcomes, options, 1, parseSettings(cvarSettings, options).cvarAversion);
}

/** Minimises CVaR over equally likely scenarios. */
export async function minCvar(
  outcomes: Outcomes,
  options: Omit<CvarOptions, 'cvarAversion'> = {},
): Promise<CvarPortfolio> {
  const portfolio = await optimum(outcomes, options, 0, 1);
  return { ...portfolio, objective: portfolio.cvar };
}

/** Maximises `reward` x (mean - costs) - `aversion` x CVaR. */
async function optimum(outcomes: Outcomes, options: CvarOptions, reward: number, aversion: number) {
  const { cvarLevel } = parseSettings(cvarSettings, options);
  const { ids } = outcomes;
  if (!outcomes.scenarios) {
    throw new InputError(
      'CVaR needs scenarios, and this forecast has only a mean and a covariance. Use `scenarios`, the empirical estimator or a diffusion model, or choose another `objective`.',
    );
  }
  const scenarios = checkSample({ ids, scenarios: outcomes.scenarios });
  const assets = ids.length;
  const draws = scenarios.length / assets;
  const byAsset = transpose(scenarios, draws);
  const even = new Float64Array(draws).fill(1 / draws);
  if (outcomes.mean) checkByAsset(ids, outcomes.mean, 'means');
  const mean = outcomes.mean ? new Float64Array(outcomes.mean) : matVec(byAsset, even);
  const market = buildMarket(ids, mean, options);
  const { region } = market;
  const gain = market.gain.map((value) => reward * value);
  const bestLinear = (slope: Float64Array) => solve(region, linear(slope, assets));

  // HiGHS has absolute tolerances, so it is given returns and an objective of about 1.
  const sizes = matVec(byAsset.map(Math.abs), even).filter((size) => size > 0);
  const unit = quantile(sizes, 0.1) || 1;
  const total = reward + aversion;
  const tail = (1 - cvarLevel) * draws;
  const scaled = {
    gain: gain.map((value) => value / unit / total),
    aversion: aversion / total,
    scenarios: scenarios.map((value) => value / unit),
    assets,
    tail,
  };
  const start = bestLinear(gain).x;
  const scale = Math.max(total * Math.max(unit, ...sizes), ...gain.map(Math.abs));

  // CVaR is the worst mean loss under any odds that put at most 1 / tail on a scenario. So one such set of odds gives
  // a linear objective that lies above the true one, and our own solver finds its maximum.
  function certified({ x, prices }: { x: Float64Array; prices: Float64Array }): CvarPortfolio {
    checkFeasible(region, x);
    const portfolio = describe(market, mean, x);
    const returns = matVec(scenarios, portfolio.weights);
    const cvar = expectedShortfall(returns, cvarLevel);
    const stressed = matVec(byAsset, asOdds(prices, 1 / tail));
    const slope = gain.map((value, j) => value + aversion * stressed[region.asset[j]]);
    const ceiling = bestLinear(slope);
    const gap = dot(slope, ceiling.x) + ceiling.gap - (dot(gain, x) - aversion * cvar);
    if (!(gap <= OPTIMAL * scale * sum(x.map(Math.abs))))
      throw uncertified(`it may be ${gap} short of optimal`);
    return {
      ...portfolio,
      objective: reward * (portfolio.mean - portfolio.cost) - aversion * cvar,
      gap: Math.max(gap, 0),
      cvar,
      valueAtRisk: valueAtRisk(returns, cvarLevel),
    };
  }

  let failure: unknown;
  for (const method of METHODS) {
    try {
      return certified(await solveShortfall(region, scaled, start, method));
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** Probabilities in proportion to the prices, nudged so that none is negative or above `most`. */
function asOdds(prices: Float64Array, most: number): Float64Array {
  const positive = prices.map((price) => Math.max(price, 0));
  const total = sum(positive) || 1;
  const capped = positive.map((price) => Math.min(price / total, most));
  const share = (1 - sum(capped)) / (most * prices.length - sum(capped));
  return capped.map((odds) => odds + share * (most - odds));
}

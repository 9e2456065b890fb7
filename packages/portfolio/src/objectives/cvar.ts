import {
  dot,
  expectedShortfall,
  InputError,
  matVec,
  parseOptions,
  quantile,
  sum,
  transpose,
  valueAtRisk,
} from '@factorlab/core';
import { checkFeasible, uncertified } from '../solvers/duality-gap.js';
import { buildProblem } from '../problem/problem.js';
import { checkSample } from '../estimators/moments.js';
import { toPortfolio, type Portfolio } from './result.js';
import { linearObjective } from '../solvers/quadratic-program.js';
import { optionSchemas, type OptionsOf, type SettingsOf } from '../settings.js';
import { HIGHS_METHODS, solveCvarProgram } from '../solvers/cvar-lp.js';
import { solveActiveSet } from '../solvers/active-set/active-set.js';
import { checkByAsset } from '../problem/weights.js';

/** A `Distribution` or a `Sample`. Without `mean`, the scenarios' own mean is used. */
export interface Outcomes {
  ids: readonly string[];
  mean?: ArrayLike<number>;
  scenarios?: ArrayLike<number>;
}

export type CvarOptions = OptionsOf<'meanCvar'>;

/** Both risks are losses before costs, at `cvarLevel`. */
export interface CvarPortfolio extends Portfolio {
  cvar: number;
  valueAtRisk: number;
}

/** The largest duality gap, as a share of the riskiest asset's mean absolute return: 100 times HiGHS's tolerances. */
const OPTIMALITY_TOLERANCE = 1e-8;

/** Maximises mean - `cvarAversion` x CVaR - costs over equally likely scenarios. */
export async function meanCvar(outcomes: Outcomes, options: CvarOptions = {}): Promise<CvarPortfolio> {
  const settings = parseOptions(optionSchemas.meanCvar, options);
  return optimum(outcomes, settings, 1, settings.cvarAversion);
}

/** Minimises CVaR over equally likely scenarios. */
export async function minCvar(
  outcomes: Outcomes,
  options: OptionsOf<'minCvar'> = {},
): Promise<CvarPortfolio> {
  const portfolio = await optimum(outcomes, parseOptions(optionSchemas.minCvar, options), 0, 1);
  return { ...portfolio, objective: portfolio.cvar };
}

/** Maximises `reward` x (mean - costs) - `aversion` x CVaR. */
async function optimum(
  outcomes: Outcomes,
  settings: SettingsOf<'minCvar'>,
  reward: number,
  aversion: number,
) {
  const { cvarLevel } = settings;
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
  const uniform = new Float64Array(draws).fill(1 / draws);
  if (outcomes.mean) checkByAsset(ids, outcomes.mean, 'means');
  const mean = outcomes.mean ? new Float64Array(outcomes.mean) : matVec(byAsset, uniform);
  const problem = buildProblem(ids, mean, settings);
  const { feasibleSet } = problem;
  const linearTerm = problem.linearTerm.map((value) => reward * value);
  const maximiseLinear = (coefficients: Float64Array) =>
    solveActiveSet(feasibleSet, linearObjective(coefficients, assets));

  // HiGHS has absolute tolerances, so it is given returns and an objective of about 1.
  const sizes = matVec(byAsset.map(Math.abs), uniform).filter((size) => size > 0);
  const unit = quantile(sizes, 0.1) || 1;
  const total = reward + aversion;
  const tail = (1 - cvarLevel) * draws;
  const scaled = {
    linearTerm: linearTerm.map((value) => value / unit / total),
    aversion: aversion / total,
    scenarios: scenarios.map((value) => value / unit),
    assets,
    tail,
  };
  const start = maximiseLinear(linearTerm).x;
  const scale = Math.max(total * Math.max(unit, ...sizes), ...linearTerm.map(Math.abs));

  // CVaR's dual form is the worst mean loss over its risk envelope: all probabilities of at most 1 / tail. So any
  // point of the envelope gives a linear objective above the true one, whose maximum bounds the optimum.
  function certified({ x, duals }: { x: Float64Array; duals: Float64Array }): CvarPortfolio {
    checkFeasible(feasibleSet, x);
    const portfolio = toPortfolio(problem, mean, x);
    const returns = matVec(scenarios, portfolio.weights);
    const cvar = expectedShortfall(returns, cvarLevel);
    const stressed = matVec(byAsset, toRiskEnvelope(duals, 1 / tail));
    const coefficients = linearTerm.map((value, j) => value + aversion * stressed[feasibleSet.asset[j]]);
    const upperBound = maximiseLinear(coefficients);
    const gap = dot(coefficients, upperBound.x) + upperBound.gap - (dot(linearTerm, x) - aversion * cvar);
    if (!(gap <= OPTIMALITY_TOLERANCE * scale * sum(x.map(Math.abs))))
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
  for (const method of HIGHS_METHODS) {
    try {
      return certified(await solveCvarProgram(feasibleSet, scaled, start, method));
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** Probabilities in proportion to the duals, adjusted so that none is negative or above `cap`. */
function toRiskEnvelope(duals: Float64Array, cap: number): Float64Array {
  const positive = duals.map((dual) => Math.max(dual, 0));
  const total = sum(positive) || 1;
  const capped = positive.map((dual) => Math.min(dual / total, cap));
  const share = (1 - sum(capped)) / (cap * duals.length - sum(capped));
  return capped.map((probability) => probability + share * (cap - probability));
}

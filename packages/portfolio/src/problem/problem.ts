import { BASIS_POINT, dot, InputError, sum } from '@factorlab/core';
import type { z } from 'zod';
import { groupBounds, formatNumber, weightBounds, type ProblemSettings } from './bounds.js';
import type { FeasibleSet, LinearConstraint } from '../solvers/quadratic-program.js';
import type { problemSettings } from '../settings.js';
import { byId, checkByAsset, type Weights } from './weights.js';

export type Constraints = z.input<typeof problemSettings>;

/** Constraints and costs in the solver's terms. The expected return net of costs is `linearTerm` . x - `fixedCost`. */
export interface Problem<Settings extends ProblemSettings = ProblemSettings> {
  ids: readonly string[];
  feasibleSet: FeasibleSet;
  linearTerm: Float64Array;
  fixedCost: number;
  settings: Settings;
}

/** A variable of the solver. Its `side` is 1 if a rise is a purchase, -1 if a fall is a sale, and 0 if neither matters. */
interface Variable {
  asset: number;
  lower: number;
  upper: number;
  start: number;
  side: number;
}

export function buildProblem<Settings extends ProblemSettings>(
  ids: readonly string[],
  mean: Float64Array,
  settings: Settings,
): Problem<Settings> {
  const { held, maxTurnover, targetReturn } = settings;
  checkHeld(held);
  const [buy, sell] = [settings.buyCost * BASIS_POINT, settings.sellCost * BASIS_POINT];
  const tradesMatter = buy > 0 || sell > 0 || maxTurnover !== undefined;
  const { boundsName, ...bounds } = weightBounds(ids, settings);
  const { variables, forced } = splitWeights(ids, bounds, tradesMatter ? held : undefined);
  const each = (value: (variable: Variable) => number) => new Float64Array(variables.map(value));
  const start = each((variable) => variable.start);

  const rows: LinearConstraint[] = [{ name: 'the budget', coefficients: each(() => 1), min: 1, max: 1 }];
  for (const { members, ...group } of groupBounds(ids, settings)) {
    rows.push({ ...group, coefficients: each(({ asset }) => Number(members.has(asset))) });
  }
  if (maxTurnover !== undefined) {
    rows.push(
      turnoverRow(
        maxTurnover,
        each(({ side }) => side),
        start,
        sum(forced.map(Math.abs)),
      ),
    );
  }
  const feasibleSet = {
    asset: new Int32Array(variables.map(({ asset }) => asset)),
    lower: each(({ lower }) => lower),
    upper: each(({ upper }) => upper),
    start,
    rows,
    boundsName,
  };

  const cost = each(({ side }) => (side > 0 ? buy : side * sell));
  const linearTerm = cost.map((charge, j) => mean[feasibleSet.asset[j]] - charge);
  const fixedCost = sum(forced.map((change) => (change > 0 ? buy : -sell) * change)) - dot(cost, start);
  const problem = { ids, feasibleSet, linearTerm, fixedCost, settings };
  return targetReturn === undefined ? problem : withTarget(problem, targetReturn);
}

/**
 * Splits each weight at its holding into a part below and a part above, which makes costs and turnover linear. Without
 * `held`, a weight is one part. `forced` are the trades that happen whatever is chosen: into an asset's bounds, or out
 * of an asset that is not on offer.
 */
function splitWeights(
  ids: readonly string[],
  { min, max }: Record<'min' | 'max', Float64Array>,
  held?: Weights,
) {
  const holdings = held ? byId(held) : new Map<string, number>();
  const variables: Variable[] = [];
  const forced = ids.map((id, asset) => {
    const holding = holdings.get(id) ?? 0;
    holdings.delete(id);
    const lower = min[asset];
    const upper = max[asset];
    const start = Math.max(lower, Math.min(upper, holding));
    if (!held) variables.push({ asset, lower, upper, start, side: 0 });
    else {
      if (start !== 0 || lower < 0) variables.push({ asset, lower, upper: start, start, side: -1 });
      variables.push({ asset, lower: 0, upper: upper - start, start: 0, side: 1 });
    }
    return start - holding;
  });
  for (const holding of holdings.values()) forced.push(-holding);
  return { variables, forced };
}

function turnoverRow(
  limit: number,
  sides: Float64Array,
  start: Float64Array,
  forced: number,
): LinearConstraint {
  const needed = forced + Math.abs(1 - sum(start));
  const note =
    needed > limit ? `, when it takes ${formatNumber(needed)} just to be invested within the bounds` : '';
  const max = limit - forced + dot(sides, start);
  return { name: `\`maxTurnover\` of ${limit}${note}`, coefficients: sides, min: -Infinity, max };
}

/** The problem with a floor on the expected return net of costs. */
export function withTarget<Given extends Problem>(problem: Given, target: number): Given {
  const scale = Math.max(...problem.linearTerm.map(Math.abs)) || 1;
  const row = {
    name: `\`targetReturn\` of ${target}`,
    coefficients: problem.linearTerm.map((value) => value / scale),
    min: (target + problem.fixedCost) / scale,
    max: Infinity,
  };
  return { ...problem, feasibleSet: { ...problem.feasibleSet, rows: [...problem.feasibleSet.rows, row] } };
}

function checkHeld(held: Weights): void {
  checkByAsset(held?.ids, held?.weights, 'holdings');
  const { weights } = held;
  if (sum(weights) > 1.01) {
    throw new InputError(
      `The holdings add up to ${formatNumber(sum(weights))}. Give them as shares of wealth, 0.05 for 5%.`,
    );
  }
  const gross = sum(Array.from(weights, Math.abs));
  if (sum(weights) < 0.99 && gross > 20) {
    throw new InputError(
      `The holdings' sizes add up to ${formatNumber(gross)}. Give them as shares of wealth, 0.05 for 5%.`,
    );
  }
}

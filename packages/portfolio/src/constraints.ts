import { InputError, parseSettings, quoteNames, sum } from '@factorlab/core';
import { z } from 'zod';
import type { Region, Row } from './program.js';
import { constraintSettings } from './settings.js';
import { BASIS_POINT, byId, checkByAsset, type Weights } from './weights.js';

const limit = z.strictObject({
  /** What an error message calls it. */
  name: z.string().optional(),
  ids: z.array(z.string()).readonly(),
  min: z.number().optional(),
  max: z.number().optional(),
});

const schema = constraintSettings.extend({
  /** Limits on each of the named assets, in place of `minWeight` and `maxWeight`. */
  bounds: z.array(limit).readonly().default([]),
  /** Limits on the total weight of the named assets. Groups may overlap. */
  groups: z.array(limit).readonly().default([]),
});

export type Constraints = z.input<typeof schema> & {
  /** The portfolio before trading; all cash by default. An asset that is held but not on offer is sold. */
  held?: Weights;
};

type Settings = z.output<typeof schema>;

/** Constraints and costs in the solver's terms. The expected return net of costs is `gain` . x - `fixedCost`. */
export interface Market {
  ids: readonly string[];
  region: Region;
  gain: Float64Array;
  fixedCost: number;
  /** Each variable's part in the cost of trading. */
  cost: Float64Array;
  held: Weights;
  settings: Settings;
}

const show = (value: number) => String(Number(value.toPrecision(10)));

/**
 * Where trading matters, each weight is split at its holding into a part below, whose fall is a sale, and a part above,
 * whose rise is a purchase. Costs and turnover are then linear.
 */
export function buildMarket(ids: readonly string[], mean: Float64Array, constraints: Constraints): Market {
  const settings = parseSettings(schema, constraints);
  const held = constraints.held ?? { ids: [], weights: [] };
  checkHeld(held);
  const { min, max, boundsName } = weightBounds(ids, settings);
  const holdings = byId(held);
  const { maxTurnover, targetReturn } = settings;
  const [buy, sell] = [settings.buyCost * BASIS_POINT, settings.sellCost * BASIS_POINT];
  const split = buy > 0 || sell > 0 || maxTurnover !== undefined;

  const parts: { asset: number; lower: number; upper: number; start: number; side: number }[] = [];
  // The trades that happen whatever is chosen: into an asset's bounds, or out of an asset that is not on offer.
  const forced: number[] = [];
  ids.forEach((id, asset) => {
    const holding = split ? (holdings.get(id) ?? 0) : 0;
    const start = Math.max(min[asset], Math.min(max[asset], holding));
    holdings.delete(id);
    forced.push(start - holding);
    if (!split) return parts.push({ asset, lower: min[asset], upper: max[asset], start, side: 0 });
    if (start !== 0 || min[asset] < 0)
      parts.push({ asset, lower: min[asset], upper: start, start, side: -1 });
    parts.push({ asset, lower: 0, upper: max[asset] - start, start: 0, side: 1 });
  });
  for (const holding of holdings.values()) forced.push(-holding);
  const each = (value: (part: (typeof parts)[number]) => number) => new Float64Array(parts.map(value));

  const rows: Row[] = [{ name: 'the budget', coefficients: each(() => 1), min: 1, max: 1 }];
  settings.groups.forEach((group, g) => {
    const name = `group ${JSON.stringify(group.name ?? g + 1)}`;
    const members = new Set(positions(ids, group.ids, name));
    const { min = -Infinity, max = Infinity } = group;
    if (min > max)
      throw new InputError(`The least weight of ${name}, ${min}, is above its greatest, ${max}.`);
    const range = [min > -Infinity && `at least ${min}`, max < Infinity && `at most ${max}`].filter(Boolean);
    const coefficients = each(({ asset }) => Number(members.has(asset)));
    rows.push({ name: `${name} ${range.join(' and ')}`, coefficients, min, max });
  });
  if (maxTurnover !== undefined) {
    const unavoidable = sum(forced.map(Math.abs));
    const needed = unavoidable + Math.abs(1 - sum(each(({ start }) => start)));
    const note =
      needed > maxTurnover ? `, when it takes ${show(needed)} just to be invested within the bounds` : '';
    rows.push({
      name: `\`maxTurnover\` of ${maxTurnover}${note}`,
      coefficients: each(({ side }) => side),
      min: -Infinity,
      max: maxTurnover - unavoidable + sum(each(({ side, start }) => side * start)),
    });
  }

  const cost = each(({ side }) => (side > 0 ? buy : side * sell));
  const start = each((part) => part.start);
  const forcedCost = sum(forced.map((change) => (change > 0 ? buy * change : -sell * change)));
  const market = {
    ids,
    region: {
      asset: new Int32Array(parts.map(({ asset }) => asset)),
      lower: each(({ lower }) => lower),
      upper: each(({ upper }) => upper),
      start,
      rows,
      boundsName,
    },
    gain: cost.map((charge, j) => mean[parts[j].asset] - charge),
    fixedCost: forcedCost - sum(cost.map((charge, j) => charge * start[j])),
    cost,
    held,
    settings,
  };
  return targetReturn === undefined ? market : withTarget(market, targetReturn);
}

/** The market with a floor on the expected return net of costs. */
export function withTarget(market: Market, target: number): Market {
  const scale = Math.max(...market.gain.map(Math.abs)) || 1;
  const row = {
    name: `\`targetReturn\` of ${target}`,
    coefficients: market.gain.map((gain) => gain / scale),
    min: (target + market.fixedCost) / scale,
    max: Infinity,
  };
  return { ...market, region: { ...market.region, rows: [...market.region.rows, row] } };
}

function checkHeld({ ids, weights }: Weights): void {
  checkByAsset(ids, weights, 'holdings');
  if (sum(weights) > 1.01) {
    throw new InputError(
      `The holdings add up to ${show(sum(weights))}. Give them as shares of wealth, 0.05 for 5%.`,
    );
  }
}

function positions(ids: readonly string[], wanted: readonly string[], owner: string): number[] {
  const position = new Map(ids.map((id, i) => [id, i]));
  const unknown = wanted.filter((id) => !position.has(id));
  if (unknown.length > 0) {
    throw new InputError(`There is no asset ${quoteNames(unknown)}, named in ${owner}. Check the spelling.`);
  }
  return wanted.map((id) => position.get(id) ?? -1);
}

/** Each asset's least and greatest weight. The budget gives an upper bound where the user does not. */
function weightBounds(ids: readonly string[], { minWeight, maxWeight, bounds }: Settings) {
  const min = new Float64Array(ids.length).fill(minWeight);
  const max = new Float64Array(ids.length).fill(maxWeight ?? Infinity);
  for (const bound of bounds) {
    for (const i of positions(ids, bound.ids, '`bounds`'))
      [min[i], max[i]] = [bound.min ?? min[i], bound.max ?? max[i]];
  }
  const own = bounds.length > 0 ? ' and `bounds`' : '';
  const boundsName = `\`minWeight\` of ${minWeight}${maxWeight === undefined ? '' : `, \`maxWeight\` of ${maxWeight}`}${own}`;
  const crossed = ids.filter((_, i) => min[i] > max[i]);
  if (crossed.length > 0) {
    throw new InputError(
      `The lower bound of ${quoteNames(crossed)} is above the upper, given ${boundsName}.`,
    );
  }
  const [least, most] = [sum(min), sum(max)];
  if (most < 1 - 1e-11) {
    throw new InputError(
      `The upper bounds of the ${ids.length} assets sum to ${show(most)}, which is less than 1. Raise \`maxWeight\`${own}.`,
    );
  }
  if (least > 1 + 1e-11) {
    throw new InputError(
      `The lower bounds of the ${ids.length} assets sum to ${show(least)}, which is more than 1. Lower \`minWeight\`${own}.`,
    );
  }
  return { min, max: max.map((bound, i) => Math.min(bound, min[i] + Math.max(0, 1 - least))), boundsName };
}

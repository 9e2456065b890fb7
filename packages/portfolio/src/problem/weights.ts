import {
  checkFlat,
  describeValue,
  InputError,
  quoteNames,
  sum,
  tradingCost,
  type Costs,
} from '@factorlab/core';

/** Shares of wealth, in the order of `ids`. */
export interface Weights {
  ids: readonly string[];
  weights: ArrayLike<number>;
}

export function checkIds(ids: readonly string[], what: string): void {
  if (!(Array.isArray as (value: unknown) => boolean)(ids))
    throw new InputError(`The ${what} need \`ids\`, an array of strings, but got ${describeValue(ids)}.`);
  if (new Set(ids).size === ids.length) return;
  const repeated = new Set(ids.filter((id, i) => ids.indexOf(id) < i));
  throw new InputError(`The ${what} list ${quoteNames([...repeated])} more than once. Give each asset once.`);
}

/** Checks that there is one finite number for each id, and that no id repeats. `what` names the numbers. */
export function checkByAsset(ids: readonly string[], values: ArrayLike<number>, what: string): void {
  checkIds(ids, what);
  checkFlat(values, `The ${what}`);
  if (values.length !== ids.length) {
    throw new InputError(`There are ${ids.length} assets but ${values.length} ${what}.`);
  }
  const unknown = ids.filter((_, i) => !Number.isFinite(values[i]));
  if (unknown.length > 0) {
    throw new InputError(
      `The ${what} have no finite number for ${quoteNames(unknown)}. Supply one, or leave the asset out.`,
    );
  }
}

/** The weights that are not zero, by id. */
export function byId({ ids, weights }: Weights): Map<string, number> {
  const held = new Map<string, number>();
  ids.forEach((id, i) => weights[i] !== 0 && held.set(id, weights[i]));
  return held;
}

/** The number of equal positions that would be as concentrated: 1 / sum(w^2) for a long-only portfolio. */
export function effectiveHoldings(weights: ArrayLike<number>): number {
  const sizes = Float64Array.from(weights, Math.abs);
  return sum(sizes) ** 2 / sum(sizes.map((size) => size ** 2));
}

/** The shares of wealth bought and sold to get from one portfolio to another, and what that costs. */
export function trade(from: Weights, to: Weights, costs: Costs) {
  const changes = byId(to);
  from.ids.forEach((id, i) => changes.set(id, (changes.get(id) ?? 0) - from.weights[i]));
  return tradingCost(changes.values(), costs);
}

import { InputError, quoteNames, sum } from '@factorlab/core';
import type { z } from 'zod';
import type { problemSettings } from '../settings.js';

export type ProblemSettings = z.output<typeof problemSettings>;

/** A number for a message, without the noise in its last digits. */
export const formatNumber = (value: number) => String(Number(value.toPrecision(10)));

function positions(ids: readonly string[], wanted: readonly string[], owner: string): number[] {
  const position = new Map(ids.map((id, i) => [id, i]));
  const unknown = wanted.filter((id) => !position.has(id));
  if (unknown.length > 0) {
    throw new InputError(`There is no asset ${quoteNames(unknown)}, named in ${owner}. Check the spelling.`);
  }
  return wanted.map((id) => position.get(id) ?? -1);
}

/**
 * Refuses limits that were meant as percent. A limit a little over what weights can reach may have been worked out by
 * a program, and with short sales a larger one may be leverage. Either is believed only if that many percent in each
 * asset would not fill the budget. With short sales, 100 or more stands for no limit. The thresholds are judgements.
 */
function refusePercent(
  assets: number,
  { minWeight, maxWeight, maxTurnover, bounds, groups }: ProblemSettings,
): void {
  const isLongOnly = minWeight >= 0 && bounds.every(({ min = 0 }) => min >= 0);
  const check = (name: string, limit = 0, isEachAsset = true, reach = 1) => {
    const size = Math.abs(limit) / reach;
    const fills = size * assets >= 100;
    const isPercent = isLongOnly
      ? size >= 2 || (size > 1 && isEachAsset && fills)
      : size > 2 && size < 100 && (fills || !isEachAsset);
    if (!isPercent) return;
    throw new InputError(
      `${name} is ${limit}, which is ${formatNumber(100 * limit)}% and looks like percent. Write ${limit}% as ${formatNumber(limit / 100)} or ${limit}%.`,
    );
  };
  check('`minWeight`', minWeight);
  check('`maxWeight`', maxWeight);
  check('`maxTurnover`', maxTurnover, false, 2);
  for (const { ids, min, max } of bounds)
    if (min !== max)
      for (const limit of [min, max]) check(`A limit in \`bounds\` on ${quoteNames(ids)}`, limit);
  for (const { name, ids, min, max } of groups)
    for (const limit of [min, max])
      check(`A limit on group ${quoteNames(name ? [name] : ids)}`, limit, false);
}

/** Each asset's least and greatest weight. The budget gives an upper bound where the user does not. */
export function weightBounds(ids: readonly string[], limits: ProblemSettings) {
  refusePercent(ids.length, limits);
  const { minWeight, maxWeight, bounds } = limits;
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
  const [minTotal, maxTotal] = [sum(min), sum(max)];
  if (maxTotal < 1 - 1e-11) {
    throw new InputError(
      `The upper bounds of the ${ids.length} assets sum to ${formatNumber(maxTotal)}, which is less than 1. Raise \`maxWeight\`${own}.`,
    );
  }
  if (minTotal > 1 + 1e-11) {
    throw new InputError(
      `The lower bounds of the ${ids.length} assets sum to ${formatNumber(minTotal)}, which is more than 1. Lower \`minWeight\`${own}.`,
    );
  }
  return { min, max: max.map((bound, i) => Math.min(bound, min[i] + Math.max(0, 1 - minTotal))), boundsName };
}

/** Each group's members and range, with a description for messages. */
export function groupBounds(ids: readonly string[], { groups }: ProblemSettings) {
  return groups.map(({ min = -Infinity, max = Infinity, ...group }, g) => {
    const name = `group ${JSON.stringify(group.name ?? g + 1)}`;
    if (min > max)
      throw new InputError(`The least weight of ${name}, ${min}, is above its greatest, ${max}.`);
    const range = [min > -Infinity && `at least ${min}`, max < Infinity && `at most ${max}`].filter(Boolean);
    return {
      name: `${name} ${range.join(' and ')}`,
      members: new Set(positions(ids, group.ids, name)),
      min,
      max,
    };
  });
}

// Each row's return, from its asset's total-return index.
import { MAX_CLOSURE_DAYS } from '@factorlab/core';
import type { Keys } from '../panel/keys.js';
import { eachStep } from './adjust.js';
import type { Screened } from './screen.js';

/** Whether the return from row `before` to `row` belongs to one period: nothing but a holiday lies between them. */
function isLinked({ periods, dayOfRow }: Keys, before: number, row: number): boolean {
  const period = periods.ofRow[row];
  if (period - periods.ofRow[before] === 1) return true;
  const lastClosed = periods.days[period - 1];
  return lastClosed - dayOfRow[before] < MAX_CLOSURE_DAYS && dayOfRow[row] - lastClosed <= MAX_CLOSURE_DAYS;
}

export function returnsFromPrices(
  { levels, shifts }: Screened,
  keys: Keys,
  histories: Int32Array[],
): Float64Array {
  const returns = new Float64Array(levels.length).fill(NaN);
  eachStep(histories, levels, (row, before) => {
    if (!shifts.has(row) && isLinked(keys, before, row)) returns[row] = levels[row] / levels[before] - 1;
  });
  return returns;
}

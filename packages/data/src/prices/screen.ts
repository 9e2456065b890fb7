// Refuses a file's bad ticks, or masks them with NaN.
import { InputError } from '@factorlab/core';
import { place } from '../formats/source.js';
import type { UnitOptions } from '../parse/units.js';
import { type Prices, type PriceBasis, totalReturnIndex } from './adjust.js';
import {
  certainty,
  findBadTicks,
  IMPOSSIBLE_SPIKE,
  MAX_SPIKE_ROWS,
  type BadTick,
  type TickRules,
} from './bad-ticks.js';

export interface Screening extends Prices {
  perYear: number;
  /** Whether the user has said that the prices are right, so that only what cannot be a price is refused. */
  vouched: boolean;
  dropBadTicks?: boolean;
  dayOfRow: Int32Array;
  /** A row's asset and date, for a message. */
  describe: (row: number) => string;
}

export interface Screened {
  /** With NaN for the prices that were dropped, and each asset's levels joined up across its shifts. */
  levels: Float64Array;
  /** The rows whose return is missing, because the level shifts there. */
  shifts: Set<number>;
  badTicks: number;
  basis: PriceBasis;
}

function problemOf({ kind, ratio }: BadTick, level: number): string {
  if (kind === 'invalid') return `is ${level}, which no price can be`;
  const percent = Number((100 * Math.abs(ratio - 1)).toPrecision(3));
  const move =
    ratio < 0.005
      ? `falls to 1/${Math.round(1 / ratio)} of its level`
      : `${ratio < 1 ? 'falls' : 'rises'} by ${percent}%`;
  return kind === 'spike' ? `${move} and comes straight back` : `${move}, as at a split or a change of unit`;
}

function refusal(
  ticks: (BadTick & { row: number })[],
  levels: Float64Array,
  screening: Screening,
): InputError {
  const { source, columns, column, describe } = screening;
  const name = JSON.stringify(source.names[column]);
  const [subject, vouching] =
    source.stacked === 'wide' ? ['price', '`units` to prices'] : [name, `\`price\` to ${name}`];
  const certain = ticks.find((tick) => certainty(tick) === 'certain');
  const first = certain ?? ticks[0];
  const others = ticks.length > 1 ? ` There are ${ticks.length} such ticks in all.` : '';
  const remedy = certain
    ? 'Correct the file, or set `dropBadTicks` to treat bad ticks as missing.'
    : `If the prices are right and adjusted, set ${vouching}. If not, give adjusted prices, or set \`dropBadTicks\` to treat such moves as missing.`;
  return new InputError(
    `${place(source.file, columns.locate(first.row))}: the ${subject} ${describe(first.row)} ${problemOf(first, levels[first.row])}.${others} ${remedy}`,
  );
}

/** Whether prices move on every day of the week, as those of coins do, which never split. */
function movesAllWeek(levels: Float64Array, rows: Int32Array, dayOfRow: Int32Array): boolean {
  const weekdays = new Set<number>();
  for (let i = 1; i < rows.length && weekdays.size < 7; i++)
    if (Math.abs(levels[rows[i]] - levels[rows[i - 1]]) > 0) weekdays.add(((dayOfRow[rows[i]] % 7) + 7) % 7);
  return weekdays.size === 7;
}

/** The total-return index of a column of prices, with its bad ticks refused or dropped. */
export function screenPrices(screening: Screening): Screened {
  const { source, histories, perYear, dayOfRow, vouched, dropBadTicks } = screening;
  const { levels: given, basis, coversSplits } = totalReturnIndex(screening);
  const rulesFor = (rows: Int32Array): TickRules => {
    const isCoin = perYear > 252 && movesAllWeek(given, rows, dayOfRow);
    const splits = coversSplits || isCoin ? 'none' : source.stacked === 'wide' ? 'large' : 'any';
    return { daily: perYear >= 252, splits };
  };
  const byAsset = histories.map((rows) =>
    findBadTicks(
      new Float64Array(rows).map((row) => given[row]),
      rulesFor(rows),
    )
      .filter(({ kind }) => !(vouched && kind === 'shift'))
      .map((tick) => ({ ...tick, row: rows[tick.at] })),
  );
  if (!dropBadTicks) {
    const refused = vouched ? ['certain'] : ['certain', 'likely'];
    const ticks = byAsset.flat().filter((tick) => refused.includes(certainty(tick)));
    if (ticks.length > 0) throw refusal(ticks, given, screening);
    return { levels: given, shifts: new Set(), badTicks: 0, basis };
  }

  const levels = given.slice();
  const shifts = new Set<number>();
  byAsset.forEach((ticks, asset) => {
    for (const { kind, at, row, ratio } of ticks) {
      if (kind !== 'shift') levels[row] = NaN;
      else for (const later of histories[asset].subarray(at)) levels[later] /= ratio;
      if (kind === 'shift') shifts.add(row);
    }
  });
  return { levels, shifts, badTicks: byAsset.flat().length, basis };
}

/**
 * Finds the returns that a bad tick leaves behind once prices have been made returns: a rise and a fall that undo each
 * other, of a size that no price has. It refuses them or sets them to NaN, in place, and gives the number of such ticks.
 */
export function screenReturns(
  returns: Float64Array,
  histories: () => Int32Array[],
  describe: (row: number) => string,
  { dropBadTicks, anyScale }: UnitOptions,
): number {
  const isHuge = (value: number) => 1 + value > IMPOSSIBLE_SPIKE;
  if (anyScale || !returns.some(isHuge)) return 0;
  let count = 0;
  for (const rows of histories()) {
    rows.forEach((row, i) => {
      if (!isHuge(returns[row])) return;
      const near = rows.subarray(Math.max(0, i - MAX_SPIKE_ROWS), i + MAX_SPIKE_ROWS + 1);
      const fall = near.find(
        (other) => Math.abs(Math.log1p(returns[row]) + Math.log1p(returns[other])) < 0.3,
      );
      if (fall === undefined) return;
      if (!dropBadTicks) {
        throw new InputError(
          `${describe(row)} is ${Math.round(100 * returns[row])}%, and a fall beside it undoes it, as a bad price would. ` +
            'Correct the file, or set `dropBadTicks` to treat both as missing.',
        );
      }
      returns[row] = returns[fall] = NaN;
      count++;
    });
  }
  return count;
}

import { MAX_CLOSURE_DAYS, quantile, tradingDaysPerYear } from '@factorlab/core';
import { monthEnd, monthOf } from '../parse/dates.js';

/** An unbroken run of periods, and the period in which each row falls. */
export interface Periods {
  /** The day of each period: the latest that any of its rows carries. */
  days: number[];
  /** The day of the period after the last. */
  following: number;
  ofRow: Int32Array;
  /** Months in a period, or 0 if it is shorter. */
  months: number;
  perYear: number;
  /** A number that is the same for all the days of one period, and rises with time. */
  keyOf: (day: number) => number;
}

/** The fewest days between one month's last trading day and the next. */
const MONTH = 25;

/** Groups rows into periods. The length of a period comes from the gaps between each asset's own dates. */
export function findPeriods(rowDays: Int32Array, rowAssets: Int32Array, assets: number): Periods {
  const distinct = [...new Set(rowDays)].sort((a, b) => a - b);
  const gap =
    usualGap(rowDays, rowAssets, assets) ??
    usualGap(Int32Array.from(distinct), new Int32Array(distinct.length), 1) ??
    30;
  const months = gap >= 350 ? 12 : gap >= 175 ? 6 : gap >= 85 ? 3 : gap >= MONTH ? 1 : 0;
  const weekly = gap >= 6 && gap <= 8;
  const lastMonth = months > 1 ? commonest(rowDays, distinct, (day) => monthOf(day) % months) : 0;

  const days: number[] = [];
  const position = new Map<number, number>();
  // Day 1 was a Friday, and day 4 a Monday.
  const isFriday = (day: number) => (day - 1) % 7 === 0;
  const bucket = (day: number) =>
    months ? Math.ceil((monthOf(day) - lastMonth) / months) : weekly ? Math.floor((day - 4) / 7) : day;
  const after = (day: number) => {
    if (!months)
      return day + (gap > 3 ? gap : isFriday(day) && !distinct.some((other) => isFriday(other - 1)) ? 3 : 1);
    const [month, next] = [monthOf(day), bucket(day) * months + lastMonth + months];
    const dayOfMonth = day - monthEnd(month - 1);
    return dayOfMonth > 24 ? monthEnd(next) : monthEnd(next - 1) + dayOfMonth;
  };
  for (const day of distinct) {
    const last = days.at(-1);
    if (last !== undefined && bucket(last) === bucket(day)) days.pop();
    else if (last !== undefined && (months || weekly)) {
      for (let skipped = after(last); bucket(skipped) < bucket(day); skipped = after(skipped))
        days.push(skipped);
    } else if (last !== undefined && day - last > Math.max(MAX_CLOSURE_DAYS, 1.9 * gap))
      days.push(after(last));
    position.set(day, days.push(day) - 1);
  }
  return {
    days,
    following: after(days[days.length - 1]),
    ofRow: rowDays.map((day) => position.get(day)!),
    months,
    keyOf: bucket,
    perYear: months ? 12 / months : weekly ? 52 : gap <= 3 ? tradingDaysPerYear(distinct) : 365.25 / gap,
  };
}

/** The usual days from one row to the next of the same asset, over a few hundred assets. */
function usualGap(rowDays: Int32Array, rowAssets: Int32Array, assets: number): number | undefined {
  const stride = Math.ceil(assets / 300);
  const histories = Array.from({ length: Math.ceil(assets / stride) }, () => new Set<number>());
  rowDays.forEach((day, row) => rowAssets[row] % stride || histories[rowAssets[row] / stride].add(day));
  const gaps = histories.flatMap((history) => {
    const sorted = [...history].sort((a, b) => a - b);
    return sorted.slice(1).map((day, i) => day - sorted[i]);
  });
  const median = gaps.sort((a, b) => a - b).at(gaps.length >> 1);
  // Monthly rows with many months missing are still monthly.
  return median && median >= MONTH
    ? quantile(
        gaps.filter((gap) => gap >= MONTH),
        0.25,
      )
    : median;
}

/** The value of `key` that most rows have. */
function commonest(rowDays: Int32Array, distinct: number[], key: (day: number) => number): number {
  const keys = new Map(distinct.map((day) => [day, key(day)]));
  const counts = new Int32Array(12);
  for (const day of rowDays) counts[keys.get(day)!]++;
  return counts.indexOf(Math.max(...counts));
}

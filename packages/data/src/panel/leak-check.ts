// Finds next period's return among the columns that are meant to predict it.
import { InputError, quoteNames, Random, sum, type Panel } from '@factorlab/core';
import type { Series } from '../formats/columns.js';
import { place } from '../formats/source.js';

/** Kendall's tau, (2 / pi) asin(r), at r = 0.6. The best published predictors of stock returns reach about 0.1. */
const MAX_RETURN_TAU = 0.41;
/** At a correlation of 0.9, for a target that need not be a return. */
const MAX_OTHER_TAU = 0.71;
/** About five standard errors of tau, each 2 / (3 sqrt(rows)), times sqrt(rows). */
const SIGNIFICANCE = 3.4;
const MIN_ROWS = 24;
/** Bounds on the work: assets looked at on a date, and pairs of rows in all. */
const MAX_ASSETS = 100;
const MAX_PAIRS = 20_000;

/** An asset on a date: its characteristics, its latest return and its next. */
interface Row {
  values: ArrayLike<number>;
  now: number;
  next: number;
}

/**
 * The positions of the columns whose Kendall's tau with the next return, over pairs of rows within a group, is beyond
 * any honest predictor's. Being a rank test, it catches a copy in any units, ranked, winsorised or blurred.
 */
function findLeaks(groups: Row[][], width: number, maxTau = MAX_RETURN_TAU): number[] {
  const rows = sum(groups.map(({ length }) => length));
  const partners = Math.max(1, Math.min(10, Math.floor(MAX_PAIRS / rows)));
  const [concordance, pairs] = [new Float64Array(width), new Float64Array(width)];
  let [persistence, compared] = [0, 0];
  for (const group of groups) {
    group.forEach((row, i) => {
      for (const other of group.slice(Math.max(0, i - partners), i)) {
        const order = Math.sign(row.next - other.next);
        if (!order) continue;
        compared++;
        persistence += order * Math.sign(row.now - other.now) || 0;
        for (let j = 0; j < width; j++) {
          // Unlike Math.sign, this has no branch to mispredict.
          const sign = Number(row.values[j] > other.values[j]) - Number(row.values[j] < other.values[j]);
          concordance[j] += sign * order;
          pairs[j] += sign * sign;
        }
      }
    });
  }
  // A target with a high rank autocorrelation can be predicted without look-ahead.
  const laggedTau = Math.abs(persistence / compared);
  if (laggedTau > 0.8) return [];
  return [...pairs.keys()].filter((j) => {
    const effectiveRows = (pairs[j] / compared) * (rows - groups.length);
    const threshold = Math.max(maxTau, SIGNIFICANCE / Math.sqrt(effectiveRows), laggedTau + 0.2);
    return effectiveRows >= MIN_ROWS && Math.abs(concordance[j]) >= Math.min(0.9, threshold) * pairs[j];
  });
}

/** Rows of a single series, in a fixed random order, since neighbours in time differ by too little to compare. */
function asOneGroup(rows: Row[]): Row[][] {
  return [Array.from(new Random(0, 'leaks').permutation(rows.length), (i) => rows[i])];
}

export function refuseLeakingCharacteristics(
  file: string,
  { characteristics, sections, returns }: Panel,
): void {
  const width = characteristics.length;
  if (width === 0) return;
  const dates = sections.slice(0, -1).map(({ members, values }, t) =>
    Array.from(members.subarray(0, MAX_ASSETS), (asset, i) => ({
      values: values.subarray(i * width),
      now: returns[t][asset],
      next: returns[t + 1][asset],
    })).filter(({ next }) => !Number.isNaN(next)),
  );
  const groups = dates.some(({ length }) => length > 1)
    ? dates.filter(({ length }) => length > 1)
    : asOneGroup(dates.flat());
  const leaks = findLeaks(groups, width).map((j) => characteristics[j]);
  if (leaks.length === 0) return;
  throw new InputError(
    `${place(file)}: ${quoteNames(leaks)} ranks assets as next period's return does, so it was not known on its date. ` +
      'Remove it, or give it to `nextReturn` if that is what it is. If it was known, name it in `characteristics`.',
  );
}

/** Each `values[t]` is meant to have been known before `target[t]` was earned. `setting` is where to vouch for one. */
export function refuseLeakingSeries(
  file: string,
  target: Float64Array,
  series: Series[],
  isReturn: boolean,
  setting: string,
): void {
  const rows = Array.from(target, (next, t) => ({
    values: series.map(({ values }) => values[t]),
    now: target[t - 1],
    next,
  }));
  const known = rows.filter(({ next }) => !Number.isNaN(next));
  const leaks = findLeaks(asOneGroup(known), series.length, isReturn ? MAX_RETURN_TAU : MAX_OTHER_TAU);
  if (leaks.length === 0) return;
  throw new InputError(
    `${place(file)}: ${quoteNames(leaks.map((j) => series[j].name))} tracks the return that it is meant to predict, so it was not known beforehand. ` +
      `Remove it. If it was known, name it in \`${setting}\`.`,
  );
}

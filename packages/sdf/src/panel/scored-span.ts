import { comparePeriod, InputError } from '@factorlab/core';

export interface Span {
  /** The positions of the first and the last date scored. */
  first: number;
  last: number;
}

/** The dates to score, given that returns run from position `start` to position `end`. */
export function scoredSpan(
  dates: readonly string[],
  [start, end]: [number, number],
  { window, from, to }: { window: number; from?: string; to?: string },
  minScored: number,
): Span {
  const earliest = start + window;
  if (end - earliest + 1 < minScored) {
    throw new InputError(
      `The data have ${Math.max(0, end - start + 1)} periods of returns, and this needs ${window + minScored}: ` +
        `a window of ${window}${minScored > 0 ? `, then ${minScored} to score` : ''}. Lower \`window\`, or use a longer history.`,
    );
  }
  const first = Math.max(earliest, dates.filter((date) => from && comparePeriod(date, from) < 0).length);
  const last = dates.findLastIndex((date, t) => t <= end && !(to && comparePeriod(date, to) > 0));
  if (last - first + 1 < minScored) {
    throw new InputError(
      `\`from\` and \`to\` leave too few dates to score. ` +
        `With a window of ${window}, dates from ${dates[earliest]} to ${dates[end]} can be scored.`,
    );
  }
  return { first, last };
}

// The dates of a panel on which a model is trained or sampled.
import { comparePeriod, InputError, latestSection, slicePanel, type Panel } from '@factorlab/core';

/**
 * A file of next-period returns holds one return beyond its last date. By default that one is left out, so that a
 * sample on the last date is a forecast.
 */
export function trainingDates(panel: Panel, { from, to }: { from?: string; to?: string }): Panel {
  const first = from === undefined ? 0 : panel.dates.findLastIndex((date) => comparePeriod(date, from) < 0);
  const last =
    to === undefined
      ? latestSection(panel)
      : panel.dates.findLastIndex((date) => comparePeriod(date, to) <= 0);
  return slicePanel(panel, Math.max(0, first), last + 1);
}

/** A day stands for the panel's date in the same month, if that is the only one, so month ends need not be exact. */
export function positionOf(panel: Panel, wanted: string | undefined): number {
  if (wanted === undefined) return latestSection(panel);
  const held = [...panel.dates.keys()].filter((t) => panel.sections[t].members.length > 0);
  const within = (span: string) => held.filter((t) => comparePeriod(panel.dates[t], span) === 0);
  const earlierThatMonth = within(wanted.slice(0, 7)).filter(
    (t) => comparePeriod(panel.dates[t], wanted) <= 0,
  );
  const found = within(wanted).at(-1) ?? earlierThatMonth.at(-1);
  if (found !== undefined) return found;
  throw new InputError(
    `The panel has no assets on ${wanted}. Set \`date\` to one of its dates, from ${panel.dates[held[0]]} to ${panel.dates[latestSection(panel)]}.`,
  );
}

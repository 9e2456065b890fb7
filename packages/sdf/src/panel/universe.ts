// Which assets, characteristics and dates a study uses.
import {
  checkPanel,
  closedOn,
  InputError,
  rowsBySize,
  selectCharacteristics,
  selectRows,
  slicePanel,
  type CrossSection,
  type Panel,
} from '@factorlab/core';
import { scoredSpan, type Span } from './scored-span.js';
import type { FeatureSettings } from '../settings.js';

export const SIZE_GROUPS = ['large', 'middle', 'small'] as const;

/** A section's rows in size terciles, from the largest to the smallest, or undefined if it has no sizes. */
export function sizeGroups(section: CrossSection): number[][] | undefined {
  if (!section.size || section.size.every(Number.isNaN)) return undefined;
  const rows = rowsBySize(section);
  const edge = (group: number) => Math.round((group * rows.length) / SIZE_GROUPS.length);
  return SIZE_GROUPS.map((_, group) => rows.slice(edge(group), edge(group + 1)).sort((a, b) => a - b));
}

/** The characteristics with the fewest missing values, in the panel's order. Ties go to the earlier one. */
function bestCovered({ characteristics, sections }: Panel, count: number): string[] {
  const width = characteristics.length;
  const missing = new Float64Array(width);
  for (const { values } of width > count ? sections : []) {
    for (let at = 0; at < values.length; at++) if (Number.isNaN(values[at])) missing[at % width]++;
  }
  const kept = new Set([...missing.keys()].sort((a, b) => missing[a] - missing[b] || a - b).slice(0, count));
  return characteristics.filter((_, j) => kept.has(j));
}

/** A panel as the SDF sees it. Sections are screened as they are asked for, so the panel is never copied whole. */
export class Universe implements Span {
  readonly characteristics: string[];
  readonly first: number;
  readonly last: number;

  /** `minScored` is the number of dates that there must be to score. */
  constructor(
    readonly panel: Panel,
    private readonly settings: FeatureSettings,
    minScored: number,
  ) {
    checkPanel(panel);
    if (panel.characteristics.length === 0) {
      throw new InputError(
        'The panel has no characteristics from which to make features. If its columns are returns of factors, fit the SDF to them directly.',
      );
    }
    const { sections, returns, dates } = panel;
    const earns = (t: number) =>
      t + 1 < dates.length && sections[t].members.some((i) => !Number.isNaN(returns[t + 1][i]));
    const end = sections.findLastIndex((_, t) => earns(t)) + 1;
    let start = sections.findIndex((_, t) => earns(t));
    const span = () => scoredSpan(dates, [Math.max(start, 0) + 1, end], settings, minScored);

    // Coverage is counted on the first window's formation dates alone, which all precede the first score.
    const { first } = span();
    const training = slicePanel(panel, first - 1 - settings.window, first - 1);
    this.characteristics = bestCovered(training, settings.maxCharacteristics);
    while (start < end && this.#screen(start).members.length === 0) start++;
    if (start === end) throw this.#emptyError('any date');
    ({ first: this.first, last: this.last } = span());
  }

  /** The last date with weights: the last one scored, unless only returns are known on it. */
  get lastFormed(): number {
    return this.#screen(this.last).members.length > 0 ? this.last : this.last - 1;
  }

  /** The assets held from `dates[t]` to the next date. */
  section(t: number): CrossSection {
    const section = this.#screen(t);
    if (section.members.length === 0) throw this.#emptyError(this.panel.dates[t]);
    return section;
  }

  /** What those assets then earned, and how many of them had no return. */
  nextReturns(t: number, section = this.section(t)): { returns: Float64Array; missing: number } {
    const { panel } = this;
    const { delistingReturn } = this.settings;
    const isClosed = closedOn(panel, t + 1);
    const returns = Float64Array.from(section.members, (asset) =>
      isClosed(asset) ? 0 : panel.returns[t + 1][asset],
    );
    const missing = returns.filter(Number.isNaN).length;
    if (missing === returns.length) {
      throw new InputError(
        `No asset held on ${panel.dates[t]} has a return on ${panel.dates[t + 1]}. Fill in that date, or avoid it with \`from\` or \`to\`.`,
      );
    }
    return { returns: returns.map((value) => (Number.isNaN(value) ? delistingReturn : value)), missing };
  }

  #screen(t: number): CrossSection {
    const { maxMissing, sizeGroup } = this.settings;
    const width = this.characteristics.length;
    const all =
      width === this.panel.characteristics.length
        ? this.panel.sections[t]
        : selectCharacteristics(slicePanel(this.panel, t, t + 1), this.characteristics).sections[0];
    const { values } = all;
    const covered = [...all.members.keys()].filter((i) => {
      let missing = 0;
      for (let at = i * width; at < (i + 1) * width; at++) if (Number.isNaN(values[at])) missing++;
      return missing / width <= maxMissing;
    });
    const section = covered.length === all.members.length ? all : selectRows(all, covered);
    if (sizeGroup === 'all' || covered.length === 0) return section;
    const groups = sizeGroups(section);
    if (groups) return selectRows(section, groups[SIZE_GROUPS.indexOf(sizeGroup)]);
    throw new InputError(
      `There are no sizes on ${this.panel.dates[t]} by which to form a \`sizeGroup\`. Set \`size\` to a column of market values.`,
    );
  }

  #emptyError(when: string): InputError {
    return new InputError(
      `No asset is left on ${when} once those that lack over ${this.settings.maxMissing * 100}% of the characteristics are dropped. ` +
        'Raise `maxMissing`, lower `maxCharacteristics`, or choose other dates with `from` and `to`.',
    );
  }
}

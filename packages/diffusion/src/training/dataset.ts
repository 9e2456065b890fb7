// Turns a panel into what a network sees: one example for each month, with a token for each asset.
import {
  InputError,
  nextReturns,
  rowsBySize,
  selectCharacteristics,
  selectRows,
  standardise,
  winsorise,
  type Panel,
  type CrossSection,
} from '@factorlab/core';
import type { DiffusionModel } from '../model.js';

/** Attention needs memory in the square of the assets: at this many, 100 MB for each head's scores. */
const MAX_ASSETS = 5000;

export interface Examples {
  /** The date on which each example's returns were earned. */
  dates: string[];
  /** Each example's returns, one for each token. NaN is missing or padding. */
  returns: Float64Array[];
  /** Examples x tokens x characteristics. */
  characteristics: Float32Array;
}

/** A date's rows in token order, which is by size if positions have a meaning, and their standardised characteristics. */
export function tokensOf(
  section: CrossSection,
  slotEmbedding: boolean,
): { rows: number[]; values: Float32Array } {
  if (section.members.length > MAX_ASSETS) {
    throw new InputError(
      `The model takes at most ${MAX_ASSETS} assets on a date, but got ${section.members.length}. Lower \`assets\`.`,
    );
  }
  const rows = slotEmbedding ? rowsBySize(section) : [...section.members.keys()];
  return { rows, values: selectRows({ ...section, values: standardise(section) }, rows).values };
}

/**
 * An example for each date with members and a following return. The tokens are that date's members, unless `ids`
 * fixes them. Characteristics are scored among all members, since who will have a return is not yet known.
 */
export function makeExamples(
  whole: Panel,
  { characteristics: names, settings }: Pick<DiffusionModel, 'characteristics' | 'settings'>,
  ids?: readonly string[],
): Examples {
  const panel = selectCharacteristics(whole, names);
  const fixed = ids?.map((id) => panel.assets.indexOf(id));
  const months = panel.sections
    .slice(0, -1)
    .map((section, t) => {
      const { rows, values } = tokensOf(section, settings.slotEmbedding);
      const earned = nextReturns(panel, t);
      const returns = fixed?.map((asset) => panel.returns[t + 1][asset]) ?? rows.map((row) => earned[row]);
      return {
        date: panel.dates[t + 1],
        values,
        returns: winsorise(Float64Array.from(returns), settings.winsorise),
      };
    })
    .filter(({ returns }) => returns.some(Number.isFinite));

  const tokens = Math.max(0, ...months.map(({ returns }) => returns.length));
  const characteristics = new Float32Array(months.length * tokens * names.length);
  months.forEach(({ values }, i) => characteristics.set(values, i * tokens * names.length));
  return {
    dates: months.map(({ date }) => date),
    returns: months.map(({ returns }) => Float64Array.from({ length: tokens }, (_, i) => returns[i] ?? NaN)),
    characteristics,
  };
}

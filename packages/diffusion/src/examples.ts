// Turns a panel into what the network sees: one example for each month, with a token for each asset.
import {
  InputError,
  mean,
  nextReturns,
  quoteNames,
  rowsBySize,
  selectCharacteristics,
  selectRows,
  standardDeviation,
  standardise,
  winsorise,
  type Panel,
  type Section,
} from '@factorlab/core';
import type { TrainSettings } from './settings.js';

const FEWEST_MONTHS = 12;
/** Attention needs memory in the square of the assets. */
const MOST_ASSETS = 5000;

/** The network sees (return - centre) / spread. */
export interface Scaling {
  centre: number;
  spread: number;
}

export interface Examples {
  names: string[];
  /** The date on which each example's returns were earned. */
  dates: string[];
  /** The first `fitted` examples are for fitting, and the rest are held out. */
  fitted: number;
  /** Tokens in an example, padding included. */
  tokens: number;
  /** Each example's scaled returns. Tokens past their end are padding. */
  returns: Float64Array[];
  /** Examples x tokens x factors. */
  characteristics: Float32Array;
  scaling: Scaling;
}

/** A date's standardised characteristics, and its rows in token order: by size if positions have a meaning. */
export function tokensOf(section: Section, slotEmbedding: boolean): { scored: Section; rows: number[] } {
  if (section.members.length > MOST_ASSETS) {
    throw new InputError(
      `The model takes at most ${MOST_ASSETS} assets on a date, but got ${section.members.length}. Lower \`assets\`.`,
    );
  }
  const rows = slotEmbedding ? rowsBySize(section) : [...section.members.keys()];
  return { scored: { ...section, values: standardise(section) }, rows };
}

/** The first `factors` characteristics of a panel, or all of them. */
export function firstFactors({ characteristics }: Panel, factors = characteristics.length): string[] {
  if (characteristics.length === 0) {
    throw new InputError(
      'The panel has no characteristics to condition on. Add numeric columns, or derive some from prices and volumes.',
    );
  }
  if (factors > characteristics.length) {
    throw new InputError(
      `\`factors\` asks for ${factors} characteristics, but the panel has ${characteristics.length} ` +
        `(${quoteNames(characteristics)}). Ask for ${characteristics.length} or fewer.`,
    );
  }
  return characteristics.slice(0, factors);
}

function scalingOf(returns: Float64Array[], settings: TrainSettings): Scaling {
  const pooled = returns.flatMap((month) => [...month]);
  const spread = standardDeviation(pooled);
  if (!(spread > 1e-12))
    throw new InputError('The training returns do not vary, so there is nothing to learn.');
  return settings.scaleReturns ? { centre: mean(pooled), spread } : { centre: 0, spread: 1 };
}

export function makeExamples(whole: Panel, settings: TrainSettings): Examples {
  const names = firstFactors(whole, settings.factors);
  const panel = selectCharacteristics(whole, names);
  const months = panel.sections.slice(0, -1).flatMap((section, t) => {
    const earned = winsorise(nextReturns(panel, t), settings.winsorise);
    // Characteristics are scored among all members, as when sampling: who will have a return is not yet known.
    const { scored, rows } = tokensOf(section, settings.slotEmbedding);
    const known = rows.filter((row) => Number.isFinite(earned[row]));
    if (known.length === 0) return [];
    const returns = Float64Array.from(known, (row) => earned[row]);
    return [
      { date: panel.dates[t + 1], returns, values: selectRows(scored, known).values, members: rows.length },
    ];
  });

  const fitted = months.length - Math.ceil(settings.holdout * months.length);
  if (months.length < FEWEST_MONTHS || fitted < 1) {
    throw new InputError(
      `Too few months to train on: ${months.length} have characteristics and a following return, and ${fitted} are ` +
        `left after \`holdout\`. It takes at least ${FEWEST_MONTHS}. Give a longer panel, or keep fewer months for testing.`,
    );
  }
  const tokens = Math.max(...months.map(({ members }) => members));
  const characteristics = new Float32Array(months.length * tokens * names.length);
  months.forEach(({ values }, i) => characteristics.set(values, i * tokens * names.length));
  const raw = months.map(({ returns }) => returns);
  const scaling = scalingOf(raw.slice(0, fitted), settings);
  const returns = raw.map((month) => month.map((value) => (value - scaling.centre) / scaling.spread));
  return { names, dates: months.map(({ date }) => date), fitted, tokens, returns, characteristics, scaling };
}

// Feature selection: which k characteristics a model is given.
import {
  correlation,
  InputError,
  mean,
  nextReturns,
  quoteNames,
  Random,
  standardise,
  sum,
  winsorise,
  type Panel,
  type CrossSection,
} from '@factorlab/core';
import type { ModelSettings } from '../settings.js';

/**
 * How far each characteristic is from useless, as a sum of squared z-scores. It may predict returns, or their size,
 * or be a factor loading, whose correlation with returns is large in either direction from month to month.
 */
function relevance(panel: Panel): number[] {
  const width = panel.characteristics.length;
  const byMonth = panel.sections.slice(0, -1).flatMap((section, t) => {
    const earned = winsorise(nextReturns(panel, t), 0.01);
    const rows = [...earned.keys()].filter((row) => Number.isFinite(earned[row]));
    if (rows.length < 3) return [];
    const scores = standardise(section);
    const returns = rows.map((row) => earned[row]);
    const meanReturn = mean(returns);
    const sizes = returns.map((value) => Math.abs(value - meanReturn));
    return [
      panel.characteristics.map((_, j) => {
        const column = rows.map((row) => scores[row * width + j]);
        return [returns, sizes].map(
          (outcome) => correlation(column, outcome) * Math.sqrt(rows.length - 1) || 0,
        );
      }),
    ];
  });
  return panel.characteristics.map((_, j) => {
    const [ofReturn, ofSize] = [0, 1].map((outcome) => byMonth.map((month) => month[j][outcome]));
    const excessVariance = Math.max(0, sum(ofReturn.map((z) => z * z - 1)));
    return (sum(ofReturn) ** 2 + sum(ofSize) ** 2 + excessVariance ** 2 / 2) / byMonth.length;
  });
}

const ORDERS = {
  file: (panel: Panel) => [...panel.characteristics.keys()],
  random: (panel: Panel, seed: number) =>
    new Random(seed, 'factor order').permutation(panel.characteristics.length),
  ranked: (panel: Panel) => {
    const scores = relevance(panel);
    return [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
  },
};

/** Whether no member of a section has a value of the characteristic. */
export function isEmptyIn(
  { characteristics }: Panel,
  { members, values }: CrossSection,
  name: string,
): boolean {
  const column = characteristics.indexOf(name);
  return members.every((_, i) => Number.isNaN(values[i * characteristics.length + column]));
}

/** Throws unless the panel has at least `factors` characteristics. */
export function checkFactors({ characteristics }: Panel, factors = characteristics.length): void {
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
}

/** The first `factors` characteristics in the chosen order. A smaller set is always part of a larger one. */
export function chooseFactors(panel: Panel, { factors, order, seed }: ModelSettings): string[] {
  checkFactors(panel, factors);
  return ORDERS[order](panel, seed)
    .slice(0, factors)
    .map((j) => panel.characteristics[j]);
}

import { inferFrequency, InputError, quoteNames } from '@factorlab/core';
import type { GoyalTable } from '@factorlab/data';
import { goyalAnnual, goyalMonthly } from '@factorlab/forecast';

/** The target and the `wanted` predictors of one of Goyal's tables, and a sentence that says so. */
export function fromGoyal(
  file: string,
  { dates, column }: GoyalTable,
  wanted: string[] | undefined,
  lagInflation: boolean,
) {
  const isAnnual = inferFrequency(dates).name === 'annual';
  const { target, predictors: all } = (isAnnual ? goyalAnnual : goyalMonthly)(dates, column, {
    lagInflation,
  });
  const known = all.map(({ name }) => name);
  const absent = wanted?.filter((name) => !known.includes(name)) ?? [];
  if (absent.length > 0) {
    throw new InputError(
      `${JSON.stringify(file)} gives no predictor ${quoteNames(absent)}. Pick \`predictors\` from ${known.join(', ')}.`,
    );
  }
  return {
    target,
    predictors: all.filter(({ name }) => wanted?.includes(name) ?? true),
    reading: `The data are Goyal's, and the target is the market's ${isAnnual ? 'log ' : ''}excess return.`,
  };
}

// Other returns against which an SDF is judged.
import { factorAlpha, inferFrequency, InputError, quoteNames, type Alpha } from '@factorlab/core';
import { checkTable, TABLE_PRECISION, type FactorReturns } from '../panel/factor-table.js';
import { pricingErrorOn, type PricingError } from './hansen-jagannathan.js';

export interface References {
  /** Factors against which each strategy's alpha is measured. */
  benchmarks?: FactorReturns;
  /** The assets whose pricing errors are measured, in place of the SDF's own factors. */
  testAssets?: FactorReturns;
}

/** A row for each of `dates`. Monthly and slower data are matched by month, as files differ in the day they give. */
function rowsOn(dates: readonly string[], given: FactorReturns, setting: keyof References): Float64Array[] {
  checkTable(given, `\`${setting}\``);
  const [ours, theirs] = [inferFrequency(dates), inferFrequency(given.dates)];
  if (ours.name !== theirs.name) {
    throw new InputError(
      `\`${setting}\` has ${theirs.name} returns, but must be ${ours.name} like the SDF's.`,
    );
  }
  const key = (date: string) =>
    ours.name !== 'irregular' && ours.periodsPerYear <= 12 ? date.slice(0, 7) : date;
  const byDate = new Map(given.dates.map((date, t) => [key(date), given.returns[t]]));
  return dates.map((date) => {
    const row = byDate.get(key(date));
    const absent = given.assets.filter((_, j) => !Number.isFinite(row?.[j]));
    if (row && absent.length === 0) return row;
    throw new InputError(
      `\`${setting}\` has no return for ${quoteNames(absent)} on ${date}. Fill it in, or avoid that date with \`from\` or \`to\`.`,
    );
  });
}

export type NamedAlpha = Omit<Alpha, 'betas'> & { betas: Record<string, number> };

export interface Evaluators {
  alpha?: (returns: readonly number[]) => NamedAlpha;
  pricingError?: PricingError;
}

/** Checks the references against the dates scored, so that a mismatch shows before any long work. */
export function makeEvaluators(dates: readonly string[], { benchmarks, testAssets }: References): Evaluators {
  const evaluators: Evaluators = {};
  if (testAssets) {
    const rows = rowsOn(dates, testAssets, 'testAssets');
    evaluators.pricingError = pricingErrorOn(rows, testAssets.assets.length, TABLE_PRECISION).pricingError;
  }
  if (benchmarks) {
    const rows = rowsOn(dates, benchmarks, 'benchmarks');
    const factors = benchmarks.assets.map((_, j) => rows.map((row) => row[j]));
    evaluators.alpha = (returns) => {
      const { betas, ...rest } = factorAlpha(returns, factors);
      return { ...rest, betas: Object.fromEntries(benchmarks.assets.map((name, j) => [name, betas[j]])) };
    };
    // A trial, which throws if the factors are too many or hold a constant.
    evaluators.alpha(dates.map(() => 0));
  }
  return evaluators;
}

// Tells prices from returns, where no column's name says which they are. The thresholds are judgements: they
// trade asking for `units` needlessly against reading one kind as the other.
import { correlation, InputError, quantile, quoteNames } from '@factorlab/core';
import type { Series } from '../formats/columns.js';
import { place } from '../formats/source.js';

/**
 * `levels` are persistent and never negative, but small: low prices, or a rate of interest. `gross` stay near 1, as
 * 1 + r does. `erratic` are large and positive, but jump about as volumes do. Undefined is too little to go on.
 */
type SeriesKind = 'returns' | 'prices' | 'levels' | 'gross' | 'erratic' | undefined;

/** Fewer values say little about how persistent a series is. */
const MIN_VALUES = 8;
/** Nothing earns more than this in a year with never a loss. */
const MAX_RISKLESS = 0.25;

/** `series` is in order of time. */
function kindOfSeries(series: Float64Array, perYear: number): SeriesKind {
  let [positives, negatives] = [0, 0];
  for (const value of series) {
    if (value > 0) positives++;
    else if (value < 0) negatives++;
  }
  // Prices may hold a few bad ticks.
  if (negatives > 0 && (negatives > 0.1 * positives || positives < MIN_VALUES)) return 'returns';
  const values = series.filter((value) => value > 0 && value < Infinity);
  if (values.every((value) => value === values[0])) return undefined;

  const [earlier, later] = [values.subarray(0, -1), values.subarray(1)];
  const level = quantile(values, 0.5);
  const step = quantile(
    later.map((value, t) => Math.abs(Math.log(value / earlier[t]))),
    0.5,
  );
  const isLong = values.length >= MIN_VALUES;
  const isPersistent = isLong && correlation(earlier, later) > 0.5;
  if (level < 0.5) {
    if (!isLong) return undefined;
    return step < 0.25 && (isPersistent || step < 0.12 || level * perYear > MAX_RISKLESS)
      ? 'levels'
      : 'returns';
  }
  if (level > 0.9 && level < 1.15 && !isPersistent && values[0] !== 1) return 'gross';
  if (step < (isLong || level >= 5 ? Math.min(0.5, 1.5 / Math.sqrt(perYear)) : 0.12)) return 'prices';
  return isLong ? 'erratic' : undefined;
}

const namesOf = (columns: Series[]) => quoteNames([...new Set(columns.map(({ name }) => name))]);

function classify(columns: Series[], perYear: number): (...wanted: SeriesKind[]) => Series[] {
  const kinds = columns.map(({ values }) => kindOfSeries(values, perYear));
  return (...wanted) => columns.filter((_, k) => wanted.includes(kinds[k]));
}

function ask(file: string, doubtful: Series[], mayBeGross: boolean): InputError {
  return new InputError(
    `${place(file)}: the values of ${namesOf(doubtful)} are never negative and change little, like prices. Set \`units\` to prices, ` +
      `or to decimal or percent if they are returns.${mayBeGross ? ' If 1.01 means 1%, take 1 off.' : ''}`,
  );
}

/** Whether the columns of a wide file hold prices, and not returns. It throws if their values cannot tell. */
export function holdsPrices(file: string, columns: Series[], perYear: number): boolean {
  const ofKind = classify(columns, perYear);
  const [prices, returns, others] = [ofKind('prices'), ofKind('returns'), ofKind('returns', 'erratic')];
  if (prices.length > 0 && others.length === 0) return true;
  // Cash beside other returns is no sign of prices, unless it earns too much.
  const levels = ofKind('levels').filter(
    ({ values }) => returns.length === 0 || quantile(values.filter(Boolean), 0.5) * perYear > MAX_RISKLESS,
  );
  if (others.length > 0 && prices.length + levels.length > 0) {
    throw new InputError(
      `${place(file)} has columns that look like prices (${namesOf([...prices, ...levels])}) and columns that do not ` +
        `(${namesOf(others)}). Keep one kind, name the column to use, or set \`units\` to say what they all are.`,
    );
  }
  const gross = ofKind('gross');
  if (levels.length + gross.length > 0) throw ask(file, [...levels, ...gross], gross.length > 0);
  return false;
}

/** Throws if most of the series of a column that is taken for returns look like prices. A name like `ret` excuses small ones. */
export function refusePrices(file: string, columns: Series[], perYear: number): void {
  const ofKind = classify(columns, perYear);
  const doubtful = [
    ...ofKind('prices', 'gross'),
    ...ofKind('levels').filter(({ name }) => !/ret/i.test(name)),
  ];
  if (doubtful.length > ofKind('returns').length) throw ask(file, doubtful, ofKind('gross').length > 0);
}

// Files of means and covariances. Assets are matched by id and sorted, so the order of a file never changes the answer.
import { InputError, matchIds, parseOptions, quantile, quoteNames, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { numericNames, openTable, type LoadedTable } from '../formats/table.js';
import type { UnitOptions } from '../parse/units.js';
import { momentFiles, readMomentsSettings } from '../settings.js';
import { checkOnce, idsOf, refusal } from './limits.js';

export interface MomentOptions
  extends z.input<typeof readMomentsSettings>, Job, Pick<UnitOptions, 'anyScale'> {
  /** Called with the size of the problem before its matrices are built, so that one too large can be refused early. */
  checkSize?: (assets: number, scenarios: number) => void;
}

/** The position in `listed` of each of `ids`. The two must hold the same assets. */
function match(ids: readonly string[], listed: readonly string[], file: string, part: string): number[] {
  checkOnce(file, listed);
  const { positions, missing, extra } = matchIds(ids, listed);
  if (missing.length > 0)
    throw refusal(file, `has no ${part} for ${quoteNames(missing)}, which the covariance has a column for.`);
  if (extra.length > 0)
    throw refusal(file, `has a ${part} for ${quoteNames(extra)}, which the covariance has no column for.`);
  return positions;
}

/** A column as decimals. `power` is 2 for a covariance. Cells with a percent sign are decimals already. */
function decimals(
  { table, columns, position }: LoadedTable,
  name: string,
  power: number,
  { units }: UnitOptions,
) {
  const scale = units === 'percent' && !columns.percentSigns.has(position(name)) ? 100 ** power : 1;
  return table.numbers(name).map((value) => value / scale);
}

/** The column that labels the rows of a matrix. With none, the rows follow the columns. */
function labelsOf(loaded: LoadedTable, numeric: string[]): string | undefined {
  const { table } = loaded;
  const words = table.names.filter((name) => !numeric.includes(name));
  const named = table.names[0] === '' ? '' : table.find('id');
  if (named !== undefined && (words.includes(named) || numeric.length !== table.rows)) return named;
  const headers = new Set(numeric);
  const matching = words.find((name) => table.text(name).some((id) => headers.has(id)));
  return (
    matching ?? (numeric.length === table.rows && words[0] !== table.names[0] ? undefined : table.names[0])
  );
}

async function readCovariance(file: string, options: MomentOptions) {
  const loaded = await openTable(file, options);
  const { table } = loaded;
  const filled = numericNames(loaded).filter(
    (name) =>
      loaded.columns.parseErrors.has(loaded.position(name)) || !table.numbers(name).every(Number.isNaN),
  );
  const labels = labelsOf(loaded, filled);
  const names = filled.filter((name) => name !== labels);
  const ids = names.toSorted();
  const rows = match(ids, labels === undefined ? names : table.text(labels), file, 'row');
  options.checkSize?.(ids.length, 0);
  const covariance = new Float64Array(ids.length ** 2);
  ids.forEach((id, j) => {
    const column = decimals(loaded, id, 2, options);
    rows.forEach((row, i) => (covariance[i * ids.length + j] = column[row]));
  });
  return { ids, covariance };
}

/** A typical mean of over 50% a period, or of twice the volatility, is in other units than it was taken for. */
function checkUnits(
  files: { mean: string; covariance: string },
  mean: Float64Array,
  variances: Float64Array,
  { units, anyScale }: UnitOptions,
) {
  const median = (values: Float64Array) => quantile(values.filter(Number.isFinite), 0.5);
  const typical = median(mean.map(Math.abs));
  const ratio = median(mean.map((value, i) => Math.abs(value) / Math.sqrt(variances[i])));
  if (units === 'decimal') return;
  if (ratio > 2 && (units === 'percent' || typical > 0.02)) {
    throw refusal(
      files.mean,
      `has means that are typically ${Number(ratio.toPrecision(2))} times their volatility, as if they were in percent and the covariance were not. ` +
        'Write them as decimals or with percent signs, or set `units` to decimal to take them as they are.',
    );
  }
  const [file, problem] =
    typical > 0.5
      ? [files.mean, `a typical mean of ${typical}`]
      : [files.covariance, `a typical variance of ${median(variances)}`];
  if (!units && (typical > 0.5 || (median(variances) > 1 && !anyScale))) {
    throw refusal(
      file,
      `has ${problem}, which looks like percent. Set \`units\` to percent if both files are, or to decimal to take them as they are.`,
    );
  }
}

/** Reads `id,mean`, and a covariance with a column for each id. With no file of means, they are all 0. */
export async function readMoments(
  files: z.input<typeof momentFiles>,
  options: MomentOptions = {},
): Promise<{ ids: string[]; mean: Float64Array; covariance: Float64Array }> {
  parseOptions(momentFiles, files);
  parseOptions(readMomentsSettings, options, ['anyScale', 'checkSize']);
  if (options.units === 'log' || options.units === 'prices')
    throw new InputError(
      `\`units\` of ${options.units} is for \`scenarios\`. Means and covariances are of simple returns.`,
    );
  const { ids, covariance } = await readCovariance(files.covariance, options);
  if (files.mean === undefined) return { ids, covariance, mean: new Float64Array(ids.length) };

  const loaded = await openTable(files.mean, options);
  const { table } = loaded;
  const numeric = numericNames(loaded).filter((name) => name !== table.find('id'));
  const name =
    table.find('mean') ??
    (numeric.length === 1 || table.names.length === 2 ? numeric.at(-1) : undefined) ??
    'mean';
  const given = decimals(loaded, name, 1, options);
  const mean = Float64Array.from(
    match(ids, idsOf(files.mean, table, name), files.mean, 'mean'),
    (row) => given[row],
  );
  const variances = Float64Array.from(ids, (_, i) => covariance[i * (ids.length + 1)]);
  checkUnits({ ...files, mean: files.mean }, mean, variances, options);
  return { ids, mean, covariance };
}

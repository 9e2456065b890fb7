// The files that say what to optimise, and within what limits.
import { InputError, quantile, quoteNames, sum, transpose } from '@factorlab/core';
import { readTable, type Table } from '@factorlab/data';
import { sampleMoments, type Constraints, type Moments, type Outcomes } from '@factorlab/portfolio';
import { requireOptimizeRoom } from './memory.js';
import type { LimitFlags, OptimizeFlags } from './settings.js';

type Reading = Pick<OptimizeFlags, 'decimal'>;

/** A first column with one of these names labels the scenarios, and is not an asset. */
const ROW_LABELS = ['date', 'eom', 'month', 'year', 'time', 'period', 'draw', 'scenario'];
const SUMMARY = /^((grand |sub-?)?totals?|sum|mean|average)\b/i;

const refusal = (file: string, problem: string) => new InputError(`${JSON.stringify(file)} ${problem}`);
/** "Tech", "tech" and "Tech." are one group. */
const groupKey = (name: string) => name.normalize('NFKC').toLowerCase().replace(/\.$/, '');

/** The ids that go with the column `values`: those under "id", or else in the first column. */
function idsOf(file: string, table: Table, values: string): string[] {
  const column = table.find('id') ?? table.names[0];
  if (column === table.find(values)) throw refusal(file, 'has no column of ids. Name one "id".');
  const ids = table.text(column);
  if (!ids.includes('')) return ids;
  throw refusal(file, `has no id on row ${ids.indexOf('') + 1} of its data. Fill it in, or remove the row.`);
}

function checkOnce(file: string, ids: readonly string[]): void {
  const seen = new Set<string>();
  const repeated = ids.filter((id) => seen.size === seen.add(id).size);
  if (repeated.length > 0)
    throw refusal(file, `lists ${quoteNames(repeated)} more than once. Keep one row each.`);
}

/** The position in `listed` of each of `ids`. The two must hold the same assets. */
function match(ids: readonly string[], listed: readonly string[], file: string, part: string): number[] {
  checkOnce(file, listed);
  const [position, wanted] = [new Map(listed.map((id, i) => [id, i])), new Set(ids)];
  const [missing, extra] = [ids.filter((id) => !position.has(id)), listed.filter((id) => !wanted.has(id))];
  if (missing.length > 0)
    throw refusal(file, `has no ${part} for ${quoteNames(missing)}, which the covariance has a column for.`);
  if (extra.length > 0)
    throw refusal(file, `has a ${part} for ${quoteNames(extra)}, which the covariance has no column for.`);
  return ids.map((id) => position.get(id) as number);
}

async function readScenarios(file: string, flags: OptimizeFlags, unit: number) {
  const table = await readTable(file, flags);
  const [first] = table.names;
  const labelled = first === '' || ROW_LABELS.includes(first.toLowerCase());
  const total = labelled && table.text(first).find((label) => SUMMARY.test(label));
  if (total) throw refusal(file, `has a row ${JSON.stringify(total)}, which is not a scenario. Remove it.`);
  const ids = table.names.slice(labelled ? 1 : 0).sort();
  requireOptimizeRoom(ids.length, table.rows, flags);
  const columns = ids.map((id) => table.numbers(id));
  const large = ids.filter((_, i) => !flags.units && quantile(columns[i].map(Math.abs), 0.5) > 0.5);
  if (large.length > 0) {
    throw refusal(
      file,
      `has returns that are mostly above 50% for ${quoteNames(large)}. Set \`units\` to percent or decimal, or remove any column that is not a return.`,
    );
  }
  const byAsset = new Float64Array(ids.length * table.rows);
  columns.forEach((column, i) => byAsset.set(column, i * table.rows));
  return sampleMoments({ ids, scenarios: transpose(byAsset, ids.length).map((value) => value / unit) });
}

async function readCovariance(file: string, flags: OptimizeFlags, unit: number) {
  const table = await readTable(file, flags);
  // With no column of ids, the rows follow the columns.
  const labelled = table.names.length !== table.rows || table.names[0] === '' || table.names[0] === 'id';
  const ids = table.names.slice(labelled ? 1 : 0).sort();
  const rows = match(ids, labelled ? table.text(table.names[0]) : table.names, file, 'row');
  requireOptimizeRoom(ids.length, 0, flags);
  const covariance = new Float64Array(ids.length ** 2);
  ids.forEach((id, j) => {
    const column = table.numbers(id);
    rows.forEach((row, i) => (covariance[i * ids.length + j] = column[row] / unit ** 2));
  });
  return { ids, covariance };
}

/** Assets are matched by id and sorted, so the order of a file never changes the answer. */
export async function readForecast(flags: OptimizeFlags): Promise<Moments & Outcomes> {
  const unit = flags.units === 'percent' ? 100 : 1;
  if (flags.scenarios && !flags.mean && !flags.covariance) return readScenarios(flags.scenarios, flags, unit);
  const needsMean = flags.objective !== 'min-variance' || flags.targetReturn !== undefined || flags.frontier;
  if (flags.scenarios || !flags.covariance || (needsMean && !flags.mean)) {
    throw new InputError('Give either `mean` and `covariance`, or `scenarios`.');
  }
  const { ids, covariance } = await readCovariance(flags.covariance, flags, unit);
  if (!flags.mean) return { ids, covariance, mean: new Float64Array(ids.length) };
  const table = await readTable(flags.mean, flags);
  const means = table.numbers(table.find('mean') ?? (table.names.length === 2 ? table.names[1] : 'mean'));
  return {
    ids,
    covariance,
    mean: match(ids, idsOf(flags.mean, table, 'mean'), flags.mean, 'mean').map((row) => means[row] / unit),
  };
}

/** Each row's `min` and `max`. An empty cell is no limit. */
async function readRanges(file: string, key: string, reading: Reading) {
  const table = await readTable(file, reading);
  const names = table.text(table.find(key) ?? table.names[0]);
  checkOnce(file, names);
  const unknown = table.names.filter(
    (name) => ![table.find(key) ?? table.names[0], table.find('min'), table.find('max')].includes(name),
  );
  if (unknown.length > 0 || table.names.length < 2) {
    throw refusal(
      file,
      `must have the columns ${key}, min and max, or ${key} and one of the others, but has ${quoteNames(table.names)}.`,
    );
  }
  const [min, max] = ['min', 'max'].map((side) => (table.find(side) ? table.numbers(side) : undefined));
  const given = (value?: number) => (Number.isNaN(value) ? undefined : value);
  return names.map((name, row) => ({ name, min: given(min?.[row]), max: given(max?.[row]) }));
}

async function readGroups({ groups, groupLimits }: LimitFlags, reading: Reading) {
  if (!groups && !groupLimits) return [];
  if (!groups || !groupLimits) throw new InputError('`groups` and `groupLimits` go together. Give both.');
  const table = await readTable(groups, reading);
  const [ids, groupOf] = [idsOf(groups, table, 'group'), table.text('group').map(groupKey)];
  return (await readRanges(groupLimits, 'group', reading)).map((range) => {
    const members = ids.filter((_, row) => groupOf[row] === groupKey(range.name));
    if (members.length > 0) return { ...range, ids: members };
    throw refusal(
      groupLimits,
      `limits the group ${JSON.stringify(range.name)}, which ${JSON.stringify(groups)} does not have.`,
    );
  });
}

async function readHeld(file: string, reading: Reading) {
  const table = await readTable(file, reading);
  const [ids, weights] = [idsOf(file, table, 'weight'), [...table.numbers('weight')]];
  // It would pass for an asset with no forecast, and be sold. A ticker may be spelt so, but is not the sum of the rest.
  const total = ids.find((id, row) => SUMMARY.test(id) && Math.abs(2 * weights[row] - sum(weights)) < 0.01);
  if (total === undefined) return { ids, weights };
  throw refusal(file, `has a row ${JSON.stringify(total)} that adds up the others. Remove it.`);
}

export type Limits = { [Name in 'bounds' | 'groups' | 'held']: Constraints[Name] };

export async function readLimits(flags: LimitFlags & Reading): Promise<Limits> {
  const reading = { decimal: flags.decimal };
  const bounds = flags.bounds ? await readRanges(flags.bounds, 'id', reading) : [];
  return {
    bounds: bounds.map(({ name, ...range }) => ({ ids: [name], ...range })),
    groups: await readGroups(flags, reading),
    held: flags.held ? await readHeld(flags.held, reading) : undefined,
  };
}

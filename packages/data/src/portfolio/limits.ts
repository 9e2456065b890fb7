// Files with a row for each asset or group: bounds, groups and holdings.
import { InputError, parseOptions, quoteNames, sum, type Job } from '@factorlab/core';
import type { z } from 'zod';
import { asCompanion, place, type OpenOptions } from '../formats/source.js';
import { numericNames, openTable, type Table } from '../formats/table.js';
import { foldId } from '../parse/names.js';
import { limitFiles, readLimitsSettings } from '../settings.js';

/** What a spreadsheet calls a row that sums up the others. */
export const SUMMARY = /^((grand |sub-?)?totals?|sum|mean|average)\b/i;

export const refusal = (file: string, problem: string) => new InputError(`${place(file)} ${problem}`);

export type LimitFiles = z.input<typeof limitFiles>;

interface Limit {
  name?: string;
  ids: string[];
  min?: number;
  max?: number;
}

/** As the optimisers of `@factorlab/portfolio` take them. */
export interface Limits {
  bounds: Limit[];
  groups: Limit[];
  held: { ids: string[]; weights: number[] } | undefined;
}

/** The ids that go with the column `values`: those under "id", or else in the first other column. */
export function idsOf(file: string, table: Table, values: string): string[] {
  const column = table.find('id') ?? table.names.find((name) => name !== table.find(values));
  if (column === undefined) throw refusal(file, 'has no column of ids. Name one "id".');
  const ids = table.text(column);
  if (!ids.includes('')) return ids;
  throw refusal(file, `has no id on row ${ids.indexOf('') + 1} of its data. Fill it in, or remove the row.`);
}

export function checkOnce(file: string, ids: readonly string[]): void {
  const seen = new Set<string>();
  const repeated = ids.filter((id) => seen.size === seen.add(id).size);
  if (repeated.length > 0)
    throw refusal(file, `lists ${quoteNames(repeated)} more than once. Keep one row each.`);
}

/** Each row's `min` and `max`. An empty cell is no limit. */
async function readRanges(file: string, key: string, options: OpenOptions) {
  const loaded = await openTable(file, options);
  const { table } = loaded;
  const keyName = table.find(key) ?? table.names[0];
  const names = table.text(keyName);
  checkOnce(file, names);
  const sides = [table.find('min'), table.find('max')];
  if (
    !sides.some(Boolean) ||
    numericNames(loaded).some((name) => name !== keyName && !sides.includes(name))
  ) {
    throw refusal(
      file,
      `must have the columns ${key}, min and max, or ${key} and one of the others, but has ${quoteNames(table.names)}.`,
    );
  }
  const [min, max] = sides.map((side) => (side ? table.numbers(side) : undefined));
  const given = (value?: number) => (Number.isNaN(value) ? undefined : value);
  return names.map((name, row) => ({ name, min: given(min?.[row]), max: given(max?.[row]) }));
}

async function readGroups({ groups, groupLimits }: LimitFiles, options: OpenOptions): Promise<Limit[]> {
  if (!groups && !groupLimits) return [];
  if (!groups || !groupLimits) throw new InputError('`groups` and `groupLimits` go together. Give both.');
  const { table } = await openTable(groups, options);
  const [ids, groupOf] = [idsOf(groups, table, 'group'), table.text('group').map(foldId)];
  return (await readRanges(groupLimits, 'group', options)).map((range) => {
    const members = ids.filter((_, row) => groupOf[row] === foldId(range.name));
    if (members.length > 0) return { ...range, ids: members };
    throw refusal(
      groupLimits,
      `limits the group ${JSON.stringify(range.name)}, which ${place(groups)} does not have.`,
    );
  });
}

async function readHeld(file: string, options: OpenOptions) {
  const { table } = await openTable(file, options);
  const [ids, weights] = [idsOf(file, table, 'weight'), [...table.numbers('weight')]];
  // It would pass for an asset with no forecast, and be sold. A ticker may be spelt so, but is not the sum of the rest.
  const total = ids.find((id, row) => SUMMARY.test(id) && Math.abs(2 * weights[row] - sum(weights)) < 0.01);
  if (total === undefined) return { ids, weights };
  throw refusal(file, `has a row ${JSON.stringify(total)} that adds up the others. Remove it.`);
}

/** Reads whichever of the files are given. */
export async function readLimits(
  files: LimitFiles,
  options: z.input<typeof readLimitsSettings> & Job = {},
): Promise<Limits> {
  parseOptions(limitFiles, files);
  const opening = asCompanion({ ...options, ...parseOptions(readLimitsSettings, options) });
  const bounds = files.bounds ? await readRanges(files.bounds, 'id', opening) : [];
  return {
    bounds: bounds.map(({ name, ...range }) => ({ ids: [name], ...range })),
    groups: await readGroups(files, opening),
    held: files.held ? await readHeld(files.held, opening) : undefined,
  };
}

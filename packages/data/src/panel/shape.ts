// Opens a file of assets and dates, whichever way round it is laid out.
import { InputError } from '@factorlab/core';
import { openSource, type Input } from '../formats/open.js';
import { ownName, place, type OpenOptions, type Source } from '../formats/source.js';
import type { UnitOptions } from '../parse/units.js';
import type { ReadSettings, RowSettings } from '../settings.js';
import { findDates, findRoles, hasReturns, isRowIndex, requireDates, type Roles } from './column-roles.js';
import { stackFields } from './stack.js';
import { readWide, type Wide } from './wide.js';

/** Opens any table. One that has several fields for each asset across is shown with a row for each asset and date. */
export async function openStacked(input: Input, options: OpenOptions & { date?: string }): Promise<Source> {
  const source = await openSource(input, options);
  const date = findDates(source, ownName(source, options.date));
  const isKey = (j: number) => j === date || isRowIndex(source, j);
  return stackFields(source, isKey, () => (date < 0 ? requireDates(source) : date));
}

export type Settings = RowSettings & Partial<ReadSettings> & UnitOptions & OpenOptions;

/** A file as rows of assets and dates, with the roles of its columns and the settings that apply to those. */
export interface Long<Given> {
  source: Source;
  roles: Roles;
  settings: Given;
}

/** `wide` is there if the file has a single column for each asset. */
export async function findShape<Given extends Settings>(
  source: Source,
  given: Given,
): Promise<{ wide?: Wide; long: () => Long<Given> }> {
  const settings = source.stacked ? { ...given, date: undefined } : given;
  const roles = findRoles(source, settings);
  if (roles.id >= 0 || hasReturns(roles) || settings.returns)
    return { long: () => ({ source, roles, settings }) };
  if (settings.size || settings.lagged) {
    throw new InputError(
      `${place(source.file)} has no column of ids, so each column is read as an asset. Set \`id\`, or leave \`${settings.size ? 'size' : 'lagged'}\` unset.`,
    );
  }
  const wide = await readWide(source, roles, settings);
  const long = () => {
    // Returns are decimals by now.
    const stacked = { ...settings, date: undefined, units: wide.holdsPrices ? settings.units : 'decimal' };
    const rows = wide.stacked();
    return { source: rows, roles: findRoles(rows, stacked), settings: stacked };
  };
  return { wide, long };
}

import { InputError, quoteNames, type Section } from '@factorlab/core';
import type { z } from 'zod';
import { isoDate } from './dates.js';
import type { Reading } from './read.js';
import { isRowIndex, type Roles } from './roles.js';
import { duplicateError, readKeys, rowsByPeriod } from './rows.js';
import type { readSettings } from './settings.js';
import { findColumn, nameKey, place, type Source } from './source.js';
import { readReturns } from './units.js';

/** A panel from a file with dates down and assets across. An asset is a member on the dates when it has a return. */
export async function readWide(
  source: Source,
  roles: Roles,
  settings: z.output<typeof readSettings>,
): Promise<Reading> {
  const { file, names } = source;
  if (settings.size || settings.characteristics?.length) {
    throw new InputError(
      `${place(file)} has no column of ids, so each column is read as an asset's returns. ` +
        'Set `id`, or leave `size` and `characteristics` unset.',
    );
  }
  // Beside the market's excess return, RF is the risk-free rate. Elsewhere it is a ticker.
  const excess = findColumn(names, 'mkt_rf', 'mktrf') >= 0;
  const whyNot = (j: number) => {
    if (isRowIndex(source, j)) return 'a row index';
    if (excess && nameKey(names[j]) === 'rf') return 'the risk-free rate';
    return source.isText[j] && !source.sample[j].some((cell) => /^[-+(]?[\d.,]+/.test(cell))
      ? 'text'
      : undefined;
  };
  const others = [...names.keys()].filter((j) => j !== roles.date);
  const unnamed = others.find((j) => j > roles.date && !names[j] && source.sample[j].length > 0);
  if (unnamed !== undefined)
    throw new InputError(`${place(file)}: column ${unnamed + 1} has no name. Give it the asset's id.`);
  const positions = others.filter((j) => !whyNot(j)).sort((a, b) => (names[a] < names[b] ? -1 : 1));
  if (positions.length === 0)
    throw new InputError(`${place(file)} has no column of returns among ${quoteNames(names, 12)}.`);

  const columns = await source.read({ texts: [roles.date], numbers: positions });
  const keys = readKeys(source, columns, roles, settings.dateOrder);
  const periodRows = rowsByPeriod(keys);
  const repeated = periodRows.find((rows) => rows.length > 1);
  if (repeated) throw duplicateError(source, columns, roles, keys, [repeated[0], repeated[1]]);
  const { periods } = keys;
  const series = readReturns(source, columns, positions, periods.perYear, settings.units);
  const returns = periodRows.map(([row]) => Float64Array.from(series, (values) => values[row] ?? NaN));
  const everyone = Int32Array.from(positions.keys());
  const sections = returns.map((known): Section => ({
    members: everyone.filter((asset) => !Number.isNaN(known[asset])),
    values: new Float32Array(),
  }));
  return {
    panel: {
      dates: periods.days.map(isoDate),
      assets: positions.map((j) => names[j]),
      characteristics: [],
      sections,
      returns,
    },
    days: periods.days,
    periods,
    shape: 'wide',
    rows: columns.rows,
    columns: { date: names[roles.date] },
    excess,
    dropped: {},
    ignored: Object.fromEntries(others.filter(whyNot).map((j) => [names[j], whyNot(j)!])),
  };
}

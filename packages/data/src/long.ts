import {
  InputError,
  quoteNames,
  requireMemory,
  selectCharacteristics,
  type Panel,
  type Section,
} from '@factorlab/core';
import type { z } from 'zod';
import { chooseCharacteristics, refuseLeaks, requireKnownThen } from './characteristics.js';
import { isoDate } from './dates.js';
import type { Reading } from './read.js';
import { isExcess, type Roles } from './roles.js';
import { duplicateError, readKeys, rowsByPeriod } from './rows.js';
import { findScreens } from './screens.js';
import type { readSettings } from './settings.js';
import {
  BYTES_PER_ROW,
  SMALLER,
  checkNumbers,
  numbersOf,
  place,
  type Columns,
  type Source,
} from './source.js';
import { readReturns } from './units.js';

/** A panel from a file with a row for each asset and date. */
export async function readLong(
  source: Source,
  roles: Roles,
  settings: z.output<typeof readSettings>,
): Promise<Reading> {
  const { file, names } = source;
  const lead = roles.nextReturn >= 0 ? 1 : 0;
  const returnColumn = lead ? roles.nextReturn : roles.return;
  if (returnColumn < 0) {
    throw new InputError(
      `${place(file)} has no column of returns, such as "ret". Set \`return\` or \`nextReturn\` to one of ${quoteNames(names, 12)}.`,
    );
  }
  if (settings.size) requireKnownThen(source, roles, settings.size, 'size');
  const choice = await chooseCharacteristics(source, roles, settings.characteristics);
  const screens = findScreens(source, settings);
  const columns = await source.read({
    texts: [roles.id, roles.date, ...screens.texts].filter((j) => j >= 0),
    numbers: [returnColumn, roles.size, ...screens.numbers].filter((j) => j >= 0),
    bulk: choice.columns,
  });
  const keys = readKeys(source, columns, roles, settings.dateOrder);
  const { periods, assetOfRow } = keys;
  const [rowReturns] = readReturns(source, columns, [returnColumn], periods.perYear, settings.units);
  const { failures, dropped } = screens.apply(columns);

  // Assets that never pass the screens can never be held, and are left out.
  const held = new Uint8Array(keys.assets.length);
  let members = 0;
  for (let row = 0; row < failures.length; row++) {
    if (failures[row] > 0) continue;
    held[assetOfRow[row]] = 1;
    members++;
  }
  const assets: string[] = [];
  const position = keys.assets.map((id, asset) => (held[asset] ? assets.push(id) - 1 : -1));

  const days = lead ? [...periods.days, periods.following] : periods.days;
  // Text has been read whole by now, and the characteristics are copied from it.
  const copies = members + (source.format === 'csv' ? columns.rows : 0);
  requireMemory(
    4 * copies * choice.columns.length + 8 * days.length * assets.length + BYTES_PER_ROW * columns.rows,
    `Reading ${place(file)}`,
    SMALLER,
  );
  const returns = days.map(() => new Float64Array(assets.length).fill(NaN));
  const memberRows = rowsByPeriod(keys).map((rows, t) => {
    const mine = assets.length < held.length ? rows.filter((row) => held[assetOfRow[row]]) : rows;
    const single = oneRowEach(mine, assetOfRow, failures, rowReturns, (pair) =>
      duplicateError(source, columns, roles, keys, pair),
    );
    for (const row of single) returns[t + lead][position[assetOfRow[row]]] = rowReturns[row];
    return new Int32Array(single.filter((row) => failures[row] === 0));
  });
  if (lead) memberRows.push(new Int32Array());

  const sizes = roles.size < 0 ? undefined : numbersOf(source, columns, roles.size);
  const values = await readValues(columns, memberRows, choice.columns.length);
  const sections = memberRows.map((rows, t): Section => ({
    members: rows.map((row) => position[assetOfRow[row]]),
    values: values[t],
    ...(sizes && { size: new Float64Array(rows).map((row) => sizes[row]) }),
  }));
  const characteristics = choice.columns.map((j) => names[j]);
  const whole: Panel = { dates: days.map(isoDate), assets, characteristics, sections, returns };

  // A column of words that starts with many gaps shows itself only now.
  const numeric = choice.columns.filter((j, k) => {
    if (columns.faults.has(j) && !settings.characteristics && isEmpty(whole, k))
      choice.ignored[names[j]] = 'text';
    else checkNumbers(source, columns, j);
    return !columns.faults.has(j);
  });
  const panel =
    numeric.length < characteristics.length
      ? selectCharacteristics(
          whole,
          numeric.map((j) => names[j]),
        )
      : whole;
  refuseLeaks(file, panel);

  const name = (j: number) => (j < 0 ? undefined : names[j]);
  return {
    panel,
    days,
    periods,
    shape: 'long',
    rows: columns.rows,
    columns: {
      id: name(roles.id),
      date: names[roles.date],
      [lead ? 'nextReturn' : 'return']: names[returnColumn],
      size: name(roles.size),
    },
    excess: isExcess(names[returnColumn]),
    dropped,
    ignored: choice.ignored,
  };
}

/**
 * One period's rows, with a single one for each asset. The row that fails fewest screens wins, as the main
 * observation does in a JKP file. Rows that fail may repeat, if they agree on the return.
 */
function oneRowEach(
  rows: Int32Array,
  assetOfRow: Int32Array,
  failures: Uint8Array,
  returns: Float64Array,
  duplicate: (pair: [number, number]) => Error,
): number[] {
  const single: number[] = [];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (end < rows.length && assetOfRow[rows[end]] === assetOfRow[rows[start]]) end++;
    let chosen = rows[start];
    if (end > start + 1) {
      const [best, ...others] = rows.slice(start, end).sort((a, b) => failures[a] - failures[b] || a - b);
      const rival = others.find(
        (row) =>
          failures[row] === failures[best] &&
          (failures[row] === 0 || !Object.is(returns[row], returns[best])),
      );
      if (rival !== undefined) throw duplicate([best, rival]);
      chosen = best;
    }
    single.push(chosen);
  }
  return single;
}

function isEmpty({ characteristics, sections }: Panel, column: number): boolean {
  return sections.every(({ values }) =>
    values.every((value, at) => at % characteristics.length !== column || Number.isNaN(value)),
  );
}

/** Each section's characteristics, copied straight from the file to their place. Infinities become gaps. */
async function readValues(
  columns: Columns,
  memberRows: Int32Array[],
  width: number,
): Promise<Float32Array[]> {
  const sections = memberRows.map((rows) => new Float32Array(rows.length * width));
  const sectionOfRow = new Int32Array(columns.rows).fill(-1);
  const offsetOfRow = new Int32Array(columns.rows);
  memberRows.forEach((rows, t) => {
    for (let i = 0; i < rows.length; i++) {
      sectionOfRow[rows[i]] = t;
      offsetOfRow[rows[i]] = i * width;
    }
  });
  await columns.eachBlock(({ start, rows, first, columns: count, values, rowStep, columnStep }) => {
    for (let i = 0; i < rows; i++) {
      if (sectionOfRow[start + i] < 0) continue;
      const section = sections[sectionOfRow[start + i]];
      const offset = offsetOfRow[start + i] + first;
      for (let to = offset, end = offset + count, from = i * rowStep; to < end; to++, from += columnStep) {
        const value = Math.fround(values[from]);
        // Infinity times 0 is NaN. A test would be mispredicted at every gap.
        section[to] = value + value * 0;
      }
    }
  });
  return sections;
}

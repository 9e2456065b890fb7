import {
  DAY,
  precedingDate,
  selectCharacteristics,
  sum,
  type Panel,
  type CrossSection,
  isoDate,
} from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';
import type { Columns } from '../formats/columns.js';
import { BYTES_PER_ROW, MEMORY_REMEDY, checkNumbers, place, type Source } from '../formats/source.js';
import { findColumn } from '../parse/names.js';
import type { ReadSettings } from '../settings.js';
import type { Roles } from './column-roles.js';
import { readObservations } from './observations.js';
import type { Reading } from './reading.js';
import type { Selection } from './select-characteristics.js';

/** A panel from a file with a row for each asset and date. */
export async function readLong(
  source: Source,
  roles: Roles,
  choice: Selection,
  settings: ReadSettings,
): Promise<Reading> {
  const { file, names } = source;
  // In Gu, Kelly and Xiu's layout a row is dated by its return, and holds what was known a month before.
  const isLagged = roles.nextReturn < 0 && (settings.lagged ?? findColumn(names, 'mvel1') >= 0);
  const lead = Number(isLagged || roles.nextReturn >= 0);
  const observed = await readObservations(source, roles, settings, { bulk: choice.columns, lead: lead > 0 });
  const { columns, keys, periodRows, isMember, size } = observed;
  const { periods, assetOfRow } = keys;

  // Assets that never pass the screens can never be held, and are left out.
  const assets: string[] = [];
  const position = keys.assets.map((id, asset) => (observed.isEverHeld[asset] ? assets.push(id) - 1 : -1));
  const days = [...periods.days];
  if (isLagged) days.unshift(Date.parse(precedingDate(days.map(isoDate))) / DAY);
  else if (lead) days.push(periods.following);

  const memberRows = periodRows.map((rows) => rows.filter((row) => isMember[row]));
  if (lead) memberRows.push(new Int32Array());
  // Text has been read whole by now, and the characteristics are copied from it.
  const copies = sum(memberRows.map(({ length }) => length)) + (source.format === 'csv' ? columns.rows : 0);
  requireMemory(
    4 * copies * choice.columns.length + 8 * days.length * assets.length + BYTES_PER_ROW * columns.rows,
    `Reading ${place(file)}`,
    MEMORY_REMEDY,
  );
  const returns = days.map(() => new Float64Array(assets.length).fill(NaN));
  periodRows.forEach((rows, t) => {
    for (const row of rows) returns[t + lead][position[assetOfRow[row]]] = observed.returns[row];
  });

  const values = await readValues(columns, memberRows, choice.columns.length);
  const sections = memberRows.map((rows, t): CrossSection => ({
    members: rows.map((row) => position[assetOfRow[row]]),
    values: values[t],
    ...(size && { size: new Float64Array(rows).map((row) => size[row]) }),
  }));
  const characteristics = choice.columns.map((j) => names[j]);
  const whole: Panel = { dates: days.map(isoDate), assets, characteristics, sections, returns };

  // A column of words that starts with many missing values shows itself only now.
  const ignored = { ...source.ignored, ...choice.ignored };
  const numeric = choice.columns.filter((j, k) => {
    if (columns.parseErrors.has(j) && !settings.characteristics && isEmpty(whole, k))
      ignored[names[j]] = 'text';
    else checkNumbers(source, columns, j);
    return !columns.parseErrors.has(j);
  });
  const panel =
    numeric.length < characteristics.length
      ? selectCharacteristics(
          whole,
          numeric.map((j) => names[j]),
        )
      : whole;
  const { provenance, excess } = observed;
  for (const name of observed.used) delete ignored[name];
  return {
    panel,
    periods,
    excess,
    lead: lead > 0,
    how: { ...provenance, shape: source.stacked ? 'wide' : 'long', rows: columns.rows, ignored },
  };
}

function isEmpty({ characteristics, sections }: Panel, column: number): boolean {
  return sections.every(({ values }) =>
    values.every((value, at) => at % characteristics.length !== column || Number.isNaN(value)),
  );
}

/** Each section's characteristics, copied straight from the file to their place. Infinities become NaN. */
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
  if (width === 0) return sections;
  await columns.eachBlock(({ start, rows, values, rowStep, columnStep }) => {
    for (let i = 0; i < rows; i++) {
      if (sectionOfRow[start + i] < 0) continue;
      const section = sections[sectionOfRow[start + i]];
      const offset = offsetOfRow[start + i];
      for (let to = offset, end = offset + width, from = i * rowStep; to < end; to++, from += columnStep) {
        const value = Math.fround(values[from]);
        // Infinity times 0 is NaN. A test would be mispredicted at every missing value.
        section[to] = value + value * 0;
      }
    }
  });
  return sections;
}

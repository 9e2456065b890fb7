// Panels from plain JavaScript data.
import { z } from 'zod';
import { describeValue, InputError, quoteNames } from '../errors.js';
import { panelFromRowsSettings, parseOptions, suggestName } from '../settings.js';
import { DAY } from './calendar.js';
import { carryOverClosures } from './closures.js';
import { nextReturns, type Panel } from './panel.js';
import { findPeriods, isoDate, monthEnd, monthOf } from './periods.js';

type Row = Record<string, unknown>;
export type PanelFromRowsOptions = z.input<typeof panelFromRowsSettings>;

const isoDay = z.iso.date();

/** Fewer matches between a characteristic and the next returns could be chance. A judgement. */
const MIN_LEAK_MATCHES = 6;

/**
 * A panel from objects such as `{ id, date, ret, size, value }`, in any order. `ret` was earned over the period that
 * ends on `date`, and the rest was known on `date`. As in `readPanel`, every other key with numbers is a characteristic,
 * the size included. `null`, `undefined` and NaN are missing.
 * A period with no rows is kept, with no members and no returns.
 */
export function panelFromRows(given: readonly object[], options: PanelFromRowsOptions = {}): Panel {
  const settings = parseOptions(panelFromRowsSettings, options);
  const rows = given as readonly Row[];
  if (!Array.isArray(given) || rows.length === 0 || !rows.every((row) => describeValue(row) === 'Object'))
    throw new InputError(
      `The rows must be one or more objects such as { id, date, ret }, but got ${describeValue(given)}.`,
    );
  const { size, characteristics } = chooseKeys(rows, settings);

  const ids = rows.map((row, r) => {
    const id = row[settings.id];
    if ((typeof id === 'string' && id !== '') || typeof id === 'bigint' || Number.isFinite(id))
      return String(id);
    throw wrongValue(r, settings.id, 'a string or a number', id);
  });
  const days = Int32Array.from(rows, (row, r) => dayOf(row[settings.date], r, settings.date));
  const assets = [...new Set(ids)].sort();
  const position = new Map(assets.map((id, asset) => [id, asset]));
  const assetOfRow = Int32Array.from(ids, (id) => position.get(id)!);
  const periods = findPeriods(days, assetOfRow, assets.length);
  const dates = periods.days.map(isoDate);

  const rowAt = dates.map(() => new Int32Array(assets.length).fill(-1));
  periods.ofRow.forEach((t, r) => {
    const first = rowAt[t][assetOfRow[r]];
    if (first >= 0) {
      throw new InputError(
        `Rows ${first + 1} and ${r + 1} are duplicates: both are for ${quoteNames([ids[r]])} in the period to ${dates[t]}. Keep one.`,
      );
    }
    rowAt[t][assetOfRow[r]] = r;
  });
  const numberAt = (r: number, key: string) => {
    const value = rows[r]?.[key] ?? NaN;
    const isInfinite = value === Infinity || value === -Infinity;
    if (!isNumeric(value) || (isInfinite && key === settings.return))
      throw wrongValue(r, key, 'a finite number or null', value);
    return isInfinite ? NaN : Number(value);
  };

  const returns = rowAt.map((period) => Float64Array.from(period, (r) => numberAt(r, settings.return)));
  const valueAt = (t: number, asset: number, key: string) => numberAt(rowAt[t][asset], key);
  // As in `readPanel`, a row with room for nothing but a return and a size, and with neither, is a placeholder.
  const isMember = (t: number, asset: number) =>
    characteristics.length > 0
      ? rowAt[t][asset] >= 0
      : [settings.return, ...size].some((key) => !Number.isNaN(valueAt(t, asset, key)));
  const { periodsPerYear } = settings;
  const frame = { dates, assets, characteristics, returns, ...(periodsPerYear && { periodsPerYear }) };
  const panel = withSections(frame, isMember, valueAt, size);
  if (!settings.characteristics) refuseLookAhead(panel);
  return carryOverClosures(panel);
}

/** Completes a panel with each date's members, their characteristics and, if `size` holds a key, their sizes. */
function withSections(
  frame: Omit<Panel, 'sections'>,
  isMember: (t: number, asset: number) => boolean,
  valueAt: (t: number, asset: number, key: string) => number,
  size: readonly string[],
): Panel {
  const everyAsset = Int32Array.from(frame.assets.keys());
  const sections = frame.dates.map((_, t) => {
    const members = everyAsset.filter((asset) => isMember(t, asset));
    const fill = <Values extends Float32Array | Float64Array>(values: Values, keys: readonly string[]) => {
      for (let at = 0; at < values.length; at++)
        values[at] = valueAt(t, members[Math.floor(at / keys.length)], keys[at % keys.length]);
      return values;
    };
    return {
      members,
      values: fill(new Float32Array(members.length * frame.characteristics.length), frame.characteristics),
      ...(size.length > 0 && { size: fill(new Float64Array(members.length), size) }),
    };
  });
  return { ...frame, sections };
}

const returnsTable = z.object({
  /** ISO dates, ascending. */
  dates: z.array(isoDay).readonly(),
  ids: z.array(z.string()).readonly(),
  /** A row for each date and a column for each asset, earned over the period that ends then. NaN or null is missing. */
  returns: z.array(z.array(z.union([z.number(), z.nan(), z.null()])).readonly()).readonly(),
});

/** A panel without characteristics. An asset can be bought on any date on which it has a return, and held over a holiday. */
export function panelOfReturns(table: z.input<typeof returnsTable>): Panel {
  const { dates, ids, returns: rows } = parseOptions(returnsTable, table);
  const early = dates.findIndex((date, t) => date <= dates[t - 1]);
  if (early >= 0) throw new InputError(`Dates must ascend, but ${dates[early]} follows ${dates[early - 1]}.`);
  if (rows.length !== dates.length || rows.some((row) => row.length !== ids.length)) {
    const lengths = [...new Set(rows.map((row) => row.length))].join(' or ');
    throw new InputError(
      `\`returns\` must have ${dates.length} rows of ${ids.length}, one for each date and asset, but has ${rows.length} rows of ${lengths}.`,
    );
  }
  const order = [...ids.keys()].sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
  const assets = order.map((i) => ids[i]);
  const repeated = assets.filter((id, i) => id === assets[i - 1]);
  if (repeated.length > 0) throw new InputError(`\`ids\` lists ${quoteNames(repeated)} more than once.`);
  const returns = rows.map((row) => Float64Array.from(order, (i) => row[i] ?? NaN));
  return carryOverClosures(widePanel(dates, assets, returns));
}

/** The panel of sorted, checked returns in which an asset is a member on the dates when it has one. */
export function widePanel(dates: readonly string[], assets: string[], returns: Float64Array[]): Panel {
  const everyone = Int32Array.from(assets.keys());
  const sections = returns.map((row) => ({
    members: everyone.filter((asset) => !Number.isNaN(row[asset])),
    values: new Float32Array(),
  }));
  return { dates, assets, characteristics: [], sections, returns };
}

const isNumeric = (value: unknown) => typeof value === 'number' || typeof value === 'bigint';

function wrongValue(row: number, key: string, expected: string, value: unknown): InputError {
  return new InputError(
    `In row ${row + 1}, ${quoteNames([key])} must be ${expected}, but is ${describeValue(value)}.`,
  );
}

/** The key of the size, if there is one, and those of the characteristics. */
function chooseKeys(rows: readonly Row[], settings: z.output<typeof panelFromRowsSettings>) {
  const holdsNumbers = new Map<string, boolean>();
  for (const row of rows) {
    for (const key of Object.keys(row))
      if (!holdsNumbers.get(key)) holdsNumbers.set(key, isNumeric(row[key]));
  }
  const keys = [...holdsNumbers.keys()];
  for (const option of ['id', 'date', 'return', 'size', 'characteristics'] as const) {
    const absent = [settings[option] ?? []].flat().find((key) => !holdsNumbers.has(key));
    if (absent === undefined) continue;
    throw new InputError(
      `No row has the key ${quoteNames([absent])}.${suggestName(absent, keys)} Set \`${option}\` from ${quoteNames(keys, 12)}.`,
    );
  }
  const size = keys.filter((key) => key === (settings.size ?? 'size'));
  const roles = [settings.id, settings.date, settings.return];
  const others = keys.filter((key) => holdsNumbers.get(key) && !roles.includes(key));
  return { size, characteristics: settings.characteristics ?? others };
}

/** A month stands for its last day. A `Date` is read in UTC, unless it is a local midnight, as `new Date(y, m, d)` is. */
function dayOf(date: unknown, row: number, key: string): number {
  if (date instanceof Date && !Number.isNaN(date.getTime())) {
    const local = date.getTime() - 60_000 * date.getTimezoneOffset();
    return local % DAY === 0 ? local / DAY : Math.floor(date.getTime() / DAY);
  }
  const [, month, day] =
    /^(\d{4}-\d\d)(?:(-\d\d)(?:[T ]\d\d:.*)?)?$/.exec(typeof date === 'string' ? date : '') ?? [];
  const text = month + (day ?? '-01');
  if (!isoDay.safeParse(text).success)
    throw wrongValue(row, key, 'a Date or an ISO date such as "2015-06-30"', date);
  return day ? Date.parse(text) / DAY : monthEnd(monthOf(Date.parse(text) / DAY));
}

/** Refuses a characteristic that is a copy of the next period's return, as a table made for regressions often has. */
function refuseLookAhead(panel: Panel): void {
  const { characteristics, sections } = panel;
  const outcomes = sections.slice(1).map((_, t) => nextReturns(panel, t));
  characteristics.forEach((name, j) => {
    const matches = new Set<number>();
    const isCopy = outcomes.every((outcome, t) =>
      outcome.every((next, i) => {
        const value = sections[t].values[i * characteristics.length + j];
        return Number.isNaN(value + next) || (value === Math.fround(next) && matches.add(value));
      }),
    );
    if (!isCopy || matches.size < MIN_LEAK_MATCHES) return;
    throw new InputError(
      `${quoteNames([name])} is the next period's return, which is not known on its row's date. Remove it, or list the \`characteristics\` to keep.`,
    );
  });
}

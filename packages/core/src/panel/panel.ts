import { InputError, quoteNames } from '../errors.js';

/** The assets that can be held from one date to the next, and what was known about them on that date. */
export interface CrossSection {
  /** Positions in `Panel.assets`, ascending. */
  members: Int32Array;
  /** Members x characteristics, row-major. NaN is missing. */
  values: Float32Array;
  /** Each member's market value, or a stand-in for it. NaN is missing. */
  size?: Float64Array;
}

/**
 * Assets through time. All that is stored at position t was known on `dates[t]`, so cutting a panel off at a date
 * removes the future. A portfolio formed from `sections[t]` earns `returns[t + 1]`.
 */
export interface Panel {
  /** ISO dates, ascending, one for each period with none skipped. */
  dates: readonly string[];
  /** Ids in code-unit order. */
  assets: readonly string[];
  characteristics: readonly string[];
  /** One for each date. It is empty on a date for which only returns are known. */
  sections: readonly CrossSection[];
  /**
   * `returns[t][asset]` is earned over the period that ends on `dates[t]`. NaN is missing.
   * Screens never remove a return, so a crash out of the universe still counts.
   */
  returns: readonly Float64Array[];
  /** Overrides the number that the dates imply. */
  periodsPerYear?: number;
}

/** The dates from position `start` up to, but not including, `end`. Copies no data. */
export function slicePanel(panel: Panel, start: number, end?: number): Panel {
  return {
    ...panel,
    dates: panel.dates.slice(start, end),
    sections: panel.sections.slice(start, end),
    returns: panel.returns.slice(start, end),
  };
}

/** What was known on `dates[t]`. */
export function knownAt(panel: Panel, t: number): Panel {
  return slicePanel(panel, 0, t + 1);
}

/** The position of the last date on which a portfolio can be formed, or -1 if there is none. */
export function latestSection(panel: Panel): number {
  return panel.sections.findLastIndex((section) => section.members.length > 0);
}

export function memberIds(panel: Panel, t: number): string[] {
  return Array.from(panel.sections[t].members, (asset) => panel.assets[asset]);
}

/** What each member of `sections[t]` earned over the following period. NaN is missing. */
export function nextReturns(panel: Panel, t: number): Float64Array {
  return Float64Array.from(panel.sections[t].members, (asset) => panel.returns[t + 1][asset]);
}

/** The given rows of a section. */
export function selectRows({ members, values, size }: CrossSection, rows: readonly number[]): CrossSection {
  const width = members.length && values.length / members.length;
  const kept = new Float32Array(rows.length * width);
  rows.forEach((row, i) => kept.set(values.subarray(row * width, (row + 1) * width), i * width));
  return {
    members: Int32Array.from(rows, (row) => members[row]),
    values: kept,
    ...(size && { size: Float64Array.from(rows, (row) => size[row]) }),
  };
}

/** The panel with only the named characteristics, in the order given. */
export function selectCharacteristics(panel: Panel, names: readonly string[]): Panel {
  const columns = names.map((name) => panel.characteristics.indexOf(name));
  const absent = names.filter((_, j) => columns[j] < 0);
  if (absent.length > 0) {
    throw new InputError(
      `The panel has no characteristic ${quoteNames(absent)}. It has ${quoteNames(panel.characteristics, 10) || 'none'}.`,
    );
  }
  const width = panel.characteristics.length;
  const sections = panel.sections.map((section) => {
    const values = new Float32Array(section.members.length * columns.length);
    for (let i = 0, at = 0; i < section.members.length; i++) {
      for (const column of columns) values[at++] = section.values[i * width + column];
    }
    return { ...section, values };
  });
  return { ...panel, characteristics: names, sections };
}

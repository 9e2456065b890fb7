import { checkPanel, frequencyOf, type Frequency, type Panel } from '@factorlab/core';
import type { PanelSource } from './reading.js';

export interface Inspection {
  assets: number;
  /** Dates that have members. */
  dates: number;
  from: string;
  to: string;
  frequency?: Frequency['name'];
  periodsPerYear?: number;
  /** Dates between `from` and `to` without any. */
  emptyDates: string[];
  assetsPerDate: { fewest: number; most: number };
  characteristics: readonly string[];
  /** Over members and delistings, of the return on each one's row: next period's, if that is what the file holds. */
  meanReturn: number;
  /** The share of members whose row has no return. */
  returnGaps: number;
  /** Each characteristic's mean over members, before any scaling. */
  means: Record<string, number>;
  /** The share of members for which each characteristic is missing. */
  gaps: Record<string, number>;
  /** Characteristics that never differ, and so say nothing. */
  constant: string[];
  /** The largest moves beyond a tripling or a fall by two thirds, which are often errors in the data. */
  extremeReturns: { id: string; date: string; return: number }[];
}

const MAX_EXTREMES = 10;

/** What a panel holds, and what in it deserves a second look. */
export function inspectPanel(panel: Panel & { source?: PanelSource }): Inspection {
  checkPanel(panel);
  const { dates, sections, characteristics, source } = panel;
  const counts = sections.map(({ members }) => members.length);
  const [first, last] = [counts.findIndex(Boolean), counts.findLastIndex(Boolean)];
  const lead = source?.columns.nextReturn === undefined ? 0 : 1;
  const returns = new RunningStats();
  const stats = characteristics.map(() => new RunningStats());
  const extremes: Inspection['extremeReturns'] = [];
  const addReturn = (t: number, asset: number) => {
    const value = panel.returns[t][asset];
    returns.add(value);
    if (value > 2 || value < -2 / 3)
      extremes.push({ id: panel.assets[asset], date: dates[t], return: value });
  };
  sections.forEach(({ members, values }, t) => {
    members.forEach((asset, i) => {
      addReturn(t + lead, asset);
      for (let j = 0; j < stats.length; j++) stats[j].add(values[i * stats.length + j]);
    });
    if (!source?.delistings || lead || t === 0) return;
    const held = new Set(members);
    for (const asset of sections[t - 1].members)
      if (!held.has(asset) && !Number.isNaN(panel.returns[t][asset])) addReturn(t, asset);
  });
  const byName = (measure: (column: RunningStats) => number) =>
    Object.fromEntries(characteristics.map((name, j) => [name, measure(stats[j])]));
  const distance = (value: number) => Math.abs(Math.log(Math.max(1 + value, 1e-9)));
  const held = counts.filter(Boolean);
  const frequency = dates.length > 1 ? frequencyOf(panel) : undefined;
  return {
    assets: panel.assets.length,
    dates: held.length,
    from: dates[first],
    to: dates[last],
    frequency: frequency?.name,
    periodsPerYear: frequency?.periodsPerYear,
    emptyDates: dates.filter((_, t) => t > first && t < last && counts[t] === 0),
    assetsPerDate: { fewest: Math.min(...held), most: Math.max(...held) },
    characteristics,
    meanReturn: returns.mean(),
    returnGaps: returns.missingRate(),
    means: byName((column) => column.mean()),
    gaps: byName((column) => column.missingRate()),
    constant: characteristics.filter((_, j) => !(stats[j].min < stats[j].max)),
    extremeReturns: extremes.sort((a, b) => distance(b.return) - distance(a.return)).slice(0, MAX_EXTREMES),
  };
}

class RunningStats {
  min = Infinity;
  max = -Infinity;
  #total = 0;
  #known = 0;
  #missing = 0;

  add(value: number): void {
    if (Number.isNaN(value)) {
      this.#missing++;
      return;
    }
    this.#known++;
    this.#total += value;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
  }

  mean(): number {
    return this.#total / this.#known;
  }

  missingRate(): number {
    return this.#missing / (this.#missing + this.#known);
  }
}

// A file of returns with a row for each draw or date, or of prices with a row for each date.
import { closedOn, inferFrequency, InputError, isoDate, parseOptions, type Panel } from '@factorlab/core';
import type { z } from 'zod';
import { withoutEmptyRows } from '../formats/columns.js';
import { numbersOf, place, type Source } from '../formats/source.js';
import { findDates, findRoles } from '../panel/column-roles.js';
import { readPanel } from '../panel/read.js';
import type { PanelSource } from '../panel/reading.js';
import { openStacked } from '../panel/shape.js';
import { arePrices, findAssets } from '../panel/wide.js';
import { isDate, readDays } from '../parse/dates.js';
import { findColumn } from '../parse/names.js';
import { readReturns } from '../parse/units.js';
import { IMPOSSIBLE_SPIKE } from '../prices/bad-ticks.js';
import { readScenariosSettings } from '../settings.js';
import { refusal, SUMMARY } from './limits.js';
import type { MomentOptions } from './moments.js';

export interface Scenarios {
  ids: readonly string[];
  /** Draws or dates x assets, row-major. */
  scenarios: Float64Array;
  /** Present if the rows are dated. */
  periodsPerYear?: number;
  badTicks?: number;
}

type Options = MomentOptions & z.input<typeof readScenariosSettings>;

const missingReturn = (where: string, id: string) =>
  new InputError(
    `${where} has no return for ${JSON.stringify(id)}. Supply one, or leave out the row or the asset.`,
  );

/** The dates that have returns. An asset whose market was closed earned 0, as its next return spans the holiday. */
function fromPanel(
  file: string,
  panel: Panel & { source: PanelSource },
  checkSize: Options['checkSize'],
): Scenarios {
  const { assets: ids, dates, returns, source } = panel;
  const kept = [...dates.keys()].filter((t) => !returns[t].every(Number.isNaN));
  checkSize?.(ids.length, kept.length);
  const scenarios = new Float64Array(kept.length * ids.length);
  kept.forEach((t, draw) => {
    const isClosed = closedOn(panel, t);
    returns[t].forEach((value, asset) => {
      if (Number.isNaN(value) && !((source.prices ?? source.badTicks) && isClosed(asset)))
        throw missingReturn(place(file, dates[t]), ids[asset]);
      scenarios[draw * ids.length + asset] = value || 0;
    });
  });
  return {
    ids,
    scenarios,
    periodsPerYear: inferFrequency(dates).periodsPerYear,
    badTicks: source.badTicks,
  };
}

/** The column that labels the rows, or -1, and whether it holds dates. */
function findLabels(source: Source): { labels: number; isDated: boolean } {
  const draws = findColumn(source.names, 'draw', 'scenario');
  const labels = draws >= 0 ? draws : findDates(source);
  const cells = source.sample[labels]?.filter((cell) => !SUMMARY.test(cell)) ?? [];
  return {
    labels: labels < 0 && source.names[0] === '' ? 0 : labels,
    isDated: draws < 0 && cells.length > 0 && cells.every(isDate),
  };
}

/** Reads scenarios under the rules of `readPanel`, but rows need no dates. A row with no returns is skipped. */
export async function readScenarios(file: string, options: Options = {}): Promise<Scenarios> {
  parseOptions(readScenariosSettings, options, ['anyScale', 'checkSize']);
  const { checkSize, ...reading } = options;
  const source = await openStacked(file, options);
  const { labels, isDated } = findLabels(source);
  const asPanel = async () =>
    fromPanel(file, await readPanel(file, { ...reading, characteristics: [] }), checkSize);
  const roles = isDated ? findRoles(source, options) : undefined;
  if (roles && (roles.id >= 0 || roles.price >= 0 || options.units === 'prices')) return asPanel();

  const { positions } = findAssets(source, labels);
  const columns = withoutEmptyRows(
    await source.read({ texts: labels < 0 ? [] : [labels], numbers: positions }),
    positions,
  );
  const labelling = columns.texts.get(labels);
  const total = labelling?.values.find((label) => SUMMARY.test(label));
  if (total) throw refusal(file, `has a row ${JSON.stringify(total)}, which is not a scenario. Remove it.`);
  checkSize?.(positions.length, columns.rows);

  const days = isDated ? readDays(file, source.names[labels], columns, labelling!, options.dateOrder) : [];
  const dates = [...new Set(days)].sort((a, b) => a - b).map(isoDate);
  const periodsPerYear =
    dates.length === columns.rows && dates.length > 1 ? inferFrequency(dates).periodsPerYear : undefined;
  const ids = positions.map((j) => source.names[j]);
  const given = () => positions.map((j, k) => ({ name: ids[k], values: numbersOf(source, columns, j) }));
  if (arePrices(source, columns, given, periodsPerYear ?? 1, options)) {
    if (isDated) return asPanel();
    throw refusal(
      file,
      'looks like prices, but has no dates to put them in order. Add a column of dates, or set `units` if they are returns.',
    );
  }

  const scenarios = new Float64Array(columns.rows * ids.length);
  const series = readReturns(source, columns, positions, periodsPerYear ?? 1, options);
  // Only a panel has its rows in order, which it takes to tell a bad tick.
  if (periodsPerYear && series.some((returns) => returns.some((value) => 1 + value > IMPOSSIBLE_SPIKE)))
    return asPanel();
  series.forEach((returns, asset) =>
    returns.forEach((value, row) => {
      if (Number.isNaN(value)) throw missingReturn(place(file, columns.locate(row)), ids[asset]);
      scenarios[row * ids.length + asset] = value;
    }),
  );
  return { ids, scenarios, periodsPerYear };
}

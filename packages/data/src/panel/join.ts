// Joins a file of signals to a separate file of returns, by asset and period.
import { DAY, InputError, selectRows, sum, type CrossSection } from '@factorlab/core';
import { place } from '../formats/source.js';
import type { Reading } from './reading.js';

const EMPTY: CrossSection = { members: new Int32Array(), values: new Float32Array() };

/**
 * An asset can be held on a date if it has signals and is listed in the file of returns then. Before that file starts,
 * its first date stands in. Sizes are those of the signals, or else those of the returns.
 */
export function joinReturns(
  signals: Reading,
  earned: Reading,
  files: { signals: string; returns: string },
): Reading {
  const [ours, theirs] = [signals.panel, earned.panel];
  const { keyOf } = signals.periods;
  const positionsOf = (dates: readonly string[]) =>
    new Map(dates.map((date, t) => [keyOf(Date.parse(date) / DAY), t]));
  const [ourDates, theirDates] = [positionsOf(ours.dates), positionsOf(theirs.dates)];
  const lastSignal = [...ourDates.keys()][ours.sections.findLastIndex(({ members }) => members.length > 0)];
  const all = [...new Set([...ourDates.keys(), ...theirDates.keys()])].sort((a, b) => a - b);
  const keys = all.slice(0, all.indexOf(lastSignal) + 2);

  const theirAssets = new Map(theirs.assets.map((id, asset) => [id, asset]));
  const assets = ours.assets.filter((id) => theirAssets.has(id));
  const joined = new Map(assets.map((id, asset) => [id, asset]));
  const first = keys.findIndex((key) => theirDates.has(key));
  const sections = keys.map((key, t): CrossSection => {
    const section = ours.sections[ourDates.get(key) ?? -1] ?? EMPTY;
    const listed = theirs.sections[t === first - 1 ? 0 : (theirDates.get(key) ?? -1)] ?? EMPTY;
    const listing = new Map(Array.from(listed.members, (asset, row) => [theirs.assets[asset], row]));
    const ids = Array.from(section.members, (asset) => ours.assets[asset]);
    const rows = [...ids.keys()].filter((row) => listing.has(ids[row]));
    // The sizes of a later date were not known yet.
    const sizeOf = (row: number) => (t < first ? NaN : listed.size![listing.get(ids[row])!]);
    return {
      ...(listed.size && { size: Float64Array.from(rows, sizeOf) }),
      ...selectRows(section, rows),
      members: Int32Array.from(rows, (row) => joined.get(ids[row])!),
    };
  });
  const count = (list: readonly CrossSection[]) => sum(list.map(({ members }) => members.length));
  if (count(sections) === 0) {
    throw new InputError(
      `${place(files.signals)} and ${place(files.returns)} share no asset on any date. The first has ids like ` +
        `${JSON.stringify(ours.assets[0])} from ${ours.dates[0]}, and the second ${JSON.stringify(theirs.assets[0])} from ${theirs.dates[0]}.`,
    );
  }

  const columns = assets.map((id) => theirAssets.get(id)!);
  const rowOf = (key: number) => theirs.returns[theirDates.get(key) ?? -1] as Float64Array | undefined;
  const dates = keys.map((key) => theirs.dates[theirDates.get(key) ?? -1] ?? ours.dates[ourDates.get(key)!]);
  const returns = keys.map(rowOf).map((row) => Float64Array.from(columns, (asset) => row?.[asset] ?? NaN));
  const { columns: named, prices, badTicks, delistings } = earned.how;
  const returnName = named.nextReturn ?? named.return;
  return {
    ...signals,
    panel: { ...ours, dates, assets, sections, returns },
    excess: earned.excess,
    how: {
      ...signals.how,
      columns: {
        ...signals.how.columns,
        [signals.lead ? 'nextReturn' : 'return']: returnName,
        price: named.price,
        size: signals.how.columns.size ?? named.size,
      },
      dropped: { ...signals.how.dropped, returns: count(ours.sections) - count(sections) },
      ...{ prices, badTicks, delistings, returnsFile: files.returns },
    },
  };
}

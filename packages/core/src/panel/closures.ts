// Market holidays. An asset whose returns stopped only days ago is closed, not delisted. No later date is read.
import { DAY, MAX_CLOSURE_DAYS } from './calendar.js';
import { selectRows, type Panel, type CrossSection } from './panel.js';

/** A test of whether an asset's market is closed on `dates[t]`: it has no return then, but traded in the days before. */
export function closedOn({ dates, sections, returns }: Panel, t: number): (asset: number) => boolean {
  const today = Date.parse(dates[t]);
  let first = t;
  while (first > 0 && today - Date.parse(dates[first - 1]) < MAX_CLOSURE_DAYS * DAY) first--;
  // An asset's first price comes with no return.
  const lists = (asset: number, s: number) =>
    sections[s].members.includes(asset) && !sections[s - 1]?.members.includes(asset);
  return (asset) => {
    if (!Number.isNaN(returns[t][asset])) return false;
    for (let s = t - 1; s >= first; s--) if (!Number.isNaN(returns[s][asset])) return true;
    for (let s = t - 1; s >= first; s--) if (lists(asset, s)) return true;
    return false;
  };
}

/** A section with some rows of the one before it added. */
function withRows(section: CrossSection, before: CrossSection, rows: number[]): CrossSection {
  const added = selectRows(before, rows);
  const members = Int32Array.from([...section.members, ...added.members]);
  const values = new Float32Array(section.values.length + added.values.length);
  values.set(section.values);
  values.set(added.values, section.values.length);
  const size = section.size && Float64Array.from([...section.size, ...(added.size ?? [])]);
  return selectRows(
    { members, values, size },
    [...members.keys()].sort((a, b) => members[a] - members[b]),
  );
}

/** Keeps an asset a member, with its last characteristics and size, for as long as its market is closed. */
export function carryOverClosures(panel: Panel): Panel {
  const sections = [...panel.sections];
  const carried = { ...panel, sections };
  for (let t = 1; t < sections.length; t++) {
    const [before, { members }] = [sections[t - 1], sections[t]];
    // A date with no members is a hole in the file.
    if (members.length === 0) continue;
    const isClosed = closedOn(carried, t);
    const rows: number[] = [];
    for (let row = 0, next = 0; row < before.members.length; row++) {
      const asset = before.members[row];
      while (members[next] < asset) next++;
      if (members[next] !== asset && isClosed(asset)) rows.push(row);
    }
    if (rows.length > 0) sections[t] = withRows(sections[t], before, rows);
  }
  return carried;
}

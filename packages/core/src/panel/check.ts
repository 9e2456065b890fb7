import { describeValue, InputError } from '../errors.js';
import type { Panel } from './panel.js';

/** Lists of ids and members that have passed. Slices of a panel share them, so each is read once. */
const checked = new WeakSet<object>();

function refuse(field: string, expected: string, received: string): never {
  throw new InputError(
    `The panel's ${field} must be ${expected}, but got ${received}. panelFromRows builds a valid panel.`,
  );
}

/** Goes by the name of the type, since `instanceof` fails on an array from another realm. */
function checkArray(field: string, value: unknown, type: string, length?: number, per?: string): void {
  const array = value as { length: number; [Symbol.toStringTag]?: string } | undefined;
  const isType = type === 'Array' ? Array.isArray(value) : array?.[Symbol.toStringTag] === type;
  if (isType && (length === undefined || array?.length === length)) return;
  refuse(field, `of type ${type}${per ? `, with ${length} entries (${per})` : ''}`, describeValue(value));
}

/**
 * Refuses a panel whose arrays have the wrong types, lengths or order. It reads no return or characteristic.
 * A caller that uses only the last `window` dates can have only those checked.
 */
export function checkPanel(panel: Panel, window = Infinity): void {
  for (const field of ['dates', 'assets', 'characteristics'] as const)
    checkArray(field, panel?.[field], 'Array');
  const { dates, assets, characteristics, sections, returns } = panel;
  checkArray('sections', sections, 'Array', dates.length, 'one for each date');
  checkArray('returns', returns, 'Array', dates.length, 'one for each date');
  if (!checked.has(assets)) {
    const seen = new Set<string>();
    const wrong = assets.findIndex((id) => typeof id !== 'string' || seen.size === seen.add(id).size);
    if (wrong >= 0)
      refuse('assets', 'distinct strings', `${describeValue(assets[wrong])} at position ${wrong}`);
    checked.add(assets);
  }
  for (let t = Math.max(0, dates.length - window); t < dates.length; t++) {
    if (typeof dates[t] !== 'string' || !/^\d{4}-\d\d/.test(dates[t]) || dates[t] <= dates[t - 1])
      refuse('dates', 'ascending ISO strings', `${describeValue(dates[t])} at position ${t}`);
    checkArray(`returns[${t}]`, returns[t], 'Float64Array', assets.length, 'one for each asset');
    checkArray(`sections[${t}].members`, sections[t]?.members, 'Int32Array');
    const { members, values, size } = sections[t];
    const entries = members.length * characteristics.length;
    checkArray(`sections[${t}].values`, values, 'Float32Array', entries, 'members x characteristics');
    if (size) checkArray(`sections[${t}].size`, size, 'Float64Array', members.length, 'one for each member');
    const isAscending = checked.has(members) || members.every((asset, i) => asset > (members[i - 1] ?? -1));
    if (!isAscending || members[members.length - 1] >= assets.length)
      refuse(
        `sections[${t}].members`,
        `ascending positions among ${assets.length} assets`,
        members.slice(0, 10).join(', '),
      );
    checked.add(members);
  }
}

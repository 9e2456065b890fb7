import { readFile } from 'node:fs/promises';
import { InputError, quoteNames, type Panel } from '@factorlab/core';
import { JKP_153, JKP_DESCRIPTORS } from './jkp.js';
import { isRowIndex, USUAL, type Roles } from './roles.js';
import { FLAGS } from './screens.js';
import { findColumn, nameKey, place, requireColumn, type Source } from './source.js';

const oneOf = (names: string[], pattern: RegExp) => (key: string) => names.includes(key) || pattern.test(key);

/** Kinds of column that are not characteristics, told by name. Those marked `leaks` are refused even on request. */
const NOT_CHARACTERISTICS = [
  {
    reason: 'an adjusted level, which embeds later splits',
    leaks: true,
    matches: oneOf(
      ['cfacpr', 'cfacshr', 'adjfct', 'ajexdi', 'ajexm', 'adj_factor'],
      /^(split_)?adj(usted)?_?(open|high|low|close|price|prc|vol(ume)?$|volume)|^(open|high|low|close|price|prc|volume)_?(split_)?adj|^adj(usted)?$/,
    ),
  },
  {
    reason: 'dated later',
    leaks: true,
    matches: oneOf(
      ['dlret', 'dlretx', 'dlstcd', 'dlprc', 'nextret', 'fwdret', 'fret'],
      /(^|_)(lead|next|future|ahead)(\d+[a-z]?)?(_|$)|(^|_)ret(urn)?_(f\d+|tp\d+|t_1|t1)$/,
    ),
  },
  {
    reason: 'perhaps dated later',
    matches: oneOf(['target', 'label'], /(^|_)(fwd|forward)(\d+[a-z]?)?(_|$)/),
  },
  {
    reason: 'an identifier',
    matches: oneOf(USUAL.id, /^(iid|cik|lperm(no|co)|h?sic(cd|h|2)?|naics|gics|gsector|ff\d\d)$|_id$/),
  },
  { reason: 'a date', matches: oneOf(USUAL.date, /_date$|^date_/) },
  {
    reason: 'a screen',
    matches: oneOf([...FLAGS, 'excntry', 'size_grp'], /^(crsp_|h)?(shrcd|exchcd)$|^comp_(tpci|exchg)$/),
  },
  { reason: 'the size', matches: (key: string) => key === 'asset_size' },
  { reason: 'a return', matches: oneOf(USUAL.return, /^(retx|ret_local|rf)$/) },
];

const BAR = ['open', 'high', 'low', 'close', 'volume'];

export interface Choice {
  columns: number[];
  /** Each column that is left out, and why. */
  ignored: Record<string, string>;
}

/** The characteristics of a long file. */
export async function chooseCharacteristics(source: Source, roles: Roles, given?: string[]): Promise<Choice> {
  const { file, names } = source;
  const keys = names.map(nameKey);
  const keyColumns = [roles.id, roles.date, roles.return, roles.nextReturn];
  const standard = [...keys.keys()].filter((j) => JKP_153.includes(keys[j]) && !keyColumns.includes(j));
  const hasBars = BAR.every((name) => keys.includes(name));
  const whyNot = (j: number) => {
    if (isRowIndex(source, j)) return 'a row index';
    if (hasBars && BAR.includes(keys[j]))
      return 'a price or volume level, which vendors adjust for later splits';
    if (keys.includes('eom') && JKP_DESCRIPTORS.includes(keys[j])) return 'a JKP descriptor';
    return (
      NOT_CHARACTERISTICS.find(({ matches }) => matches(keys[j]))?.reason ??
      (source.isText[j] ? 'text' : undefined)
    );
  };

  let columns: number[];
  if (given ? given.length === 1 && nameKey(given[0]) === 'jkp153' : standard.length > JKP_153.length / 2) {
    if (standard.length === 0) {
      throw new InputError(
        `${place(file)} has none of the 153 JKP characteristics. Leave \`characteristics\` unset.`,
      );
    }
    columns = standard;
  } else if (given) {
    const wanted = new Set(await listedNames(source, given));
    columns = [...wanted].map((name) => requireKnownThen(source, roles, name, 'characteristics'));
  } else {
    columns = [...names.keys()].filter((j) => !keyColumns.includes(j) && !whyNot(j));
  }
  const unused = [...names.keys()].filter(
    (j) => ![...keyColumns, roles.size].includes(j) && !columns.includes(j),
  );
  return { columns, ignored: Object.fromEntries(unused.map((j) => [names[j], whyNot(j) ?? 'not chosen'])) };
}

/** The position of a column that the user named, which must not hold the future. */
export function requireKnownThen(source: Source, roles: Roles, name: string, setting: string): number {
  const column = requireColumn(source, name, setting);
  const key = nameKey(source.names[column]);
  const reason =
    column === roles.nextReturn
      ? "next period's return"
      : NOT_CHARACTERISTICS.find(({ leaks, matches }) => leaks && matches(key))?.reason;
  if (!reason) return column;
  throw new InputError(
    `${place(source.file)}: ${JSON.stringify(name)} is ${reason}. Take it out of \`${setting}\`.`,
  );
}

/** The names given, or those in the file given: one to a line, all on one line, or the first column of a CSV. */
async function listedNames(source: Source, given: string[]): Promise<string[]> {
  if (given.length !== 1 || findColumn(source.names, given[0]) >= 0) return given;
  const text = await readFile(given[0], 'utf8').catch(() => {
    throw new InputError(
      `\`characteristics\`: ${JSON.stringify(given[0])} is neither a readable file nor a column of ${place(source.file)}. ` +
        `Its columns are ${quoteNames(source.names, 12)}.`,
    );
  });
  const lines = text
    .split(/[\r\n]+/)
    .map((line) => line.split(/[,;\t]/).map((cell) => cell.trim().replace(/^"|"$/g, '')));
  const rows = lines.filter(([first]) => first && !first.startsWith('#'));
  const listed = rows.length === 1 ? rows[0].filter(Boolean) : rows.map(([first]) => first);
  return /^(characteristic|name|column|feature|factor|variable)s?$/i.test(listed[0])
    ? listed.slice(1)
    : listed;
}

/**
 * Refuses characteristics that put assets in the same order as next period's return, or the opposite one. That
 * catches a copy under any name, in any units, ranked or winsorised. A real predictor agrees on under 60% of pairs.
 */
export function refuseLeaks(file: string, { characteristics, sections, returns }: Panel): void {
  const width = characteristics.length;
  const agreement = new Float64Array(width);
  const pairs = new Float64Array(width);
  let reshuffled = 0;
  let compared = 0;
  let last: { values: Float32Array; now: number; next: number } | undefined;
  sections.slice(0, -1).forEach(({ members, values }, t) => {
    if (members.length > 1) last = undefined;
    members.subarray(0, 100).forEach((asset, i) => {
      const row = { values: values.subarray(i * width), now: returns[t][asset], next: returns[t + 1][asset] };
      if (Number.isNaN(row.next)) return;
      const order = last ? Math.sign(row.next - last.next) : 0;
      if (last && order) {
        compared++;
        if (Math.sign(row.now - last.now) === -order) reshuffled++;
        for (let j = 0; j < width; j++) {
          const sign = Math.sign(row.values[j] - last.values[j]) || 0;
          agreement[j] += sign * order;
          pairs[j] += sign * sign;
        }
      }
      last = row;
    });
  });
  // Where assets keep their order from period to period, predicting it takes no foresight.
  if (reshuffled < 0.1 * compared) return;
  const leaks = characteristics.filter((_, j) => pairs[j] >= 24 && Math.abs(agreement[j]) >= 0.9 * pairs[j]);
  if (leaks.length === 0) return;
  throw new InputError(
    `${place(file)}: ${quoteNames(leaks)} ranks assets as next period's return does, so it was not known on its date. ` +
      'Remove it, leave it out of `characteristics`, or give it to `nextReturn` if that is what it is.',
  );
}

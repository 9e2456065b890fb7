import { readFile } from 'node:fs/promises';
import { InputError, quoteNames } from '@factorlab/core';
import { place, requireColumn, type Source } from '../formats/source.js';
import { findColumn, nameKey, words } from '../parse/names.js';
import { isPriceColumn } from '../prices/columns.js';
import { CRSP_DATED_LATER, isCrsp, isCrspColumn } from '../vendors/crsp.js';
import { JKP_153, JKP_DESCRIPTORS } from '../vendors/jkp.js';
import { isRowIndex, ROLE_NAMES, type Roles } from './column-roles.js';
import { FLAGS } from './screens.js';

const oneOf = (names: string[], pattern: RegExp) => (key: string) => names.includes(key) || pattern.test(key);

/** Kinds of column that are not characteristics, told by name. Those marked `leaks` are refused even on request. */
const NOT_CHARACTERISTICS = [
  {
    reason: 'an adjusted level, which embeds later splits',
    leaks: true,
    matches: oneOf(
      words(
        'cfacpr cfacshr mthcumfacpr mthcumfacshr dlycumfacpr dlycumfacshr adjfct ajexdi ajexm adj_factor',
      ),
      /^(split_)?adj(usted)?_?(open|high|low|close|price|prc|vol(ume)?$|volume)|^(open|high|low|close|price|prc|volume)_?(split_)?adj|^adj(usted)?$/,
    ),
  },
  {
    reason: 'dated later',
    leaks: true,
    matches: oneOf(
      [...CRSP_DATED_LATER, 'linkenddt', 'nextret', 'fwdret', 'fret'],
      /(^|_)(lead|next|future|ahead)(\d+[a-z]?)?(_|$)|(^|_)ret(urn)?_(f\d+|tp\d+|t_1|t1)$/,
    ),
  },
  {
    reason: 'perhaps dated later',
    matches: oneOf(['target', 'label'], /(^|_)(fwd|forward)(\d+[a-z]?)?(_|$)/),
  },
  {
    reason: 'an identifier',
    matches: oneOf(ROLE_NAMES.id, /^(iid|cik|lperm(no|co)|h?sic(cd|h|2)?|naics|gics|gsector|ff\d\d)$|_id$/),
  },
  {
    reason: 'a date',
    matches: oneOf(ROLE_NAMES.date, /_date$|^date_|^(start|beg|end|link|name)_?(dt|date)$/),
  },
  {
    reason: 'a screen',
    matches: oneOf([...FLAGS, 'excntry', 'size_grp'], /^(crsp_|h)?(shrcd|exchcd)$|^comp_(tpci|exchg)$/),
  },
  { reason: 'the size', matches: (key: string) => key === 'asset_size' },
  { reason: 'a return', matches: oneOf(ROLE_NAMES.return, /^(retx|ret_local|rf)$/) },
];

/** Why a column's name says that it holds, or may hold, the future. */
export function futureByName(name: string): string | undefined {
  return NOT_CHARACTERISTICS.find(
    ({ reason, matches }) => reason.endsWith('dated later') && matches(nameKey(name)),
  )?.reason;
}

const BAR = ['open', 'high', 'low', 'close', 'volume'];

const COMPACT_DATE = /^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\.0)?$/;

export interface Selection {
  columns: number[];
  /** Each column that is left out, and why. */
  ignored: Record<string, string>;
  /** Whether the user listed the columns, and so vouches for them. */
  named: boolean;
}

/** The characteristics of a long file. */
export async function selectColumns(source: Source, roles: Roles, given?: string[]): Promise<Selection> {
  const { file, names } = source;
  const keys = names.map(nameKey);
  const fromPrices = roles.return < 0 && roles.nextReturn < 0 && roles.price >= 0;
  const keyColumns = [roles.id, roles.date, roles.return, roles.nextReturn, fromPrices ? roles.price : -1];
  const crsp = isCrsp(source);
  const standard = [...keys.keys()].filter((j) => JKP_153.includes(keys[j]) && !keyColumns.includes(j));
  const hasBars = BAR.every((name) => keys.includes(name));
  const whyNot = (j: number) => {
    if (isRowIndex(source, j)) return 'a row index';
    if (hasBars && BAR.includes(keys[j]))
      return 'a price or volume level, which vendors adjust for later splits';
    if (keys.includes('eom') && JKP_DESCRIPTORS.includes(keys[j])) return 'a JKP descriptor';
    const reason = NOT_CHARACTERISTICS.find(({ matches }) => matches(keys[j]))?.reason;
    if (reason) return reason;
    if (source.isText[j]) return 'text';
    if (crsp && isCrspColumn(keys[j])) return "one of CRSP's own columns";
    if (fromPrices && isPriceColumn(names[j])) return 'part of a price bar';
    return source.sample[j].length > 0 && source.sample[j].every((cell) => COMPACT_DATE.test(cell))
      ? 'a date'
      : undefined;
  };

  let columns: number[];
  const isStandard = given
    ? given.length === 1 && nameKey(given[0]) === 'jkp153'
    : standard.length > JKP_153.length / 2;
  if (isStandard) {
    if (standard.length === 0) {
      throw new InputError(
        `${place(file)} has none of the 153 JKP characteristics. Leave \`characteristics\` unset.`,
      );
    }
    columns = standard;
  } else if (given) {
    const wanted = new Set(await listedNames(source, given));
    columns = [...wanted].map((name) => requirePointInTime(source, roles, name, 'characteristics'));
  } else {
    columns = [...names.keys()].filter((j) => !keyColumns.includes(j) && !whyNot(j));
  }
  const unused = [...names.keys()].filter(
    (j) => ![...keyColumns, roles.size].includes(j) && !columns.includes(j),
  );
  const ignored = Object.fromEntries(unused.map((j) => [names[j], whyNot(j) ?? 'not chosen']));
  return { columns, ignored, named: given !== undefined && !isStandard };
}

/** The position of a column that the user named, which must not hold the future. */
export function requirePointInTime(source: Source, roles: Roles, name: string, setting: string): number {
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

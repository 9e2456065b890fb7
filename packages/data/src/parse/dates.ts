import { DAY, InputError, monthEnd, monthOf } from '@factorlab/core';
import { lookUp, type Dictionary, type Columns } from '../formats/columns.js';
import { place } from '../formats/source.js';

// A day is a count of days since 1970-01-01.

export type DateOrder = 'dmy' | 'mdy';

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const TIME =
  /(?:[t\s:]|,\s)\s*(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?)?$/;
/** Seconds since 1970, or thousandths, millionths or billionths of them. */
const UNIX = /^(\d{9,10})((?:\d{3})*)(?:[.,](\d+))?$/;

function unixTime([seconds, finer, fraction = '']: string[]): number {
  return Number(`${seconds}.${finer}${fraction}e3`);
}

/** Excel reads 00 to 29 as this century. 30 to 49 are refused, as most programs take them for the future. */
const fullYear = (year: number) => (year < 30 ? 2000 + year : year < 50 ? NaN : 1900 + year);

/** Without `day`, the month's last. NaN if there is no such date. */
function dayOf(yearText: string, month: number, day?: number): number {
  const year = yearText.length === 2 ? fullYear(Number(yearText)) : Number(yearText);
  if (!(year >= 1600 && year < 2500 && month >= 1 && month <= 12)) return NaN;
  const [before, last] = [monthEnd(12 * year + month - 2), monthEnd(12 * year + month - 1)];
  return day === undefined ? last : day >= 1 && before + day <= last ? before + day : NaN;
}

const named = (word: string) => MONTHS.findIndex((month) => month.startsWith(word)) + 1;

const FORMATS: [RegExp, (parts: string[], order: DateOrder) => number][] = [
  [/^(\d{4})(\d\d)(\d\d)$/, ([y, m, d]) => dayOf(y, +m, +d)],
  [/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/, ([y, m, d]) => dayOf(y, +m, +d)],
  [/^(\d{4})(?:(\d\d)|[-/m](\d\d?))$/, ([y, m, short]) => dayOf(y, +(m ?? short))],
  [/^(\d{4})[- ]?q([1-4])$/, ([y, q]) => dayOf(y, 3 * +q)],
  [/^(\d{4})$/, ([y]) => dayOf(y, 12)],
  [
    /^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)$/,
    ([a, b, y], order) => (order === 'dmy' ? dayOf(y, +b, +a) : dayOf(y, +a, +b)),
  ],
  [/^(\d\d?)[-/.](\d{4})$/, ([m, y]) => dayOf(y, +m)],
  [/^(\d\d?)(?:st|nd|rd|th)?[-/. ]*([a-z]{3,})[-/., ]*(\d{4}|\d\d)$/, ([d, m, y]) => dayOf(y, named(m), +d)],
  [/^([a-z]{3,})[-/. ]*(\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{4}|\d\d)$/, ([m, d, y]) => dayOf(y, named(m), +d)],
  [/^([a-z]{3,})[-/., ]*(\d{4}|\d\d)$/, ([m, y]) => dayOf(y, named(m))],
  [/^(\d{4})[-/ ]([a-z]{3,})(?:[-/ ](\d\d?))?$/, ([y, m, d]) => dayOf(y, named(m), d ? +d : undefined)],
  [UNIX, (parts) => Math.floor(unixTime(parts) / DAY)],
];

/** The day that some text names, or NaN. A month, quarter or year stands for its last day. */
export function parseDate(text: string, order: DateOrder): number {
  const bare = text
    .toLowerCase()
    .replace(TIME, '')
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /, '')
    .replace(/^(\d+)[.,]0+$/, '$1');
  for (const [pattern, read] of FORMATS) {
    const match = pattern.exec(bare);
    if (match) return read(match.slice(1), order);
  }
  return NaN;
}

export function isDate(text: string): boolean {
  return !Number.isNaN(parseDate(text, 'dmy')) || !Number.isNaN(parseDate(text, 'mdy'));
}

/** Each row's day. Day and month are put in the one order that fits every date, if there is only one. */
export function readDays(
  file: string,
  name: string,
  columns: Columns,
  { codes, values }: Dictionary,
  order?: DateOrder,
): Int32Array {
  const problem = (code: number, cause: string) =>
    new InputError(
      `${place(file, columns.locate(codes.indexOf(code)))}: ${JSON.stringify(values[code].slice(0, 60))} ` +
        `in column ${JSON.stringify(name)} ${cause}`,
    );
  const failures = (days: number[]) => days.filter(Number.isNaN).length;
  const [days, other] = (order ? [order] : (['dmy', 'mdy'] as const))
    .map((candidate) => values.map((text) => parseDate(text, candidate)))
    .sort((a, b) => failures(a) - failures(b));
  const bad = days.findIndex(Number.isNaN);
  if (bad >= 0) {
    throw problem(
      bad,
      /^\d{5}$/.test(values[bad])
        ? 'counts days, which Excel, SAS and Stata do from different years. Export it as dates like 2019-12-31.'
        : isDate(values[bad])
          ? 'has its day and month the other way round. Write all dates alike, and check `dateOrder`.'
          : 'is not a date. Write dates like 2019-12-31, or set `date` to another column.',
    );
  }
  // Investing.com dates a month by its first day. Read the other way, the rows would be the first 12 days of each year.
  const isMonthly = (read?: number[]) =>
    read && read.length > 12 && read.every((day) => day - 1 === monthEnd(monthOf(day) - 1));
  const monthly = other && failures(other) === 0 && [days, other].find(isMonthly);
  if (monthly) return lookUp(codes, monthly);
  const unclear = other && failures(other) === 0 ? days.findIndex((day, code) => day !== other[code]) : -1;
  if (unclear >= 0)
    throw problem(unclear, 'could have its day or its month first. Set `dateOrder` to dmy or mdy.');
  return lookUp(codes, days);
}

/**
 * Each row's milliseconds since 1970, given its day. A time with no zone is UTC. If every time is midnight the rows are
 * really days, and their zones are ignored, so that none moves to the day before.
 */
export function withTimes(days: Int32Array, { codes, values }: Dictionary): Float64Array {
  const clocks = values.map((text) => {
    const unix = UNIX.exec(text);
    if (unix) return { exact: unixTime(unix.slice(1)), local: 0, zone: 0 };
    const [
      ,
      hours = '0',
      minutes = '0',
      seconds = '0',
      half,
      sign = '+',
      zoneHours = '0',
      zoneMinutes = '0',
    ] = TIME.exec(text.toLowerCase()) ?? [];
    const hour = half ? (+hours % 12) + (half === 'pm' ? 12 : 0) : +hours;
    const local = 60_000 * (60 * hour + +minutes) + Number(`${seconds.replace(',', '.')}e3`);
    return { local, zone: Number(`${sign}60000`) * (60 * +zoneHours + +zoneMinutes) };
  });
  const areDays = clocks.every(({ local }) => local === 0);
  return Float64Array.from(codes, (code, row) => {
    const { exact, local, zone } = clocks[code];
    return exact ?? days[row] * DAY + (areDays ? 0 : local - zone);
  });
}

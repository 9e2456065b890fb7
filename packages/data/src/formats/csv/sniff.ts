import { InputError, quoteNames } from '@factorlab/core';
import { splitName, twoLevelName } from '../../panel/stack.js';
import { nameKey } from '../../parse/names.js';
import { isFraction, isMissing, parseNumber, type DecimalMark } from '../../parse/numbers.js';
import { isPriceColumn } from '../../prices/columns.js';
import { place, type OpenOptions } from '../source.js';
import { cellText, recordReader, type Row } from './records.js';

/** Where the table is in a text file, and how it is written. */
export interface Layout {
  delimiter: string;
  decimal: DecimalMark;
  header: Row;
  /** The first rows under the header. */
  rows: string[][];
  french: boolean;
}

/** In order of preference: a comma may also be a decimal mark. */
const DELIMITERS = ['\t', ';', '|', ','];
const FRENCH =
  /^\W*This file was created (by|using)|Missing data are indicated by -99\.99|Kenneth R\. French/;
/** The rows that are sniffed, and the numbers in them that vote on the decimal mark. More would slow every read. */
export const SAMPLE_ROWS = 300;
const SAMPLE_NUMBERS = 3000;

/** Works out the layout from the start of a file, which must reach the table named in `table`, if there is one. */
export function findLayout(file: string, head: string, options: OpenOptions): Layout {
  const delimiter = findDelimiter(head);
  const french = FRENCH.test(head.slice(0, 2000));
  if (options.table && !french) {
    throw new InputError(
      `\`table\` is for workbooks, zip archives of several files and French's files, and ${place(file)} is none of these.`,
    );
  }
  const all = recordReader(file, delimiter)
    .read(head, options.table ? undefined : SAMPLE_ROWS)
    .map(({ line, cells }) => ({ line, cells: cells.map(cellText) }));
  const twoLevel = french ? undefined : twoLevelHeader(all);
  const at = twoLevel?.at ?? (french ? frenchHeader(file, all, options.table) : plainHeader(all));
  if (at < 0)
    throw new InputError(`${place(file)} holds no table. It needs a row of column names, then rows of data.`);
  const below = all.slice(at + 1, at + SAMPLE_ROWS).map(({ cells }) => cells);
  const end = french ? below.findIndex((cells) => !cells.some(Boolean)) : -1;
  const header = { ...all[at], ...(twoLevel && { cells: twoLevel.names }) };
  const width = header.cells.findLastIndex(Boolean) + 1;
  const rows = below
    .slice(0, end < 0 ? undefined : end)
    .filter((cells) => cells.length >= width && !isNote(cells));
  const decimal = options.decimal ?? findDecimal(file, rows.flat(), delimiter, options.likelyDecimal);
  return { delimiter, decimal, header, rows, french };
}

/** A title, comment or footnote: words in the first cell of a table that has more. */
export function isNote(cells: string[]): boolean {
  if (/^#\s/.test(cells[0])) return true;
  return filled(cells) === 1 && /^#|\p{L}{2}.*[\s:]/u.test(cells[0]) && !/^\d/.test(cells[0]);
}

const filled = (cells: string[]) => cells.filter(Boolean).length;

/** The most common number of cells, among rows that have several, and how many rows have it. */
function modalWidth(rows: Row[]): { width: number; times: number } {
  const times = new Map<number, number>();
  for (const { cells } of rows) {
    if (cells.length > 1 && filled(cells) > 0) times.set(cells.length, (times.get(cells.length) ?? 0) + 1);
  }
  const [best = [1, 0]] = [...times].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { width: best[0], times: best[1] };
}

function findDelimiter(head: string): string {
  // Quoted text is set aside first, as it can only be told from its surroundings once the delimiter is known.
  const bare = head.replace(/"[^"]*"|"/g, 'q');
  const scores = DELIMITERS.map((delimiter) => modalWidth(recordReader('', delimiter).read(bare, 60)).times);
  const best = Math.max(...scores);
  return best > 0 ? DELIMITERS[scores.indexOf(best)] : ',';
}

/** The first row that names most of the columns in use, unless it is a title with the names further down. */
function plainHeader(rows: Row[]): number {
  const { width } = modalWidth(rows);
  if (width === 1) return rows.findIndex(({ cells }) => filled(cells) > 0 && !isNote(cells));
  const used = Math.max(
    ...rows.filter(({ cells }) => cells.length === width).map(({ cells }) => filled(cells)),
  );
  // A header may lack its first name, as pandas writes it, and a spreadsheet pads a title to the table's width.
  const isFull = ({ cells }: Row) =>
    !isNote(cells) && filled(cells.slice(1)) > 0 && filled(cells.slice(1)) >= (used - 1) * 0.6;
  const isWords = ({ cells }: Row) =>
    cells.every((cell, j) => (cell ? !isMissing(cell) && !/^[-+.]?\d/.test(cell) : j === 0 || j >= used));
  let at = rows.findIndex(isFull);
  while (at >= 0) {
    const next = rows.findIndex((row, i) => i > at && isFull(row));
    const apart = next > at + 1 || (next > at && rows[at].cells.length < rows[next].cells.length);
    if (!apart || !isWords(rows[next])) break;
    at = next;
  }
  return at;
}

/**
 * pandas writes yfinance's columns as a row of fields and a row of tickers, in either order, and then a row that names
 * only the dates. `at` is the last of them. A workbook merges the cells of the upper row.
 */
function twoLevelHeader(all: Row[]): { at: number; names: string[] } | undefined {
  const rows = all.slice(0, 20).filter(({ cells }) => filled(cells) > 0);
  for (let i = 1; i < rows.length; i++) {
    const [upper, lower, third] = [rows[i - 1].cells, rows[i].cells, rows.at(i + 1)?.cells];
    const date = Math.max(dateColumn(upper, lower), dateColumn(lower, upper, /^(|price|attributes)$/i));
    if (date < 0) continue;
    let merged = '';
    const names = lower.map((name, j) =>
      j === date ? 'date' : name ? twoLevelName((merged = upper[j] || merged), name) : (upper[j] ?? ''),
    );
    const namesDates =
      third && !third.some((cell, j) => (j === date || splitName(names[j] ?? '')) && /\d/.test(cell));
    return { at: all.indexOf(rows[namesDates ? i + 1 : i]), names };
  }
  return undefined;
}

/** If these are a row of fields and a row of tickers, the column of their labels, which has the dates. Otherwise -1. */
function dateColumn(fields: string[], tickers: string[], fieldLabel = /^/): number {
  const labelled = tickers.findIndex((cell) => /^(ticker|symbol)s?$/i.test(cell));
  const date = labelled < 0 && tickers[0] === '' ? 0 : labelled;
  const [names, ids] = [fields, tickers].map((cells) => cells.filter((cell, j) => cell && j !== date));
  const known = names.filter(isPriceColumn);
  // Other columns, such as remarks, are allowed where the rows could not be a plain header and its first row.
  const allowed = labelled >= 0 || new Set(known).size < known.length ? known.length : 0;
  const isPair = known.length > 0 && names.length - known.length <= allowed && ids.length > 0;
  return isPair && !ids.some(isFraction) && fieldLabel.test(fields[date] ?? '') ? date : -1;
}

/** Each of French's tables starts with a row whose first cell is empty, under its title. */
function frenchHeader(file: string, rows: Row[], table?: string): number {
  const starts = [...rows.keys()].filter((i) => rows[i].cells[0] === '' && filled(rows[i].cells) > 0);
  if (!table) return starts[0] ?? plainHeader(rows);
  const titles = starts.map((i) => rows[i - 1].cells.filter(Boolean).join(', '));
  const words = nameKey(table).split('_');
  const matches = starts.filter((_, k) =>
    words.every((word) => nameKey(titles[k]).split('_').includes(word)),
  );
  if (matches.length === 1) return matches[0];
  throw new InputError(
    `${place(file)} has ${matches.length} tables whose title matches ${JSON.stringify(table)}. ` +
      `Set \`table\` to one of ${quoteNames(titles.filter(Boolean), 20)}.`,
  );
}

function findDecimal(file: string, cells: string[], delimiter: string, likely?: DecimalMark): DecimalMark {
  const marked = cells.filter((cell) => /\d[.,]|[.,]\d/.test(cell)).slice(0, SAMPLE_NUMBERS);
  const [point, comma] = (['point', 'comma'] as const).map((mark) =>
    marked.filter((cell) => parseNumber(cell, mark) !== undefined),
  );
  if (point.length !== comma.length) return point.length > comma.length ? 'point' : 'comma';
  if (likely) return likely;
  if (point.length === 0) return delimiter === ';' ? 'comma' : 'point';
  if (delimiter === ',') return 'point';
  throw new InputError(
    `${place(file)} has numbers such as ${JSON.stringify(point[0])}, whose mark could be for decimals or thousands. ` +
      'Set `decimal` to point or comma.',
  );
}

// Lines to records. uDSV finds the cells, but reports no line numbers, ragged rows or unclosed quotes, so this does.
import { InputError } from '@factorlab/core';
import { initParser, type Parser, type SchemaColumn } from 'udsv';
import { place } from '../source.js';
import { quoteCell, unguard } from './escape.js';
import { MAX_LINE_LENGTH } from './stream.js';

export interface Row {
  /** The line on which it starts. */
  line: number;
  cells: string[];
}

export const cellText = (cell: string) => unguard(cell.trim()).trim();

function parser(delimiter: string, quote: string, width: number, trim = false): Parser {
  const schema = { col: delimiter, row: '\n', encl: quote, esc: quote, trim, skip: 0 };
  return initParser({ ...schema, cols: Array<SchemaColumn>(width) });
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The fast way, for lines that have no quotes and `width` cells each. Undefined for any others. */
function splitRegular(text: string, delimiter: string, width: number): string[][] | undefined {
  if (text.includes('"')) return undefined;
  const rows: string[][] = [];
  parser(delimiter, '', width).chunk<string[]>(text, undefined, (cells) => void rows.push(cells));
  // A short row takes cells from the next line, and a long one leaves delimiters in its last cell.
  const isRegular =
    rows.length === countLines(text) && !rows.some((cells) => cells[width - 1].includes(delimiter));
  return isRegular ? rows : undefined;
}

/** `read` takes the batches of `readLines`, and `finish` throws if part of a record is left over. */
export function recordReader(file: string, delimiter: string, width?: number) {
  // Given no width, uDSV ends a row only at a delimiter and a line feed, so a row may have any length.
  const [plain, padded] = [parser(delimiter, '"', 0), parser(delimiter, '"', 0, true)];
  const other = `[^"${delimiter}\\s]`;
  const innerQuote = new RegExp(`"(?<=${other} *") *${other}`);
  const quotedCell = new RegExp(
    `(?<=^|[${delimiter}]) *"[^"]*(?:""[^"]*)*"( *${other}[^${delimiter}]*)?`,
    'g',
  );
  const strayQuote = new RegExp(`^(?:[^"]|"")*" *${other}`);
  /** `open` holds the lines so far of a record that has a line break within quotes. */
  let [linesRead, start, open] = [0, 0, ''];

  function finish(): void {
    if (!open) return;
    throw new InputError(
      `${place(file, `line ${start}`)}: a quotation mark is opened and not closed. Close or remove it.`,
    );
  }

  function readLine(line: string): Row | undefined {
    linesRead++;
    if (!open) start = linesRead;
    // Text after a quote that was opened lines earlier means that a stray one has swallowed rows.
    else if (strayQuote.test(line) || open.length > MAX_LINE_LENGTH) finish();
    if (open && !line.includes('"')) return void (open += `${line}\n`);
    let record = open + line;
    // uDSV would read `"A" shares` as `shares`, so such a cell is quoted whole.
    if (innerQuote.test(line))
      record = record.replace(quotedCell, (cell, rest) => (rest ? quoteCell(cell) : cell));
    record = [record, '\n'].join(delimiter);
    const cells = (record.includes(' ') ? padded : plain).stringArrs<string[]>(record).at(0);
    open = cells ? '' : `${open}${line}\n`;
    cells?.pop();
    return cells && { line: start, cells };
  }

  function read(text: string, maxLines?: number): Row[] {
    const regular = width && !open ? splitRegular(text, delimiter, width) : undefined;
    if (regular) return regular.map((cells) => ({ line: ++linesRead, cells }));
    return text
      .slice(0, -1)
      .split('\n', maxLines)
      .map(readLine)
      .filter((row) => row !== undefined);
  }
  return { read, finish };
}

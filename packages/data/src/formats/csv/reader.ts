import { InputError, type Job, type Progress } from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';
import { isMissing, mostlyText, parseNumber, parsePlain } from '../../parse/numbers.js';
import type { Columns, ColumnRequest } from '../columns.js';
import { place, MEMORY_REMEDY, type OpenOptions, type Source } from '../source.js';
import { cellText, countLines, recordReader, type Row } from './records.js';
import { findLayout, isNote, SAMPLE_ROWS, type Layout } from './sniff.js';
import { readLines, type Text } from './stream.js';

const BLOCK_ROWS = 1024;

/** Opens CSV or TSV text. */
export async function openDelimited(text: Text, options: OpenOptions): Promise<Source> {
  const { file } = text;
  let [head, lineCount] = ['', 0];
  for await (const lines of readLines(text, { signal: options.signal })) {
    head += lines;
    lineCount += countLines(lines);
    if (lineCount >= SAMPLE_ROWS && !options.table) break;
  }
  if (head.includes('\0')) throw notUtf8(file);
  const layout = findLayout(file, head, options);
  const { cells, line } = layout.header;
  const names = cells.slice(
    0,
    cells.findLastIndex((name, j) => name || layout.rows.some((row) => row[j])) + 1,
  );
  if (names.some((name) => name.includes('\uFFFD'))) throw notUtf8(file, line);
  const sample = names.map((_, j) =>
    layout.rows.map((row) => row[j] ?? '').filter((cell) => !isMissing(cell)),
  );
  return {
    file,
    format: text.format,
    names,
    sample,
    isText: sample.map(mostlyText),
    french: layout.french,
    read: (request) => readColumns(text, layout, names.length, request, options),
  };
}

function notUtf8(file: string, line?: number): InputError {
  const where = place(file, line ? `line ${line}` : undefined);
  return new InputError(`${where}: the text is not UTF-8. Save the file as "CSV UTF-8", or as Parquet.`);
}

/** Whether every cell from position `first` on is empty. */
function isEmptyFrom(cells: string[], first: number): boolean {
  for (let j = first; j < cells.length; j++) if (cells[j].trim()) return false;
  return true;
}

/** Calls `visit` on each row of data. */
async function eachRow(text: Text, layout: Layout, width: number, job: Job, visit: (row: Row) => void) {
  const records = recordReader(text.file, layout.delimiter, layout.header.cells.length);
  for await (const lines of readLines(text, job)) {
    for (const row of records.read(lines)) {
      const { line, cells } = row;
      if (line <= layout.header.line) continue;
      const fits = cells.length >= width && isEmptyFrom(cells, width);
      if (!fits || isEmptyFrom(cells, 1)) {
        const blank = isEmptyFrom(cells, 0);
        if (blank && layout.french) return;
        if (blank || isNote(cells.map(cellText))) continue;
      }
      if (!fits) {
        throw new InputError(
          `${place(text.file, `line ${line}`)} has ${cells.length} cells, but the header has ${width}. ` +
            `Check that the file is whole, and that cells holding ${JSON.stringify(layout.delimiter)} are quoted.`,
        );
      }
      visit(row);
    }
  }
  records.finish();
}

/** A growing list. An array would be held to the size of the JavaScript heap, which is far less than the memory. */
class Numbers {
  length = 0;
  #values = new Float64Array(64);

  push(value: number): void {
    if (this.length === this.#values.length) {
      const old = this.#values;
      (this.#values = new Float64Array(2 * this.length)).set(old);
    }
    this.#values[this.length++] = value;
  }

  all(): Float64Array {
    return this.#values.subarray(0, this.length);
  }
}

async function readColumns(
  text: Text,
  layout: Layout,
  width: number,
  request: ColumnRequest,
  job: Job,
): Promise<Columns> {
  const mark = (layout.decimal === 'point' ? '.' : ',').charCodeAt(0);
  const { bulk = [] } = request;
  const texts = request.texts.map((column) => ({
    column,
    codes: new Numbers(),
    seen: new Map<string, number>(),
  }));
  const numbers = request.numbers.map((column) => ({ column, values: new Numbers() }));
  const blocks: Float32Array[] = [];
  const lines = new Numbers();
  const parseErrors: Columns['parseErrors'] = new Map();
  const percentSigns = new Set<number>();

  const locate = (line: number) => `${text.format === 'xlsx' ? 'row' : 'line'} ${line}`;
  const number = (cell: string, column: number, line: number, maxDigits: number): number => {
    const plain = parsePlain(cell, mark, maxDigits);
    // R writes NA for every missing value, and a large panel has millions.
    if (!Number.isNaN(plain) || cell === '' || cell === 'NA') return plain;
    const value = parseNumber(cellText(cell), layout.decimal);
    if (value === undefined && !parseErrors.has(column))
      parseErrors.set(column, { where: locate(line), text: cellText(cell) });
    if (cell.includes('%')) percentSigns.add(column);
    return value ?? NaN;
  };

  const rowBytes = 4 * bulk.length + 12 * (texts.length + numbers.length + 1);
  const onProgress = (progress: Progress) => {
    // The rows so far say how many the whole file has.
    requireMemory((rowBytes * lines.length) / progress.done, `Reading ${place(text.file)}`, MEMORY_REMEDY);
    job.onProgress?.(progress);
  };
  await eachRow(text, layout, width, { signal: job.signal, onProgress }, ({ cells, line }) => {
    for (const { column, codes, seen } of texts) {
      const cell = cellText(cells[column]);
      if (!seen.has(cell)) {
        if (cell.includes('\uFFFD')) throw notUtf8(text.file, line);
        // A copy, since a substring would keep its whole line in memory.
        seen.set(Buffer.from(cell).toString(), seen.size);
      }
      codes.push(seen.get(cell)!);
    }
    for (const { column, values } of numbers) values.push(number(cells[column], column, line, 15));
    const from = (lines.length % BLOCK_ROWS) * bulk.length;
    if (lines.length % BLOCK_ROWS === 0) blocks.push(new Float32Array(BLOCK_ROWS * bulk.length));
    const block = blocks[blocks.length - 1];
    for (let j = 0; j < bulk.length; j++) block[from + j] = number(cells[bulk[j]], bulk[j], line, 22);
    lines.push(line);
  });

  return {
    rows: lines.length,
    texts: new Map(
      texts.map(({ column, codes, seen }) => [
        column,
        { codes: new Int32Array(codes.all()), values: [...seen.keys()] },
      ]),
    ),
    numbers: new Map(numbers.map(({ column, values }) => [column, values.all()])),
    eachBlock(visit) {
      blocks.forEach((values, k) => {
        const start = k * BLOCK_ROWS;
        visit({
          start,
          rows: Math.min(BLOCK_ROWS, lines.length - start),
          values,
          rowStep: bulk.length,
          columnStep: 1,
        });
      });
      return Promise.resolve();
    },
    parseErrors,
    percentSigns,
    locate: (row) => locate(lines.all()[row]),
  };
}

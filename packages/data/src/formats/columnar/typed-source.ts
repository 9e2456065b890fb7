// What Parquet and Arrow share: columns that come with a type.
import { InputError, type Job } from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';
import { isMissing, mostlyText, parseNumber } from '../../parse/numbers.js';
import type { Block, Dictionary, Columns, ColumnRequest } from '../columns.js';
import { place } from '../source.js';
import type { OpenOptions, Source } from '../source.js';
import { needsZone } from './timestamps.js';

export interface TypedColumn {
  name: string;
  /** Whether it holds measurements, rather than words or times. */
  numeric: boolean;
  /** The text of a value as `scan` gives it. A column that `scan` cannot give exactly has none. */
  format?: (value: number) => string;
  /** Whether it holds instants whose time zone is unknown. */
  zoneless?: boolean;
}

/** Takes the wanted columns' rows from `start` on. The vectors last only as long as the call. */
export type ChunkVisitor = (start: number, vectors: Float64Array[]) => void;

export interface Typed extends Pick<Source, 'file' | 'format'> {
  rows: number;
  columns: TypedColumn[];
  /** Each column's first cells: numbers if it has a `format`, and otherwise text. */
  head: (string | number)[][];
  /** Gives the values of these columns, up to `CHUNK_ROWS` rows at a time. NaN is missing. */
  scan(columns: number[], visit: ChunkVisitor): Promise<void>;
  /** A column that has no `format`, as text. */
  words(column: number): Promise<Dictionary>;
}

/** The size of DuckDB's vectors. */
export const CHUNK_ROWS = 2048;
export const HEAD_ROWS = 100;

const textOf = ({ format }: TypedColumn, cell: string | number) =>
  typeof cell === 'string' ? cell.trim() : Number.isNaN(cell) ? '' : format!(cell);

export function typedSource(typed: Typed, options: OpenOptions): Source {
  const { file, format, columns, head } = typed;
  if (options.table) throw new InputError(`${place(file)} holds a single table. Leave \`table\` unset.`);
  const sample = columns.map((column, j) =>
    head[j].map((cell) => textOf(column, cell)).filter((cell) => !isMissing(cell)),
  );
  return {
    file,
    format,
    names: columns.map(({ name }) => name.trim()),
    sample,
    isText: sample.map((cells, j) => !columns[j].numeric && (cells.length === 0 || mostlyText(cells))),
    french: false,
    read: (request) => readColumns(typed, request, options),
  };
}

/** Each cell's position in a list of the distinct ones. */
export function encode<Cell>(cells: ArrayLike<Cell>, format: (cell: Cell) => string): Dictionary {
  const seen = new Map<Cell, number>();
  const codes = new Int32Array(cells.length);
  for (let row = 0; row < cells.length; row++) {
    const code = seen.get(cells[row]);
    if (code === undefined) seen.set(cells[row], seen.size);
    codes[row] = code ?? seen.size - 1;
  }
  return { codes, values: Array.from(seen.keys(), format) };
}

async function readColumns(typed: Typed, request: ColumnRequest, options: OpenOptions): Promise<Columns> {
  const { file, rows, columns: types } = typed;
  const { bulk = [] } = request;
  const numbersAsText = [...request.numbers, ...bulk].filter((j) => !types[j].numeric);
  const texts = [...new Set([...request.texts, ...numbersAsText])];
  const scanned = [
    ...new Set([...request.numbers.filter((j) => types[j].numeric), ...texts.filter((j) => types[j].format)]),
  ];
  requireMemory(8 * rows * (scanned.length + texts.length), `Reading ${place(file)}`, 'Export fewer rows.');
  const values = new Map(scanned.map((j) => [j, new Float64Array(rows)]));
  const columns: Columns = {
    rows,
    texts: new Map(),
    numbers: new Map(request.numbers.filter((j) => types[j].numeric).map((j) => [j, values.get(j)!])),
    eachBlock: (visit) => eachBlock(typed, bulk, columns, options, visit),
    parseErrors: new Map(),
    percentSigns: new Set(),
    locate: (row) => `row ${row + 1}`,
  };
  if (rows === 0) return columns;
  const keep: ChunkVisitor = (start, vectors) => {
    options.signal?.throwIfAborted();
    vectors.forEach((vector, k) => values.get(scanned[k])!.set(vector, start));
  };
  const readWords = async () => {
    for (const j of texts) if (!types[j].format) columns.texts.set(j, await typed.words(j));
  };
  await Promise.all([scanned.length > 0 && typed.scan(scanned, keep), readWords()]);
  for (const j of texts) {
    if (types[j].zoneless && needsZone(values.get(j)!)) {
      throw new InputError(
        `${place(file)}: column ${JSON.stringify(types[j].name)} was saved without its time zone, on which its dates depend. ` +
          'Set `timeZone` to the zone in which it was saved, such as Asia/Tokyo, or to UTC.',
      );
    }
    const coded = columns.texts.get(j) ?? encode(values.get(j)!, (cell) => textOf(types[j], cell));
    columns.texts.set(j, coded);
    if (numbersAsText.includes(j)) parseTextNumbers(columns, j, coded, options);
  }
  return columns;
}

/** Reads numbers that were stored as text. */
function parseTextNumbers(
  columns: Columns,
  column: number,
  { codes, values }: Dictionary,
  { decimal }: OpenOptions,
): void {
  const parsed = values.map((text) => parseNumber(text, decimal ?? 'point'));
  const row = codes.findIndex((code) => parsed[code] === undefined);
  if (row >= 0) columns.parseErrors.set(column, { where: columns.locate(row), text: values[codes[row]] });
  if (values.some((text) => text.includes('%'))) columns.percentSigns.add(column);
  columns.numbers.set(
    column,
    Float64Array.from(codes, (code) => parsed[code] ?? NaN),
  );
}

/** The bulk columns get a pass of their own, so that they are never in memory twice. */
async function eachBlock(
  typed: Typed,
  bulk: number[],
  { rows, numbers }: Columns,
  { signal, onProgress }: Job,
  visit: (block: Block) => void,
): Promise<void> {
  const stored = bulk.filter((j) => typed.columns[j].numeric);
  // Columns a power of two apart would compete for the same lines of cache.
  const columnStep = CHUNK_ROWS + 8;
  const values = new Float64Array(columnStep * bulk.length);
  const take: ChunkVisitor = (start, vectors) => {
    signal?.throwIfAborted();
    const end = Math.min(rows, start + (vectors[0]?.length ?? CHUNK_ROWS));
    let next = 0;
    // Numbers that were saved as text have been parsed already.
    bulk.forEach((j, k) =>
      values.set(
        typed.columns[j].numeric ? vectors[next++] : numbers.get(j)!.subarray(start, end),
        k * columnStep,
      ),
    );
    visit({ start, rows: end - start, values, rowStep: 1, columnStep });
    onProgress?.({ stage: 'reading', done: end, total: rows });
  };
  if (stored.length > 0) await typed.scan(stored, take);
  else for (let start = 0; start < rows; start += CHUNK_ROWS) take(start, []);
}

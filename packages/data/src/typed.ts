// What Parquet and Arrow share: columns that come with a type.
import { InputError, requireMemory, type Job } from '@factorlab/core';
import { isGap, mostlyText, parseNumber } from './numbers.js';
import { place, type Coded, type Columns, type Opening, type Request, type Source } from './source.js';
import { needsZone } from './times.js';

export interface TypedColumn {
  name: string;
  /** Whether it holds measurements, rather than words or times. */
  numeric: boolean;
  /** The text of a value as `scan` gives it. A column that `scan` cannot give exactly has none. */
  spell?: (value: number) => string;
  /** Whether it holds instants whose time zone is unknown. */
  zoneless?: boolean;
}

export type Visit = (start: number, vectors: (Float32Array | Float64Array)[]) => void;

export interface Typed extends Pick<Source, 'file' | 'format'> {
  rows: number;
  columns: TypedColumn[];
  /** Each column's first cells: numbers if it has a `spell`, and otherwise text. */
  head: (string | number)[][];
  /** Gives the values of these columns, up to `CHUNK` rows at a time, in order. NaN is a gap. `single` precision may be faster. */
  scan(columns: number[], visit: Visit, single?: boolean): Promise<void>;
  /** A column that has no `spell`, as text. */
  words(column: number): Promise<Coded>;
}

export const CHUNK = 2048;
export const HEAD_ROWS = 100;

const textOf = ({ spell }: TypedColumn, cell: string | number) =>
  typeof cell === 'string' ? cell.trim() : Number.isNaN(cell) ? '' : spell!(cell);

export function typedSource(typed: Typed, options: Opening): Source {
  const { file, format, columns, head } = typed;
  if (options.table) throw new InputError(`${place(file)} holds a single table. Leave \`table\` unset.`);
  const sample = columns.map((column, j) =>
    head[j].map((cell) => textOf(column, cell)).filter((cell) => !isGap(cell)),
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
export function encode<Cell>(cells: ArrayLike<Cell>, spell: (cell: Cell) => string): Coded {
  const seen = new Map<Cell, number>();
  const codes = new Int32Array(cells.length);
  for (let row = 0; row < cells.length; row++) {
    const code = seen.get(cells[row]);
    if (code === undefined) seen.set(cells[row], seen.size);
    codes[row] = code ?? seen.size - 1;
  }
  return { codes, values: Array.from(seen.keys(), spell) };
}

async function readColumns(typed: Typed, request: Request, options: Opening): Promise<Columns> {
  const { file, rows, columns: types } = typed;
  const { bulk = [] } = request;
  const spelled = [...request.numbers, ...bulk].filter((j) => !types[j].numeric);
  const texts = [...new Set([...request.texts, ...spelled])];
  const scanned = [
    ...new Set([...request.numbers.filter((j) => types[j].numeric), ...texts.filter((j) => types[j].spell)]),
  ];
  requireMemory(8 * rows * (scanned.length + texts.length), `Reading ${place(file)}`, 'Export fewer rows.');
  const values = new Map(scanned.map((j) => [j, new Float64Array(rows)]));
  const columns: Columns = {
    rows,
    texts: new Map(),
    numbers: new Map(request.numbers.filter((j) => types[j].numeric).map((j) => [j, values.get(j)!])),
    eachBulkRow: (visit) => eachBulkRow(typed, bulk, columns, options, visit),
    faults: new Map(),
    percentSigns: new Set(),
    locate: (row) => `row ${row + 1}`,
  };
  if (rows === 0) return columns;
  await typed.scan(scanned, (start, vectors) => {
    options.signal?.throwIfAborted();
    scanned.forEach((j, k) => values.get(j)!.set(vectors[k], start));
  });
  for (const j of texts) {
    if (types[j].zoneless && needsZone(values.get(j)!)) {
      throw new InputError(
        `${place(file)}: column ${JSON.stringify(types[j].name)} was saved without its time zone, on which its dates depend. ` +
          'Set `timeZone` to the zone in which it was saved, such as Asia/Tokyo, or to UTC.',
      );
    }
    const coded = types[j].spell
      ? encode(values.get(j)!, (cell) => textOf(types[j], cell))
      : await typed.words(j);
    columns.texts.set(j, coded);
    if (spelled.includes(j)) addSpelledNumbers(columns, j, coded, options);
  }
  return columns;
}

/** Reads numbers that were stored as text. */
function addSpelledNumbers(
  columns: Columns,
  column: number,
  { codes, values }: Coded,
  { decimal }: Opening,
): void {
  const parsed = values.map((text) => parseNumber(text, decimal ?? 'point'));
  const row = codes.findIndex((code) => parsed[code] === undefined);
  if (row >= 0) columns.faults.set(column, { row, text: values[codes[row]] });
  if (values.some((text) => text.includes('%'))) columns.percentSigns.add(column);
  columns.numbers.set(
    column,
    Float64Array.from(codes, (code) => parsed[code] ?? NaN),
  );
}

/** The bulk columns get a pass of their own, so that they are never in memory twice. */
async function eachBulkRow(
  typed: Typed,
  bulk: number[],
  columns: Columns,
  { signal, onProgress }: Job,
  visit: Parameters<Columns['eachBulkRow']>[0],
): Promise<void> {
  const stored = bulk.filter((j) => typed.columns[j].numeric);
  // Columns a power of two apart would compete for the same lines of cache.
  const step = CHUNK + 16;
  const block = new Float32Array(step * bulk.length);
  const take: Visit = (start, vectors) => {
    signal?.throwIfAborted();
    const end = Math.min(typed.rows, start + (vectors[0]?.length ?? CHUNK));
    let next = 0;
    bulk.forEach((j, k) =>
      block.set(
        typed.columns[j].numeric ? vectors[next++] : columns.numbers.get(j)!.subarray(start, end),
        k * step,
      ),
    );
    for (let row = start; row < end; row++) visit(row, block, row - start, step);
    onProgress?.({ stage: 'reading', done: end, total: typed.rows });
  };
  if (stored.length > 0) await typed.scan(stored, take, true);
  else for (let start = 0; start < typed.rows; start += CHUNK) take(start, []);
}

import type { DuckDBConnection } from '@duckdb/node-api';
import { InputError, type Job } from '@factorlab/core';
import { pathLiteral, withDatabase } from './duckdb.js';
import { isGap, mostlyText, parseNumber } from './numbers.js';
import { place, type Coded, type Columns, type Request, type Source } from './source.js';

interface ParquetFile {
  file: string;
  /** The file in SQL. Its columns are c0, c1, ..., so that no name of the user's enters a query. */
  from: string;
  rows: number;
  numeric: boolean[];
}

const NUMERIC = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|BOOLEAN)$/;

export function openParquet(file: string, job: Job): Promise<Source> {
  const literally = pathLiteral(file).replace(/[*?[]/g, '[$&]');
  const table = `read_parquet(${literally}, hive_partitioning = false)`;
  return query(file, async (connection) => {
    const head = await connection.runAndReadAll(`FROM ${table} LIMIT 0`);
    const names = head.columnNames().map((name) => name.trim());
    const numeric = head.columnTypes().map((type) => NUMERIC.test(type.toString()));
    const from = `${table} AS t(${names.map((_, j) => `c${j}`).join()})`;
    const rows = Number((await connection.runAndReadAll(`SELECT count(*) FROM ${from}`)).value(0, 0));
    const cells = names.map((_, j) => `c${j}::VARCHAR`);
    const first = (await connection.runAndReadAll(`SELECT ${cells.join()} FROM ${from} LIMIT 100`)).getRows();
    const sample = names.map((_, j) =>
      first.map((row) => String(row[j] ?? '')).filter((cell) => !isGap(cell)),
    );
    return {
      file,
      format: 'parquet',
      names,
      sample,
      isText: sample.map((column, j) => !numeric[j] && (column.length === 0 || mostlyText(column))),
      french: false,
      read: (request) => readColumns({ file, from, rows, numeric }, request, job),
    };
  });
}

function query<Result>(
  file: string,
  work: (connection: DuckDBConnection) => Promise<Result>,
): Promise<Result> {
  return withDatabase((connection) =>
    work(connection).catch((error: Error) => {
      if (!/(IO|Invalid( Input)?) Error|TProtocol|thrift/i.test(error.message)) throw error;
      throw new InputError(
        `${place(file)} cannot be read as Parquet. If it is cut short or corrupt, export it again. ` +
          `(${error.message.split('\n')[0]})`,
      );
    }),
  );
}

/** Streams the values of SQL expressions as raw bytes, `size` to a value, some rows at a time. */
async function scan(
  connection: DuckDBConnection,
  parquet: ParquetFile,
  { expressions, size, signal }: { expressions: string[]; size: number; signal?: AbortSignal },
  visit: (start: number, rows: number, vectors: Uint8Array[]) => void,
): Promise<void> {
  if (expressions.length === 0) return;
  const { default: bindings } = await import('@duckdb/node-bindings');
  await connection.run("SET streaming_buffer_size = '64MB'");
  const result = await connection.stream(`SELECT ${expressions.join()} FROM ${parquet.from}`);
  let start = 0;
  for await (const chunk of result) {
    signal?.throwIfAborted();
    const rows = chunk.rowCount;
    const vector = (j: number) => bindings.data_chunk_get_vector(chunk.chunk, j);
    visit(
      start,
      rows,
      expressions.map((_, j) => bindings.vector_get_data(vector(j), rows * size)),
    );
    start += rows;
  }
  // A stream that meets an error ends early, and says nothing.
  if (start !== parquet.rows) throw new Error(`IO Error: reading stopped at row ${start + 1}`);
}

async function readText(
  connection: DuckDBConnection,
  parquet: ParquetFile,
  column: number,
  job: Job,
): Promise<Coded> {
  const cell = `coalesce(c${column}::VARCHAR, '')`;
  await connection.run(`CREATE OR REPLACE TYPE words AS ENUM (SELECT DISTINCT ${cell} FROM ${parquet.from})`);
  const words = await connection.runAndReadAll('SELECT unnest(enum_range(NULL::words))');
  const codes = new Int32Array(parquet.rows);
  const expressions = [`enum_code(${cell}::words)::INTEGER`];
  await scan(connection, parquet, { expressions, size: 4, signal: job.signal }, (start, _, [bytes]) =>
    new Uint8Array(codes.buffer).set(bytes, 4 * start),
  );
  return { codes, values: words.getRows().map(([word]) => String(word).trim()) };
}

function readColumns(parquet: ParquetFile, request: Request, job: Job): Promise<Columns> {
  const { file, rows, numeric } = parquet;
  const { bulk = [] } = request;
  return query(file, async (connection) => {
    const columns: Columns = {
      rows,
      texts: new Map(),
      numbers: new Map(),
      eachBulkRow: (visit) => query(file, (again) => eachBulkRow(again, parquet, bulk, columns, job, visit)),
      faults: new Map(),
      percentSigns: new Set(),
      locate: (row) => `row ${row + 1}`,
    };
    if (rows === 0) return columns;
    for (const column of request.texts)
      columns.texts.set(column, await readText(connection, parquet, column, job));
    for (const column of [...request.numbers, ...bulk].filter((j) => !numeric[j])) {
      addSpelledNumbers(columns, column, await readText(connection, parquet, column, job));
    }
    const wanted = request.numbers.filter((j) => numeric[j]);
    const values = wanted.map(() => new Float64Array(rows));
    const expressions = wanted.map((j) => `coalesce(c${j}::DOUBLE, 'nan')`);
    await scan(connection, parquet, { expressions, size: 8, signal: job.signal }, (start, _, vectors) =>
      vectors.forEach((bytes, k) => new Uint8Array(values[k].buffer).set(bytes, 8 * start)),
    );
    wanted.forEach((column, k) => columns.numbers.set(column, values[k]));
    return columns;
  });
}

/** Reads numbers that were stored as text. */
function addSpelledNumbers(columns: Columns, column: number, { codes, values }: Coded): void {
  const parsed = values.map((text) => parseNumber(text, 'point'));
  const row = codes.findIndex((code) => parsed[code] === undefined);
  if (row >= 0) columns.faults.set(column, { row, text: values[codes[row]] });
  if (values.some((text) => text.includes('%'))) columns.percentSigns.add(column);
  columns.numbers.set(
    column,
    Float64Array.from(codes, (code) => parsed[code] ?? NaN),
  );
}

/** The bulk columns get a pass of their own, so that they are never in memory twice. */
function eachBulkRow(
  connection: DuckDBConnection,
  parquet: ParquetFile,
  bulk: number[],
  columns: Columns,
  { signal, onProgress }: Job,
  visit: Parameters<Columns['eachBulkRow']>[0],
): Promise<void> {
  const expressions = bulk.map(
    (j) => `coalesce(try_cast(${parquet.numeric[j] ? `c${j}` : 'NULL'} AS FLOAT), 'nan')`,
  );
  // DuckDB gives 2,048 rows at a time. Columns a power of two apart would compete for the same lines of cache.
  const step = 2048 + 16;
  const block = new Float32Array(step * bulk.length);
  const bytes = new Uint8Array(block.buffer);
  return scan(connection, parquet, { expressions, size: 4, signal }, (start, rows, vectors) => {
    bulk.forEach((column, k) => {
      if (parquet.numeric[column]) bytes.set(vectors[k], 4 * k * step);
      else block.set(columns.numbers.get(column)!.subarray(start, start + rows), k * step);
    });
    for (let i = 0; i < rows; i++) visit(start + i, block, i, step);
    onProgress?.({ stage: 'reading', done: start + rows, total: parquet.rows });
  });
}

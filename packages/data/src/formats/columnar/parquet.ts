import type { DuckDBConnection, DuckDBDoubleVector } from '@duckdb/node-api';
import { tableFromIPC, type Field, type Timestamp } from 'apache-arrow';
import { mayBeKey } from '../../panel/column-roles.js';
import type { Dictionary } from '../columns.js';
import { damaged, type OpenOptions, type Source } from '../source.js';
import { pathLiteral, withDatabase } from './duckdb.js';
import { periodFormatter, formatDate, timeFormatter } from './timestamps.js';
import {
  CHUNK_ROWS,
  HEAD_ROWS,
  typedSource,
  type Typed,
  type TypedColumn,
  type ChunkVisitor,
} from './typed-source.js';

interface Parquet {
  file: string;
  /** The file in SQL. Its columns are c0, c1, ..., so that no name of the user's enters a query. */
  from: string;
  rows: number;
}

const INSTANT = 'TIMESTAMP WITH TIME ZONE';

export async function openParquet(file: string, options: OpenOptions): Promise<Source> {
  const path = pathLiteral(file).replace(/[*?[]/g, '[$&]');
  const table = `read_parquet(${path}, hive_partitioning = false)`;
  const typed = await withDatabase(async (connection): Promise<Typed> => {
    const empty = await connection.runAndReadAll(`FROM ${table} LIMIT 0`);
    const types = empty.columnTypes().map(String);
    const fields = await arrowFields(connection, path);
    const instants = fields.length > 0 ? [] : await sparkTimes(connection, path);
    const columns = empty
      .columnNames()
      .map((name, j) => describe(name, instants.includes(name) ? INSTANT : types[j], options, fields.at(j)));
    const from = `${table} AS t(${columns.map((_, j) => `c${j}`).join()})`;
    const rows = Number((await connection.runAndReadAll(`SELECT count(*) FROM ${from}`)).value(0, 0));
    const asNumber = (j: number) =>
      /^(DATE|TIMESTAMP)/.test(types[j]) ? `epoch_ms(c${j})::DOUBLE` : `c${j}::DOUBLE`;
    // A column's first cells cost a whole page, and those of a measurement would tell nothing.
    const cells = columns.map(({ name, numeric, format }, j) =>
      numeric && !mayBeKey(name, j) ? 'NULL' : format ? asNumber(j) : `c${j}::VARCHAR`,
    );
    const first = await connection.runAndReadAll(`SELECT ${cells.join()} FROM ${from} LIMIT ${HEAD_ROWS}`);
    const head = columns.map((_, j) =>
      Array.from(
        { length: first.currentRowCount },
        (_, row) => (first.value(j, row) ?? '') as string | number,
      ),
    );
    const parquet = { file, from, rows };
    return {
      file,
      format: 'parquet',
      rows,
      columns,
      head,
      scan: (wanted, visit) => withDatabase((own) => scan(own, parquet, wanted.map(asNumber), visit)),
      words: (column) => withDatabase((own) => readWords(own, parquet, column)),
    };
  }).catch(refuseDamaged(file));
  return typedSource(typed, options);
}

/** Parquet has no time zones or periods. pandas, Polars and R keep them in an Arrow schema, beside the data. */
async function arrowFields(connection: DuckDBConnection, path: string): Promise<Field[]> {
  const found = await connection.runAndReadAll(
    `SELECT decode(value) FROM parquet_kv_metadata(${path}) WHERE key = 'ARROW:schema'::BLOB`,
  );
  const [schema] = found.getRows().flat();
  return schema ? tableFromIPC(Buffer.from(String(schema), 'base64')).schema.fields : [];
}

/** The columns in Spark's old type for instants, which DuckDB takes for times on a clock. */
async function sparkTimes(connection: DuckDBConnection, path: string): Promise<string[]> {
  const found = await connection.runAndReadAll(
    `SELECT name FROM parquet_schema(${path}) WHERE type = 'INT96'`,
  );
  return found.getRows().flat().map(String);
}

function describe(given: string, type: string, { timeZone }: OpenOptions, field?: Field): TypedColumn {
  // DuckDB renames a column that has no name, or that differs from another only in case.
  const name = field?.name ?? given;
  const period = field && periodFormatter(field);
  if (period) return { name, numeric: false, format: period };
  if (type === 'DATE') return { name, numeric: false, format: formatDate };
  if (/^TIMESTAMP[\w ]*$/.test(type)) {
    const stored = (field?.type as Timestamp | undefined)?.timezone;
    if (stored || type !== INSTANT) return { name, numeric: false, format: timeFormatter(stored) };
    return { name, numeric: false, format: timeFormatter(timeZone ?? '+00:00'), zoneless: !timeZone };
  }
  if (/^(U?(TINYINT|SMALLINT|INTEGER)|FLOAT|DOUBLE)$/.test(type))
    return { name, numeric: true, format: String };
  return { name, numeric: /^(U?(BIG|HUGE)INT|DECIMAL\(.*\)|BOOLEAN)$/.test(type) };
}

const refuseDamaged = (file: string) => (error: unknown) => {
  throw damaged(file, 'Parquet', error);
};

/** Streams SQL expressions of type DOUBLE. DuckDB decodes each chunk while `visit` works on the one before. */
async function scan(
  connection: DuckDBConnection,
  { file, from, rows }: Parquet,
  expressions: string[],
  visit: ChunkVisitor,
): Promise<void> {
  // A vector that has nulls is far slower to read than one that has NaN.
  const filled = expressions.map((expression) => `coalesce(${expression}, 'NaN'::DOUBLE)`);
  const result = await connection.stream(`SELECT ${filled.join()} FROM ${from}`).catch(refuseDamaged(file));
  const buffers = expressions.map(() => new Float64Array(CHUNK_ROWS));
  let [start, next] = [0, result.fetchChunk()];
  try {
    for (let chunk; (chunk = await next.catch(refuseDamaged(file)))?.rowCount; start += chunk.rowCount) {
      next = result.fetchChunk();
      const { rowCount } = chunk;
      for (const [j, values] of buffers.entries()) {
        const vector = chunk.getColumnVector(j) as DuckDBDoubleVector;
        for (let i = 0; i < rowCount; i++) values[i] = vector.getItem(i)!;
      }
      visit(
        start,
        buffers.map((values) => values.subarray(0, rowCount)),
      );
    }
  } finally {
    await Promise.allSettled([next]);
  }
  // A stream that fails part of the way just ends.
  if (start !== rows) throw damaged(file, 'Parquet', `it should have ${rows} rows`);
}

async function readWords(
  connection: DuckDBConnection,
  parquet: Parquet,
  column: number,
): Promise<Dictionary> {
  const { file, from, rows } = parquet;
  const cell = `coalesce(c${column}::VARCHAR, '')`;
  await connection
    .run(`CREATE TYPE words AS ENUM (SELECT DISTINCT ${cell} FROM ${from})`)
    .catch(refuseDamaged(file));
  const words = await connection.runAndReadAll('SELECT unnest(enum_range(NULL::words))');
  const codes = new Int32Array(rows);
  await scan(connection, parquet, [`enum_code(${cell}::words)::DOUBLE`], (start, [vector]) =>
    codes.set(vector, start),
  );
  return { codes, values: words.getRows().map(([word]) => String(word).trim()) };
}

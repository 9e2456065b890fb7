import { availableParallelism } from 'node:os';
import type { DuckDBConnection } from '@duckdb/node-api';
import { tableFromIPC, type Field, type Timestamp } from 'apache-arrow';
import { eachChunk, vectorsOf, withRoomForViews } from './chunks.js';
import { pathLiteral, withDatabase } from './duckdb.js';
import { mayBeKey } from '../../panel/column-roles.js';
import { damaged, type Coded, type Opening, type Source } from '../source.js';
import { periodSpeller, spellDate, timeSpeller } from './timestamps.js';
import { HEAD_ROWS, typedSource, type TypedColumn, type Visit } from './typed-source.js';

interface Parquet {
  file: string;
  /** The file in SQL. Its columns are c0, c1, ..., so that no name of the user's enters a query. */
  from: string;
  rows: number;
}

const INSTANT = 'TIMESTAMP WITH TIME ZONE';

/** Four lanes are enough to keep JavaScript's one thread busy, and a short file is not worth a second. */
const LANES = Math.min(4, availableParallelism());
const FEW_ROWS = 20_000;

export function openParquet(file: string, options: Opening): Promise<Source> {
  const path = pathLiteral(file).replace(/[*?[]/g, '[$&]');
  const table = `read_parquet(${path}, hive_partitioning = false)`;
  return query(file, async (connection) => {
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
    const cells = columns.map(({ name, numeric, spell }, j) =>
      numeric && !mayBeKey(name, j) ? 'NULL' : spell ? asNumber(j) : `c${j}::VARCHAR`,
    );
    const first = await connection.runAndReadAll(`SELECT ${cells.join()} FROM ${from} LIMIT ${HEAD_ROWS}`);
    const head = columns.map((_, j) =>
      Array.from(
        { length: first.currentRowCount },
        (_, row) => (first.value(j, row) ?? '') as string | number,
      ),
    );
    const parquet = { file, from, rows };
    return typedSource(
      {
        file,
        format: 'parquet',
        rows,
        columns,
        head,
        scan: (wanted, visit) => scan(parquet, wanted.map(asNumber), visit),
        words: (column) => readWords(parquet, column),
      },
      options,
    );
  });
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

function describe(given: string, type: string, { timeZone }: Opening, field?: Field): TypedColumn {
  // DuckDB renames a column that has no name, or that differs from another only in case.
  const name = field?.name ?? given;
  const period = field && periodSpeller(field);
  if (period) return { name, numeric: false, spell: period };
  if (type === 'DATE') return { name, numeric: false, spell: spellDate };
  if (/^TIMESTAMP[\w ]*$/.test(type)) {
    const stored = (field?.type as Timestamp | undefined)?.timezone;
    if (stored || type !== INSTANT) return { name, numeric: false, spell: timeSpeller(stored) };
    return { name, numeric: false, spell: timeSpeller(timeZone ?? '+00:00'), zoneless: !timeZone };
  }
  if (/^(U?(TINYINT|SMALLINT|INTEGER)|FLOAT|DOUBLE)$/.test(type))
    return { name, numeric: true, spell: String };
  return { name, numeric: /^(U?(BIG|HUGE)INT|DECIMAL\(.*\)|BOOLEAN)$/.test(type) };
}

function refuseDamaged(file: string, error: Error): never {
  throw /(IO|Invalid( Input)?) Error|TProtocol|thrift/i.test(error.message)
    ? damaged(file, 'Parquet', error)
    : error;
}

function query<Result>(file: string, work: (connection: DuckDBConnection) => Promise<Result>) {
  return withDatabase(work).catch((error: Error) => refuseDamaged(file, error));
}

/** Lanes share the columns, so that some are decoded while `visit` works on others. */
async function scan({ file, from, rows }: Parquet, expressions: string[], visit: Visit): Promise<void> {
  const isLong = rows > FEW_ROWS;
  const width = Math.ceil(expressions.length / (isLong ? LANES : 1));
  const lanes = [...expressions.keys()]
    .filter((first) => first % width === 0)
    .map((first) =>
      eachChunk(expressions.slice(first, first + width), from, (start, vectors) =>
        visit(start, vectors, first),
      ),
    );
  // No lane may outlive a failure in another.
  const ended = Promise.allSettled(lanes);
  await (isLong ? withRoomForViews(ended) : ended);
  const counts = await Promise.all(lanes).catch((error: Error) => refuseDamaged(file, error));
  if (counts.some((count) => count !== rows)) throw damaged(file, 'Parquet', `it should have ${rows} rows`);
}

function readWords({ file, from, rows }: Parquet, column: number): Promise<Coded> {
  return query(file, async (connection) => {
    const cell = `coalesce(c${column}::VARCHAR, '')`;
    await connection.run(`CREATE TYPE words AS ENUM (SELECT DISTINCT ${cell} FROM ${from})`);
    const words = await connection.runAndReadAll('SELECT unnest(enum_range(NULL::words))');
    const result = await connection.run(`SELECT enum_code(${cell}::words)::DOUBLE FROM ${from}`);
    const codes = new Int32Array(rows);
    let start = 0;
    for await (const chunk of result) {
      codes.set(vectorsOf(chunk)[0], start);
      start += chunk.rowCount;
    }
    return { codes, values: words.getRows().map(([word]) => String(word).trim()) };
  });
}

import { availableParallelism } from 'node:os';
import type { DuckDBConnection, DuckDBDataChunk, DuckDBResult } from '@duckdb/node-api';
import bindings from '@duckdb/node-bindings';
import { tableFromIPC, type Field, type Timestamp } from 'apache-arrow';
import { pathLiteral, withDatabase } from './duckdb.js';
import { mayBeKey } from './roles.js';
import { damaged, type Coded, type Opening, type Source } from './source.js';
import { periodSpeller, spellDate, timeSpeller } from './times.js';
import { HEAD_ROWS, typedSource, type TypedColumn, type Visit } from './typed.js';

interface Parquet {
  file: string;
  /** The file in SQL. Its columns are c0, c1, ..., so that no name of the user's enters a query. */
  from: string;
  rows: number;
}

const INSTANT = 'TIMESTAMP WITH TIME ZONE';

/** Node waits on at most four queries at once. */
const LANES = Math.min(4, availableParallelism());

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
        scan: (wanted, visit, single) => scan(parquet, wanted.map(asNumber), visit, single),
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

function query<Result>(file: string, work: Parameters<typeof withDatabase<Result>>[0]): Promise<Result> {
  return withDatabase(work).catch((error: Error) => {
    throw /(IO|Invalid( Input)?) Error|TProtocol|thrift/i.test(error.message)
      ? damaged(file, 'Parquet', error)
      : error;
  });
}

/** Streams SQL expressions of type DOUBLE. Lanes share the columns, and decode the next rows while `visit` works. */
async function scan(
  { file, from, rows }: Parquet,
  expressions: string[],
  visit: Visit,
  single = false,
): Promise<void> {
  const width = Math.ceil(expressions.length / LANES);
  const lanes = Array.from({ length: LANES }, (_, k) => expressions.slice(k * width, (k + 1) * width));
  if (width === 0) return;
  await query(file, async (_, connect) => {
    const streams: DuckDBResult[] = [];
    for (const lane of lanes.filter(({ length }) => length > 0)) {
      const values = single ? lane.map((value) => `try_cast(${value} AS FLOAT)`) : lane;
      streams.push(await (await connect()).stream(`SELECT ${values.join()} FROM ${from}`));
    }
    const fetch = () => Promise.all(streams.map((stream) => stream.fetchChunk()));
    let next = fetch();
    try {
      for (let start = 0; start < rows;) {
        const chunks = await next;
        const count = chunks[0]?.rowCount;
        // A stream that meets an error ends early, and says nothing.
        if (!count || chunks.some((chunk) => chunk?.rowCount !== count)) {
          throw new Error(`IO Error: reading stopped at row ${start + 1}`);
        }
        next = fetch();
        visit(
          start,
          chunks.flatMap((chunk) => vectorsOf(chunk!, single)),
        );
        start += count;
      }
    } finally {
      await next.catch(() => undefined);
    }
  });
}

/** Views of a chunk's own memory, with NaN written over the nulls. */
function vectorsOf({ chunk, columnCount, rowCount }: DuckDBDataChunk, single = false) {
  const Values = single ? Float32Array : Float64Array;
  return Array.from({ length: columnCount }, (_, j) => {
    const vector = bindings.data_chunk_get_vector(chunk, j);
    const data = bindings.vector_get_data(vector, Values.BYTES_PER_ELEMENT * rowCount);
    const values = new Values(data.buffer as ArrayBuffer, data.byteOffset, rowCount);
    const words = Math.ceil(rowCount / 32);
    const mask = bindings.vector_get_validity(vector, 4 * words) as Uint8Array | null;
    if (!mask) return values;
    const valid = new Int32Array(mask.buffer, mask.byteOffset, words);
    for (let word = 0; word < words; word++) {
      for (let nulls = ~valid[word]; nulls !== 0; nulls &= nulls - 1) {
        values[32 * word + 31 - Math.clz32(nulls & -nulls)] = NaN;
      }
    }
    return values;
  });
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

import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { InputError, parseOptions, sum, type Job, type Panel } from '@factorlab/core';
import { writeFileAtomic } from '@factorlab/core/node';
import { z } from 'zod';
import { identifier, pathLiteral, withDatabase } from './columnar/duckdb.js';
import { csvCell } from './csv/escape.js';
import { place } from './source.js';

/** What a file holds. */
export interface Written {
  out: string;
  rows: number;
  assets: number;
  dates: number;
  characteristics: readonly string[];
}

/** The names of a file's columns, beside `id` and the characteristics. */
interface Naming {
  date: string;
  return: string;
  /** Whether a row holds next period's return. */
  lead?: boolean;
  size?: string;
  constants?: Record<string, string | number>;
}

type Cell = Parameters<typeof csvCell>[0];

interface Column {
  name: string;
  type: 'VARCHAR' | 'DATE' | 'INTEGER' | 'DOUBLE' | 'FLOAT';
  /** The cell of member `i` of section `t`. */
  cell: (t: number, i: number) => Cell;
}

export function checkOutput(out: string): void {
  if (!/\.(csv|csv\.gz|parquet)$/i.test(out)) {
    throw new InputError(
      `${place(out)} is not a format that can be written. End \`out\` in .csv, .csv.gz or .parquet.`,
    );
  }
}

/** Each date's assets that have a return but are not members, as in the period of a delisting. */
function leaversOf({ sections, returns }: Panel): number[][] {
  return sections.map(({ members }, t) => {
    const held = new Set(members);
    return [...returns[t].keys()].filter((asset) => !held.has(asset) && !Number.isNaN(returns[t][asset]));
  });
}

/** Writes a row for each member and date. A last return gets a row too, on which `in_universe` is 0. */
export async function writePanel(panel: Panel, out: string, naming: Naming, job: Job): Promise<Written> {
  const leavers = naming.lead ? panel.dates.map(() => []) : leaversOf(panel);
  const counts = panel.sections.map(({ members }, t) => members.length + leavers[t].length);
  await writeColumns(out, listColumns(panel, leavers, naming), counts, job);
  const { assets, characteristics } = panel;
  return {
    out,
    rows: sum(counts),
    assets: assets.length,
    dates: counts.filter(Boolean).length,
    characteristics,
  };
}

/** Writes rows under their column names, as CSV or Parquet. In Parquet, a column `date` of ISO dates is typed so. */
export async function writeTable(
  out: string,
  names: readonly string[],
  rows: readonly ArrayLike<Cell>[],
  job: Job = {},
): Promise<void> {
  parseOptions(z.object({}), job);
  const ragged = rows.findIndex((row) => typeof row !== 'object' || row.length !== names.length);
  if (ragged >= 0) {
    throw new InputError(
      `Row ${ragged + 1} must be an array of ${names.length} cells, one for each name, but is ${JSON.stringify(rows[ragged])}.`,
    );
  }
  const typeOf = (name: string, j: number) => {
    if (!rows.some((row) => typeof row[j] === 'string' && row[j] !== '')) return 'DOUBLE';
    return name === 'date' && rows.every((row) => /^\d{4}-\d\d-\d\d$/.test(String(row[j])))
      ? 'DATE'
      : 'VARCHAR';
  };
  const columns = names.map((name, j): Column => ({
    name,
    type: typeOf(name, j),
    cell: (row) => rows[row][j],
  }));
  return writeColumns(
    out,
    columns,
    rows.map(() => 1),
    job,
  );
}

/** `counts` are the rows in each section. The file appears whole or not at all. */
async function writeColumns(out: string, columns: Column[], counts: number[], job: Job): Promise<void> {
  checkOutput(out);
  try {
    await writeFileAtomic(out, (partial) => {
      if (/\.parquet$/i.test(out)) return writeParquet(counts, columns, partial, job);
      const [text, file] = [csvText(counts, columns, job), createWriteStream(partial, { flush: true })];
      return /\.gz$/i.test(out) ? pipeline(text, createGzip({ level: 1 }), file) : pipeline(text, file);
    });
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (!['EACCES', 'EEXIST', 'EISDIR', 'ENOTDIR', 'EROFS'].includes(code)) throw error;
    throw new InputError(
      `Cannot write ${place(out)} (${code}). Set \`out\` to a file in a folder that you can write to.`,
    );
  }
}

function listColumns(
  { assets, dates, characteristics, sections, returns }: Panel,
  leavers: number[][],
  naming: Naming,
): Column[] {
  const column = (name: string, type: Column['type'], cell: Column['cell']) => ({ name, type, cell });
  const lead = naming.lead ? 1 : 0;
  const assetAt = (t: number, i: number) =>
    sections[t].members[i] ?? leavers[t][i - sections[t].members.length];
  return [
    column('id', 'VARCHAR', (t, i) => assets[assetAt(t, i)]),
    column(naming.date, 'DATE', (t) => dates[t]),
    ...Object.entries(naming.constants ?? {}).map(([name, value]) =>
      column(name, typeof value === 'string' ? 'VARCHAR' : 'INTEGER', () => value),
    ),
    column(naming.return, 'DOUBLE', (t, i) => returns[t + lead][assetAt(t, i)]),
    ...characteristics.map((name, j) =>
      column(name, 'FLOAT', (t, i) => sections[t].values[i * characteristics.length + j]),
    ),
    ...(naming.size ? [column(naming.size, 'DOUBLE', (t, i) => sections[t].size![i])] : []),
    ...(leavers.some(({ length }) => length > 0)
      ? [column('in_universe', 'INTEGER', (t, i) => Number(i < sections[t].members.length))]
      : []),
  ];
}

/** Each section's position and its number of members, with progress. */
function* eachSection(counts: number[], { signal, onProgress }: Job): Generator<[number, number]> {
  for (const [t, count] of counts.entries()) {
    signal?.throwIfAborted();
    yield [t, count];
    onProgress?.({ stage: 'writing', done: t + 1, total: counts.length });
  }
}

function* csvText(counts: number[], columns: Column[], job: Job): Generator<string> {
  yield `${columns.map(({ name }) => csvCell(name)).join()}\n`;
  for (const [t, count] of eachSection(counts, job)) {
    const line = (_: unknown, i: number) =>
      `${columns.map(({ type, cell }) => csvCell(type === 'FLOAT' ? nineDigits(Number(cell(t, i))) : cell(t, i))).join()}\n`;
    yield Array.from({ length: count }, line).join('');
  }
}

/** Nine digits identify a single-precision number. The rest are noise. */
function nineDigits(value: number): number {
  const scale = 10 ** (8 - Math.floor(Math.log10(Math.abs(value))));
  return scale >= 1 && scale <= 1e22 ? Math.round(value * scale) / scale : value;
}

function writeParquet(counts: number[], columns: Column[], file: string, job: Job): Promise<void> {
  return withDatabase(async (connection) => {
    await connection.run(`CREATE TABLE panel (${columns.map((column, j) => `c${j} ${column.type}`).join()})`);
    const appender = await connection.createAppender('panel');
    for (const [t, count] of eachSection(counts, job)) {
      for (let i = 0; i < count; i++) {
        for (const { cell } of columns) {
          const value = cell(t, i);
          if (value == null || value === '' || Number.isNaN(value)) appender.appendNull();
          else if (typeof value === 'string') appender.appendVarchar(value);
          else appender.appendDouble(Number(value));
        }
        appender.endRow();
      }
    }
    appender.closeSync();
    const named = columns.map(({ name }, j) => `c${j} AS ${identifier(name)}`);
    await connection.run(`COPY (SELECT ${named.join()} FROM panel) TO ${pathLiteral(file)} (FORMAT parquet)`);
  });
}

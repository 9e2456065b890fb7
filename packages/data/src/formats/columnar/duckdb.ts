import { resolve } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';

/** DuckDB fetches nothing, and reads no more than it is asked for. Only Parquet files load it. */
const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  enable_external_file_cache: 'false',
  temp_directory: '',
  // Its own threads would each hold a whole row group until its turn came.
  threads: '1',
};

export async function withDatabase<Result>(
  work: (connection: DuckDBConnection) => Promise<Result>,
): Promise<Result> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(':memory:', SETTINGS);
  try {
    const connection = await instance.connect();
    return await work(connection).finally(() => connection.closeSync());
  } finally {
    instance.closeSync();
  }
}

/** A path as an SQL string. It is made absolute, so that it cannot be taken for a URL. */
export function pathLiteral(file: string): string {
  return `'${resolve(file).replaceAll("'", "''")}'`;
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

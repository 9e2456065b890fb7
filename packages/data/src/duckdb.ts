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

/** `work` gets a connection, and can make more to run queries side by side. */
export async function withDatabase<Result>(
  work: (connection: DuckDBConnection, connect: () => Promise<DuckDBConnection>) => Promise<Result>,
): Promise<Result> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(':memory:', SETTINGS);
  const connections: DuckDBConnection[] = [];
  const connect = async () => connections[connections.push(await instance.connect()) - 1];
  try {
    return await work(await connect(), connect);
  } finally {
    for (const connection of connections) connection.closeSync();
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

import { open, stat } from 'node:fs/promises';
import { InputError, quoteNames } from '@factorlab/core';
import type { Table } from 'apache-arrow';
import { plainId } from '../parse/names.js';
import { isFraction } from '../parse/numbers.js';
import { openDelimited } from './csv/reader.js';
import { textFile, type Text } from './csv/stream.js';
import { place, type OpenOptions, type Source } from './source.js';

/** A local file's path, or an Arrow table. */
export type Input = string | Table;

/** Opens a table, or a file in the format that its first bytes show. */
export async function openSource(input: Input, options: OpenOptions): Promise<Source> {
  const source =
    typeof input === 'string'
      ? await openFile(input, options)
      : (await import('./columnar/arrow.js')).openArrow('table', input, options);
  const { file } = source;
  const names = source.names.map(plainId);
  if (source.names.some(isFraction)) {
    throw new InputError(
      `${place(file)} starts with numbers (${quoteNames(names, 3)}). Add a row of column names.`,
    );
  }
  const repeated = names.filter((name, j) => name && names.indexOf(name) < j);
  if (repeated.length > 0) {
    throw new InputError(
      `${place(file)} has more than one column named ${quoteNames(repeated)}. Rename or remove one.`,
    );
  }
  const read: Source['read'] = async (request) => {
    const columns = await source.read(request);
    if (columns.rows === 0) throw new InputError(`${place(file)} has column names, but no rows of data.`);
    return columns;
  };
  return { ...source, names, read };
}

const ZIP = /^504b0304/;
const PARQUET = /^50415231/;
const ARROW = /^(4152524f5731|ffffffff)/;
const GZIP = /^1f8b/;

async function openFile(file: string, options: OpenOptions): Promise<Source> {
  const { bytes, magic } = await peek(file);
  if (ZIP.test(magic)) return (await import('./zip.js')).openZip(file, options);
  if (PARQUET.test(magic)) return (await import('./columnar/parquet.js')).openParquet(file, options);
  if (ARROW.test(magic)) return (await import('./columnar/arrow.js')).openArrowFile(file, bytes, options);
  return openDelimited(textFile(file, bytes, GZIP.test(magic)), options);
}

/** The text of a file, unpacked, or undefined if it is in a binary format. */
export async function openText(file: string, options: OpenOptions): Promise<Text | undefined> {
  const { bytes, magic } = await peek(file);
  if (ZIP.test(magic)) return (await import('./zip.js')).zippedText(file, options);
  return PARQUET.test(magic) || ARROW.test(magic) ? undefined : textFile(file, bytes, GZIP.test(magic));
}

async function peek(file: string): Promise<{ bytes: number; magic: string }> {
  try {
    const status = await stat(file);
    if (!status.isFile()) throw new Error('it is a folder or a pipe, not a file');
    const handle = await open(file);
    const { buffer } = await handle.read(Buffer.alloc(8), 0, 8, 0).finally(() => handle.close());
    return { bytes: status.size, magic: buffer.toString('hex') };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === 'ENOENT' ? 'there is no such file' : message;
    const remedy = /^\w+:\/\//.test(file)
      ? 'Only local files are read: download it first.'
      : 'Check the path.';
    throw new InputError(`Cannot read ${place(file)}: ${cause}. ${remedy}`, { cause: error });
  }
}

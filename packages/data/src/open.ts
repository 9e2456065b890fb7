import { open, stat } from 'node:fs/promises';
import { InputError, quoteNames } from '@factorlab/core';
import type { Table } from 'apache-arrow';
import { openDelimited } from './delimited.js';
import { isFraction } from './numbers.js';
import { place, plainId, type Opening, type Source } from './source.js';
import { textFile } from './text.js';

/** Formats that are not read, by their first bytes in hexadecimal. */
const REFUSED: [RegExp, string][] = [
  [/^d0cf11e0/, 'an .xls workbook, or one with a password. Save it as .xlsx, without one'],
  [/^46454131/, 'in the first version of Feather. Save it in the second, or as Parquet'],
  [/^(28b52ffd|fd377a58|425a683.3141)/, 'compressed, but not with gzip. Unpack it first'],
];

/** A local file's path, or an Arrow table. */
export type Input = string | Table;

/** Opens a table, or a file in the format that its first bytes show. */
export async function openSource(input: Input, options: Opening): Promise<Source> {
  const source =
    typeof input === 'string'
      ? await openFile(input, options)
      : (await import('./arrow.js')).openArrow('table', input, options);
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

async function openFile(file: string, options: Opening): Promise<Source> {
  const { bytes, magic } = await peek(file);
  const refused = REFUSED.find(([start]) => start.test(magic));
  if (refused) throw new InputError(`${place(file)} is ${refused[1]}.`);
  if (magic.startsWith('504b0304')) return (await import('./zip.js')).openZip(file, options);
  if (magic.startsWith('50415231')) return (await import('./parquet.js')).openParquet(file, options);
  if (/^(4152524f5731|ffffffff)/.test(magic))
    return (await import('./arrow.js')).openArrowFile(file, bytes, options);
  return openDelimited(textFile(file, bytes, magic.startsWith('1f8b')), options);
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

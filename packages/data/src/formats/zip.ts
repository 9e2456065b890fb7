import { crc32 } from 'node:zlib';
import { InputError, quoteNames, sum } from '@factorlab/core';
import { openPromise, type Entry } from 'yauzl';
import { findColumn } from '../parse/names.js';
import { openDelimited } from './csv/reader.js';
import type { Text } from './csv/stream.js';
import { damaged, place, type OpenOptions, type Source } from './source.js';

/** Folders, and the hidden files that macOS adds. */
const CLUTTER = /\/$|(^|\/)\./;
/** Bybit's order books end in .data. */
const TABLE = /\.(csv|tsv|txt|data)$/i;
/** Every cell of a workbook is held on the JavaScript heap. */
const MAX_WORKBOOK_BYTES = 100e6;

/** Opens a workbook, which is a zip archive too, or the text file in an archive. */
export async function openZip(file: string, options: OpenOptions): Promise<Source> {
  const entries = await listEntries(file);
  if (isWorkbook(entries)) {
    if (sum(entries.map(({ uncompressedSize }) => uncompressedSize)) > MAX_WORKBOOK_BYTES) {
      throw new InputError(`${place(file)} is a workbook of over 100 MB unpacked. Save the sheet as CSV.`);
    }
    const part = async (name: string) => {
      const entry = entries.find(({ fileName }) => fileName === name);
      const pieces: Buffer[] = [];
      for await (const [piece] of entry ? unpack(file, entry) : []) pieces.push(piece);
      return Buffer.concat(pieces).toString();
    };
    return (await import('./xlsx/reader.js')).openWorkbook(file, part, options);
  }
  const table =
    entries.filter(({ fileName }) => TABLE.test(fileName)).length === 1 ? options.table : undefined;
  return openDelimited(textIn(file, entries, options), { ...options, table });
}

/** The text file in an archive, or undefined if the archive is a workbook. */
export async function zippedText(file: string, options: OpenOptions): Promise<Text | undefined> {
  const entries = await listEntries(file);
  return isWorkbook(entries) ? undefined : textIn(file, entries, options);
}

const isWorkbook = (entries: Entry[]) => entries.some(({ fileName }) => fileName === 'xl/workbook.xml');

function textIn(file: string, entries: Entry[], options: OpenOptions): Text {
  const tables = entries.filter(({ fileName }) => TABLE.test(fileName));
  const names = tables.map(({ fileName }) => fileName);
  if (tables.length === 0) throw new InputError(`${place(file)} holds no CSV or TSV file. Unpack it first.`);
  const entry = tables[tables.length === 1 ? 0 : findColumn(names, options.table ?? '')];
  if (!entry) {
    throw new InputError(
      `${place(file)} holds several files. Set \`table\` to one of ${quoteNames(names, 20)}.`,
    );
  }
  return { file, format: 'csv', bytes: () => unpack(file, entry) };
}

async function listEntries(file: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  try {
    for await (const entry of (await openPromise(file)).eachEntry()) entries.push(entry);
  } catch (error) {
    throw damaged(file, 'a workbook or zip archive', error);
  }
  return entries.filter(({ fileName }) => !CLUTTER.test(fileName));
}

async function* unpack(file: string, entry: Entry): AsyncGenerator<[Buffer, number]> {
  const archive = await openPromise(file, { autoClose: false });
  let [length, checksum] = [0, 0];
  try {
    for await (const piece of (await archive.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(piece, checksum);
      yield [piece, (length += piece.length) / entry.uncompressedSize];
    }
    if (checksum !== entry.crc32) throw new Error('the checksum is wrong');
  } catch (error) {
    throw damaged(file, 'a zip archive', error);
  } finally {
    archive.close();
  }
}

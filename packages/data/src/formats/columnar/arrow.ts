import { readFile } from 'node:fs/promises';
import { InputError } from '@factorlab/core';
import {
  compressionRegistry,
  CompressionType,
  DataType,
  tableFromIPC,
  util,
  type Field,
  type Table,
  type Vector,
} from 'apache-arrow';
import lz4 from 'lz4js';
import { damaged, place, type OpenOptions, type Source } from '../source.js';
import { periodFormatter, formatDate, timeFormatter } from './timestamps.js';
import { CHUNK_ROWS, encode, HEAD_ROWS, typedSource, type TypedColumn } from './typed-source.js';

export async function openArrowFile(file: string, bytes: number, options: OpenOptions): Promise<Source> {
  if (bytes >= 2 ** 31)
    throw new InputError(`${place(file)} is an Arrow file of over 2 GiB. Save it as Parquet.`);
  if (!compressionRegistry.get(CompressionType.LZ4_FRAME)) {
    compressionRegistry.set(CompressionType.LZ4_FRAME, { decode: (frame) => lz4.decompress(frame) });
  }
  const table = await readFile(file)
    .then((content) => {
      // A stream that is cut between two batches would otherwise read as a shorter table.
      if (!/(ffffffff00000000|4152524f5731)$/.test(content.subarray(-8).toString('hex')))
        throw new Error('it has no end mark');
      return tableFromIPC(content);
    })
    .catch((error) => {
      throw damaged(file, 'Arrow, uncompressed or LZ4', error);
    });
  return openArrow(file, table, options);
}

export function openArrow(file: string, table: Table, options: OpenOptions): Source {
  const columns = table.schema.fields.map(describe);
  const vectors = columns.map((_, j) => table.getChildAt(j) as Vector<DataType>);
  const rows = table.numRows;
  return typedSource(
    {
      file,
      format: 'arrow',
      rows,
      columns,
      head: columns.map(({ format }, j) => {
        const first = vectors[j].slice(0, HEAD_ROWS);
        return format ? [...numbers(first)] : words(first);
      }),
      scan(wanted, visit) {
        for (let start = 0; start < rows; start += CHUNK_ROWS) {
          visit(
            start,
            wanted.map((j) => numbers(vectors[j].slice(start, start + CHUNK_ROWS))),
          );
        }
        return Promise.resolve();
      },
      words: (j) => Promise.resolve(encode(words(vectors[j]), (word) => word.trim())),
    },
    options,
  );
}

function describe(field: Field<DataType>): TypedColumn {
  const { name } = field;
  const type = valueType(field.type);
  const period = periodFormatter(field);
  if (period) return { name, numeric: false, format: period };
  if (DataType.isTimestamp(type)) return { name, numeric: false, format: timeFormatter(type.timezone) };
  if (DataType.isDate(type)) return { name, numeric: false, format: formatDate };
  if (DataType.isInt(type) || DataType.isBool(type) || DataType.isNull(type)) return { name, numeric: true };
  return DataType.isFloat(type) || DataType.isDecimal(type)
    ? { name, numeric: true, format: String }
    : { name, numeric: false };
}

const valueType = (type: DataType) => (DataType.isDictionary(type) ? (type.dictionary as DataType) : type);

function numbers(vector: Vector<DataType>): Float64Array {
  const type = valueType(vector.type);
  const values = new Float64Array(vector.length);
  let row = 0;
  if (DataType.isFloat(vector.type) && vector.ArrayType !== Uint16Array) {
    // A null's place holds any number, so it must be written over.
    for (const part of vector.data) {
      values.set((part.values as Float64Array).subarray(0, part.length), row);
      for (let i = 0; part.nullCount > 0 && i < part.length; i++)
        if (!part.getValid(i)) values[row + i] = NaN;
      row += part.length;
    }
    return values;
  }
  for (const cell of vector as Iterable<unknown>) {
    if (cell === null) values[row++] = NaN;
    else if (!DataType.isDecimal(type)) values[row++] = Number(cell);
    else values[row++] = Number(`${util.BN.signed(cell as Int32Array).toString()}e${-type.scale}`);
  }
  return values;
}

const words = (vector: Vector<DataType>) =>
  Array.from(vector as Iterable<string | null>, (cell) => String(cell ?? ''));

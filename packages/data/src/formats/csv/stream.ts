import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { InputError, type Job } from '@factorlab/core';
import { damaged, place, type Source } from '../source.js';
import { refuseUnsupported } from '../unsupported.js';

/** Delimited text, which can be read any number of times. */
export interface Text {
  file: string;
  format: Source['format'];
  /** The bytes in pieces, each with the share of the whole that has been read. */
  bytes(): AsyncIterable<[Buffer, number]> | Iterable<[Buffer, number]>;
}

const PIECE_BYTES = 1 << 20;
/** The bytes decoded at a time. Of sizes from 16 to 256 KiB, this read files of 153 columns fastest. */
const BATCH_BYTES = 120_000;
export const MAX_LINE_LENGTH = 64 << 20;

export function textFile(file: string, size: number, gzip: boolean): Text {
  async function* bytes(): AsyncGenerator<[Buffer, number]> {
    const raw = createReadStream(file, { highWaterMark: PIECE_BYTES });
    // A failure in the pipeline is thrown by the loop below.
    const stream = gzip ? pipeline(raw, createGunzip({ chunkSize: PIECE_BYTES }), () => undefined) : raw;
    try {
      for await (const piece of stream) yield [piece as Buffer, raw.bytesRead / size];
    } catch (error) {
      throw damaged(file, gzip ? 'gzip' : 'text', error);
    }
  }
  return { file, format: 'csv', bytes };
}

async function* decode(text: Text, onProgress: Job['onProgress']): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const [piece, done] of text.bytes()) {
    if (!decoder) refuseUnsupported(text.file, piece);
    decoder ??= new TextDecoder(getBOMEncoding(piece) ?? 'utf-8');
    for (let at = 0; at < piece.length; at += BATCH_BYTES)
      yield decoder.decode(piece.subarray(at, at + BATCH_BYTES), { stream: true });
    onProgress?.({ stage: 'reading', done, total: 1 });
  }
  yield decoder?.decode() ?? '';
}

/** The text in batches of whole lines, each of which ends in a line feed. */
export async function* readLines(text: Text, { signal, onProgress }: Job): AsyncGenerator<string> {
  let pending = '';
  for await (const piece of decode(text, onProgress)) {
    signal?.throwIfAborted();
    pending += piece;
    if (pending.length > MAX_LINE_LENGTH)
      throw new InputError(`${place(text.file)} has a line of over 64 MiB. Save it as Parquet.`);
    if (!/[\r\n]/.test(piece)) continue;
    // A carriage return at the very end may be half of a line break.
    if (pending.includes('\r')) pending = pending.replace(/\r\n|\r(?!$)/g, '\n');
    const end = pending.lastIndexOf('\n') + 1;
    if (end > 0) yield pending.slice(0, end);
    pending = pending.slice(end);
  }
  if (pending) yield `${pending}\n`.replace(/\r\n?/g, '\n');
}

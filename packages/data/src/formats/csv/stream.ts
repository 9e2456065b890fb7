import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Job } from '@factorlab/core';
import { damaged, type Source } from '../source.js';

/** Delimited text, which can be read any number of times. */
export interface Text {
  file: string;
  format: Source['format'];
  /** The bytes in pieces, each with the share of the whole that has been read. */
  bytes(): AsyncIterable<[Buffer, number]> | Iterable<[Buffer, number]>;
}

export const PIECE = 1 << 20;

export function textFile(file: string, size: number, gzip: boolean): Text {
  async function* bytes(): AsyncGenerator<[Buffer, number]> {
    const raw = createReadStream(file, { highWaterMark: PIECE });
    // A failure in the pipeline is thrown by the loop below.
    const stream = gzip ? pipeline(raw, createGunzip({ chunkSize: PIECE }), () => undefined) : raw;
    try {
      for await (const piece of stream) yield [piece as Buffer, raw.bytesRead / size];
    } catch (error) {
      throw damaged(file, gzip ? 'gzip' : 'text', error);
    }
  }
  return { file, format: 'csv', bytes };
}

/** The text in pieces of UTF-8, and then a line feed, in case it lacks a last one. */
export async function* pieces(text: Text, { signal, onProgress }: Job): AsyncGenerator<Buffer> {
  let utf16: InstanceType<typeof TextDecoder> | false | undefined;
  for await (const [piece, done] of text.bytes()) {
    signal?.throwIfAborted();
    const mark = piece.toString('hex', 0, 2);
    utf16 ??= /fffe|feff/.test(mark) && new TextDecoder(mark === 'fffe' ? 'utf-16le' : 'utf-16be');
    yield utf16 ? Buffer.from(utf16.decode(piece, { stream: true })) : piece;
    onProgress?.({ stage: 'reading', done, total: 1 });
  }
  yield Buffer.from('\n');
}

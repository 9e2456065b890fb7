import { InputError } from '@factorlab/core';
import { unguard } from './escape.js';
import { place } from '../source.js';

const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const LONGEST_RECORD = 64 << 20;

/** Splits delimited text into records, and those into cells, which stay ranges of bytes until they are asked for. */
export class Records {
  bytes: Buffer = Buffer.alloc(0);
  /** Cell j of the current record lies between the separators at `bounds[j]` and `bounds[j + 1]`. */
  bounds = new Int32Array(1);
  count = 0;
  /** The line on which the current record starts. */
  line = 0;
  #nextLine = 1;
  #at = 0;
  /** Just past the last line break in `bytes`, so that no loop over a cell needs to look for the end. */
  #end = 0;
  readonly #file: string;
  readonly #delimiter: number;

  constructor(file: string, delimiter: string) {
    this.#file = file;
    this.#delimiter = delimiter.charCodeAt(0);
  }

  /** Adds more of the file. The last piece must end with a line feed. */
  feed(piece: Buffer): void {
    if (this.bytes.length - this.#at > LONGEST_RECORD) this.finish();
    const bytes = (this.bytes = Buffer.concat([this.bytes.subarray(this.#at), piece]));
    this.#at = this.line === 0 && bytes.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0;
    // A carriage return at the very end may be half of a line break.
    this.#end = Math.max(bytes.lastIndexOf(LF), bytes.subarray(0, -1).lastIndexOf(CR)) + 1;
    if (this.bounds.length < bytes.length + 2) this.bounds = new Int32Array(2 * bytes.length + 2);
  }

  /** Moves to the next record, or returns false if it has not all been fed yet. */
  next(): boolean {
    const { bytes, bounds } = this;
    const delimiter = this.#delimiter;
    let at = this.#at;
    if (at >= this.#end) return false;
    let count = 0;
    let lines = 1;
    let byte: number;
    bounds[0] = at - 1;
    do {
      while ((byte = bytes[at]) === SPACE) at++;
      if (byte === QUOTE) {
        const closing = this.#closingQuote(at);
        if (closing < 0) return false;
        const before = lines;
        for (; at <= closing; at++) if (bytes[at] === LF) lines++;
        byte = bytes[at];
        // Text after a quote that was opened lines earlier means that a stray one has swallowed rows.
        if (lines > before && byte !== delimiter && byte > SPACE) this.finish();
      }
      while (byte !== delimiter && (byte > CR || (byte !== LF && byte !== CR))) byte = bytes[++at];
      bounds[++count] = at++;
    } while (byte === delimiter);
    this.#at = byte === CR && bytes[at] === LF ? at + 1 : at;
    this.count = count;
    this.line = this.#nextLine;
    this.#nextLine += lines;
    return true;
  }

  /** Throws if part of a record is left over. */
  finish(): void {
    if (this.#at === this.bytes.length) return;
    throw new InputError(
      `${place(this.#file, `line ${this.#nextLine}`)}: a quotation mark is opened and not closed. Close or remove it.`,
    );
  }

  text(cell: number): string {
    const raw = this.bytes.toString('utf8', this.bounds[cell] + 1, this.bounds[cell + 1]).trim();
    const quoted = raw.length > 1 && raw.startsWith('"') && raw.endsWith('"');
    return unguard(quoted ? raw.slice(1, -1).replaceAll('""', '"') : raw).trim();
  }

  texts(): string[] {
    return Array.from({ length: this.count }, (_, cell) => this.text(cell));
  }

  /** Whether every cell from this one on is empty. */
  emptyFrom(cell: number): boolean {
    for (let j = cell; j < this.count; j++) {
      if (this.bounds[j + 1] === this.bounds[j] + 1) continue;
      if (this.bytes[this.bounds[j] + 1] > QUOTE || this.text(j)) return false;
    }
    return true;
  }

  #closingQuote(opening: number): number {
    for (let at = opening + 1; at < this.#end; at++) {
      if (this.bytes[at] === QUOTE && this.bytes[++at] !== QUOTE) return at - 1;
    }
    return -1;
  }
}

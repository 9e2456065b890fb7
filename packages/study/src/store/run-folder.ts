import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '@factorlab/core';
import { PARTIAL_FILE, writeFileAtomic } from '@factorlab/core/node';
import { csvCell } from '@factorlab/data/csv';
import { hashOf } from './hash.js';
import { readJson } from './json.js';
import { parseRecord, type RunRecord } from './record.js';

export const CHECKSUMS = 'checksums.json';

/** The same for a value, and for what JSON makes of it. */
export const checksumOf = (value: unknown) => hashOf(Buffer.from(JSON.stringify(value)));

export const parquetName = (name: string) => name.replace(/\.csv$/, '.parquet');

export type CsvValue = Parameters<typeof csvCell>[0];

/** The files of a run. Each is written whole or not at all. */
export class RunFolder {
  constructor(
    readonly path: string,
    /** Whether tables of results are also written as Parquet. */
    readonly parquet = false,
  ) {}

  file(name: string): string {
    return join(this.path, name);
  }

  has(name: string): boolean {
    return existsSync(this.file(name));
  }

  async list(name: string): Promise<string[]> {
    return this.has(name) ? readdir(this.file(name)) : [];
  }

  write(name: string, content: string | Buffer): Promise<void> {
    return writeFileAtomic(this.file(name), content);
  }

  async copy(from: string, to: string): Promise<void> {
    await this.write(to, await readFile(this.file(from)));
  }

  /** Removes the half-written files of killed processes. Nothing may be writing to the folder. */
  async sweep(): Promise<void> {
    const batches = (await this.list('slurm')).filter(Number).map((name) => `slurm/${name}`);
    for (const inner of ['.', 'baselines', 'cells', 'figures', 'models', ...batches]) {
      for (const name of await this.list(inner))
        if (PARTIAL_FILE.test(name)) await rm(this.file(join(inner, name)), { force: true });
    }
  }

  writeJson(name: string, value: unknown): Promise<void> {
    return this.write(name, `${JSON.stringify(value, null, 2)}\n`);
  }

  async writeCsv(name: string, head: readonly string[], rows: Iterable<ArrayLike<CsvValue>>): Promise<void> {
    const line = (row: ArrayLike<CsvValue>) => Buffer.from(`${Array.from(row, csvCell).join(',')}\n`);
    const kept =
      this.parquet && dirname(name) === '.' ? Array.from(rows, (row) => Array.from(row)) : undefined;
    await this.write(name, Buffer.concat([line(head), ...Array.from(kept ?? rows, line)]));
    if (kept) await (await import('@factorlab/data')).writeTable(this.file(parquetName(name)), head, kept);
  }

  /** Writes `summary.json`, which marks the run as finished, after checksums of it and of the JSON among `files`. */
  async finish(summary: object, files: string[]): Promise<void> {
    const checksums: Record<string, string> = { 'summary.json': checksumOf(summary) };
    for (const name of files.filter((name) => name.endsWith('.json') && this.has(name)))
      checksums[name] = checksumOf(await readJson(this.file(name)));
    await this.writeJson(CHECKSUMS, checksums);
    await this.writeJson('summary.json', summary);
  }

  /** Reads a result, which must match its checksum if it has one. */
  async readJson<Content>(name: string): Promise<Content> {
    const refuse = (name: string) => {
      throw new InputError(
        `${JSON.stringify(this.file(name))} is missing, cut short or damaged. Run the command that made it again.`,
      );
    };
    const read = async (name: string) => (await readJson(this.file(name)).catch(() => null)) ?? refuse(name);
    const checksums = (this.has(CHECKSUMS) ? await read(CHECKSUMS) : {}) as Record<string, unknown>;
    const content = await read(name);
    if (name in checksums && checksums[name] !== checksumOf(content)) refuse(name);
    return content as Content;
  }

  /** The content of `run.json`. */
  async record(): Promise<RunRecord> {
    const path = this.file('run.json');
    if (!this.has('run.json'))
      throw new InputError(`${JSON.stringify(path)} is not there. Give the folder of a run.`);
    return parseRecord(await readJson(path).catch(() => null), path);
  }
}

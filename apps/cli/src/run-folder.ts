import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '@factorlab/core';
import { csvCell } from '@factorlab/data/csv';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { readJson } from './config.js';

export const RUN_FORMAT = { format: 'factorlab-run', version: 1 } as const;

const runRecord = z.looseObject({
  format: z.literal(RUN_FORMAT.format),
  version: z.int(),
  id: z.string(),
  command: z.string(),
  settings: z.record(z.string(), z.unknown()),
});

export type CsvValue = Parameters<typeof csvCell>[0];

/** The files of a run. Each is written whole or not at all. */
export class RunFolder {
  constructor(readonly path: string) {}

  file(name: string): string {
    return join(this.path, name);
  }

  async write(name: string, content: string | Buffer): Promise<void> {
    await mkdir(dirname(this.file(name)), { recursive: true });
    await writeFileAtomic(this.file(name), content);
  }

  writeJson(name: string, value: unknown): Promise<void> {
    return this.write(name, `${JSON.stringify(value, null, 2)}\n`);
  }

  writeCsv(name: string, head: readonly string[], rows: Iterable<ArrayLike<CsvValue>>): Promise<void> {
    const line = (row: ArrayLike<CsvValue>) => Buffer.from(`${Array.from(row, csvCell).join(',')}\n`);
    return this.write(name, Buffer.concat([line(head), ...Array.from(rows, line)]));
  }

  readJson<Content>(name: string): Promise<Content> {
    return readJson(this.file(name)) as Promise<Content>;
  }

  /** The content of `run.json`. */
  async record(): Promise<z.output<typeof runRecord>> {
    const where = JSON.stringify(this.file('run.json'));
    const record = runRecord.safeParse(await this.readJson('run.json')).data;
    if (!record)
      throw new InputError(`${where} is not the record of a factorlab run. Choose another folder.`);
    if (record.version > RUN_FORMAT.version) {
      throw new InputError(
        `${where} has format version ${record.version}, and this release reads up to ${RUN_FORMAT.version}. Upgrade factorlab.`,
      );
    }
    return record;
  }
}

// `run.json`, the record of what a run is.
import { InputError } from '@factorlab/core';
import { z } from 'zod';

export const RUN_FORMAT = { format: 'factorlab-run', version: 1 } as const;

const runRecord = z.looseObject({
  format: z.literal(RUN_FORMAT.format),
  version: z.int(),
  id: z.string(),
  command: z.string(),
  arguments: z.record(z.string(), z.string()).default({}),
  settings: z.record(z.string(), z.unknown()),
  /** The settings that could have no effect, and so are left out. */
  unused: z.array(z.string()).optional(),
  files: z.array(z.string()).default([]),
});

export type RunRecord = z.output<typeof runRecord>;

/** Checks the content of the file at `path`. */
export function parseRecord(content: unknown, path: string): RunRecord {
  const where = JSON.stringify(path);
  const version = runRecord.pick({ format: true, version: true }).safeParse(content).data?.version ?? 0;
  if (version > RUN_FORMAT.version) {
    throw new InputError(
      `${where} has format version ${version}, and this release reads up to ${RUN_FORMAT.version}. Upgrade factorlab.`,
    );
  }
  const record = runRecord.safeParse(content).data;
  if (record) return record;
  throw new InputError(
    `${where} is unreadable, cut short or damaged, or is not the record of a factorlab run. Restore it from a copy, or choose another folder.`,
  );
}

import { getHeapStatistics } from 'node:v8';
import { InputError } from '@factorlab/core';
import { requireMemory } from '@factorlab/core/node';

/** What a process takes before it has any data. */
export const PROCESS_BYTES = 150e6;

export interface Need {
  /** Bytes of typed arrays, and of other processes. */
  buffers: number;
  /** Bytes of plain arrays, objects and text in this process. Node has its own limit for these. */
  heap: number;
}

/** Refuses a job that cannot fit. The heap takes three times its contents, as garbage waits to be collected. */
export function requireBytes({ buffers, heap }: Need, job: string, remedy: string): void {
  requireMemory(PROCESS_BYTES + buffers + 3 * heap, job, remedy);
  const limit = getHeapStatistics().heap_size_limit;
  if (heap <= limit) return;
  const [needed, allowed] = [heap, limit].map((bytes) => Math.ceil(bytes / 2 ** 20));
  throw new InputError(
    `${job} needs about ${needed} MB of JavaScript heap, and Node allows ${allowed} MB. ${remedy} ` +
      `Or raise the limit with NODE_OPTIONS=--max-old-space-size=${2 * needed}.`,
  );
}

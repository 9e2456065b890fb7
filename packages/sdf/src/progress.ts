import { setImmediate } from 'node:timers/promises';
import type { Job, Progress } from '@factorlab/core';

/** Lets a signal arrive, stops if one has, and reports progress. */
export async function yieldProgress({ signal, onProgress }: Job, progress: Progress): Promise<void> {
  await setImmediate();
  signal?.throwIfAborted();
  onProgress?.(progress);
}

/** Runs draws 1 to `count` in turn, and reports their progress as one. */
export async function eachDraw<Result>(
  count: number,
  { signal, onProgress }: Job,
  work: (draw: number, job: Job) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let draw = 1; draw <= count; draw++) {
    const report = ({ done, total }: Progress) =>
      onProgress?.({ stage: `draw ${draw}`, done: draw - 1 + done / total, total: count });
    results.push(await work(draw, { signal, onProgress: report }));
  }
  return results;
}

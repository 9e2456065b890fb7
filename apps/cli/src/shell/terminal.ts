// Notes and progress. Both go to stderr, so that stdout holds only the result.
import { createRequire } from 'node:module';
import type { Progress } from '@factorlab/core';
import type { SingleBar } from 'cli-progress';

export function note(text: string): void {
  console.error(text);
}

function clock(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  if (hours > 0) return `${hours}h ${minutes}m`;
  return `${minutes > 0 ? `${minutes}m ` : ''}${Math.floor(seconds % 60)}s`;
}

function makeBar(): SingleBar {
  const { SingleBar } = createRequire(import.meta.url)('cli-progress') as typeof import('cli-progress');
  return new SingleBar({
    format: '{bar} {percentage}% | {remaining} | {stage}',
    barsize: 24,
    noTTYOutput: true,
    notTTYSchedule: 15_000,
    // Turning line wrapping off would outlast an interrupt.
    linewrap: true,
    clearOnComplete: true,
    gracefulExit: false,
  });
}

/** Shows a bar with the time remaining while `work` runs. In a log, it is a line every 15 seconds. */
export async function withProgress<Result>(
  work: (onProgress: (progress: Progress) => void) => Promise<Result> | Result,
  quietSeconds = 0.3,
): Promise<Result> {
  // Short work needs no bar, least of all in a log.
  const showFrom = performance.now() / 1000 + (process.stderr.isTTY ? quietSeconds : 3);
  let bar: SingleBar | undefined;
  let first: { time: number; share: number } | undefined;
  function onProgress({ stage, done, total }: Progress) {
    const [time, share] = [performance.now() / 1000, done / total];
    if (time < showFrom) return;
    bar ??= makeBar();
    if (!first) bar.start(1, share, { stage, remaining: 'starting' });
    // Work that an earlier run did, or that belongs to an earlier stage, says nothing about the pace.
    if (!first || share < bar.getProgress()) first = { time, share };
    const seconds = ((time - first.time) * (1 - share)) / (share - first.share);
    bar.update(share, { stage, remaining: Number.isFinite(seconds) ? `${clock(seconds)} left` : 'starting' });
  }
  try {
    return await work(onProgress);
  } finally {
    bar?.stop();
  }
}

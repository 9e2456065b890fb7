import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError, pickSettings } from '@factorlab/core';
import { RUN_CALLBACKS, runStudy, type RunOptions, type Study } from './run.js';
import { placementSettings } from './settings.js';
import { refuseUnused, unusedIf } from './unused.js';

export const RUN_OPTIONS = [...Object.keys(placementSettings.shape), ...RUN_CALLBACKS];

/** Runs a study to its end. Without `out` it works in a temporary folder, which it removes. */
export async function completeStudy<Summary extends object>(
  study: Study<Summary>,
  options: RunOptions,
): Promise<Summary> {
  const { out, slurm, executor, onNote, onFinish, onProgress, signal } = options;
  refuseUnused(placementSettings.extend(study.schema.shape), options, {
    ...study.unused,
    ...unusedIf(!out, ['parquet'], 'without `out`'),
  });
  if (!out && (slurm || executor?.wait))
    throw new InputError("A run on a cluster needs `out`, a folder that the cluster's nodes can see.");
  const folder = out ?? (await mkdtemp(join(tmpdir(), 'factorlab-')));
  try {
    const { summary } = await runStudy(study, {
      ...pickSettings(placementSettings, options),
      ...{ executor, onNote, onFinish, onProgress, signal },
      ...((slurm || executor?.wait) && { slurm: slurm ?? false, wait: true }),
      out: folder,
    });
    if (summary) return summary;
    throw new Error('The executor left cells unfinished. One that queues them needs a `wait` method.');
  } finally {
    if (!out) await rm(folder, { recursive: true, force: true });
  }
}

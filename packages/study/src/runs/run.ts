// The life of a run: claim a folder, record the settings, do the work and write the summary.
import { mkdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { InputError, parseOptions, pickSettings, type Job } from '@factorlab/core';
import { engineSettings } from '@factorlab/tensor/settings';
import type { z } from 'zod';
import type { Executor, Reporting } from '../executors/executor.js';
import { processExecutor } from '../executors/processes.js';
import { clearFolder, slurmExecutor } from '../executors/slurm/executor.js';
import { slurmSettings } from '../executors/slurm/settings.js';
import { sortKeys } from '../store/hash.js';
import { takeLock } from '../store/lock.js';
import { RUN_FORMAT } from '../store/record.js';
import { RunFolder } from '../store/run-folder.js';
import type { Run } from './cells.js';
import { changedSettings, checkFolder, runId, type Identity } from './identity.js';
import { placementSettings } from './settings.js';
import { usedSettings } from './unused.js';

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

export interface Study<Summary extends object> extends Identity {
  /** Whether it runs a model, and so needs a device. */
  usesDevice: boolean;
  /** The paths of the data, and the settings with which they were read. They are recorded, and not hashed. */
  arguments?: Record<string, string>;
  inputs?: object;
  /** Writes the results and returns their summary, or nothing while some cells are in a queue. */
  work(run: Run): Promise<Summary | undefined>;
}

export interface RunOptions extends z.input<typeof placementSettings>, Job, Reporting {
  /** What computes the cells. By default it is a process for each core, or Slurm if `slurm` is set. */
  executor?: Executor;
  /** Called once the summary is written, while the folder is still locked. */
  onFinish?: (folder: RunFolder) => Promise<void>;
}

export const RUN_CALLBACKS = ['executor', 'onNote', 'onFinish'];

type Placement = z.output<typeof placementSettings>;

function chooseExecutor(placement: Placement, executor?: Executor): Executor {
  if (placement.slurm && executor) throw new InputError('Give either `slurm` or `executor`.');
  if (placement.slurm) return slurmExecutor(placement);
  // A forgotten `slurm` must not start a study on the login node.
  const stray = slurmSettings.keyof().options.find((name) => placement[name]);
  if (stray && placement.slurm === undefined)
    throw new InputError(`\`${stray}\` is for a run on a cluster. Add \`slurm\`, or leave it out.`);
  return executor ?? processExecutor;
}

async function findDevice(placement: Placement, { onNote }: Reporting): Promise<Placement['device']> {
  const { resolveDevice } = await import('@factorlab/tensor/devices');
  const { engine, device } = await resolveDevice(pickSettings(engineSettings, placement));
  onNote?.(`Device: ${device} (${engine}).`);
  return device;
}

async function workInFolder<Summary extends object>(study: Study<Summary>, run: Run, options: RunOptions) {
  const { folder, executor, device } = run;
  const earlier = folder.has('run.json') ? await folder.record() : undefined;
  checkFolder(folder, study, earlier);
  await clearFolder(folder, executor);
  const { command, dataHash, files, unused } = study;
  await folder.writeJson('run.json', {
    ...RUN_FORMAT,
    id: runId(study),
    command,
    arguments: study.arguments ?? {},
    settings: sortKeys('', usedSettings({ ...study.inputs, ...study.settings }, unused)),
    unused: Object.keys(study.schema.shape).filter((name) => name in unused),
    dataHash,
    files,
    versions: { factorlab: version, node: process.versions.node },
    device,
  });
  const adoptsCells =
    earlier?.dataHash === dataHash && !earlier.unused && changedSettings(study, earlier).length === 0;
  const summary = await study.work({ ...run, adoptsCells });
  if (!summary) return undefined;
  await folder.finish(summary, files);
  await options.onFinish?.(folder);
  return summary;
}

/**
 * Runs a study in its folder, where it does only what is unfinished. There is no summary if cells were submitted to a
 * queue and `wait` is not set.
 */
export async function runStudy<Summary extends object>(
  study: Study<Summary>,
  options: RunOptions = {},
): Promise<{ folder: RunFolder; summary?: Summary }> {
  const placement = parseOptions(placementSettings, options, RUN_CALLBACKS);
  const { engine, threads, parquet, wait } = placement;
  const { onProgress, onNote, signal } = options;
  const executor = chooseExecutor(placement, options.executor);
  // A cluster's tasks find their own devices, which the machine that submits them need not have.
  const device = !study.usesDevice
    ? 'cpu'
    : executor.wait
      ? placement.device
      : await findDevice(placement, options);
  const path =
    placement.out ?? join('runs', `${study.command.replace(' ', '-')}-${runId(study).slice(0, 8)}`);
  await mkdir(path, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
    const problem = `The folder ${JSON.stringify(path)} cannot be made (${cause.code})`;
    throw new InputError(`${problem}. Set \`out\` to another.`, { cause });
  });

  const folder = new RunFolder(path, parquet);
  const run = { folder, executor, engine, device, threads, onProgress, onNote, signal };
  for (;;) {
    const unlock = await takeLock(path);
    const summary = await workInFolder(study, run, options).finally(unlock);
    if (summary || !wait || !executor.wait) return { folder, summary };
    // A wait holds no lock, so it can be broken off, and taken up again on another machine.
    await executor.wait(folder, run);
  }
}

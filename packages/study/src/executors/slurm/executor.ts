import { InputError } from '@factorlab/core';
import type { RunFolder } from '../../store/run-folder.js';
import type { Executor } from '../executor.js';
import type { SlurmSettings } from './settings.js';
import { isQueued, statusOf, waitForCells } from './status.js';
import { dropData, submit } from './submission.js';

/** Submits the cells that are neither finished nor queued, as a job array. */
export const slurmExecutor = (settings: SlurmSettings): Executor => ({
  async run({ folder, tasks: unfinished, all, data }, { onNote }) {
    const { cpus = 1, gpus = all[0].device === 'cuda' ? '1' : undefined } = settings;
    const queued = new Set((await statusOf(folder)).filter(isQueued).map(({ file }) => file));
    const tasks = unfinished
      .filter(({ file }) => !queued.has(file) && !folder.has(file))
      .map((task) => ({ ...task, threads: cpus }));
    const jobs = await submit(folder, { cells: all, tasks, data }, { ...settings, cpus, gpus });
    if (jobs.length > 0)
      onNote?.(`Submitted ${tasks.length} of ${all.length} cells as job ${jobs.join(' and ')}.`);
  },
  wait: waitForCells,
});

/** Clears away what earlier runs left behind. While Slurm has tasks of the folder's, only a run that queues may join them. */
export async function clearFolder(folder: RunFolder, executor: Executor): Promise<void> {
  const queued = (await statusOf(folder)).filter(isQueued);
  if (queued.length > 0 && !executor.wait) {
    throw new InputError(
      `Slurm has ${queued.length} of the cells of ${JSON.stringify(folder.path)} in its queue, such as job ` +
        `${queued[0].job}. Add \`slurm\` to carry on there, or cancel them with scancel.`,
    );
  }
  await dropData(
    folder,
    queued.flatMap(({ batch }) => batch ?? []),
  );
  if (queued.length === 0) await folder.sweep();
}

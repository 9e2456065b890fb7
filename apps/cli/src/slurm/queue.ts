// How a run that has tasks in Slurm's queue starts, adds to them and stops short of its results.
import { InputError } from '@factorlab/core';
import type { Task } from '../cells.js';
import type { Call } from '../shell/command.js';
import type { RunFolder } from '../run-folder.js';
import { note } from '../shell/terminal.js';
import { dropData, submit } from './batch.js';
import { slurmSettings, type SlurmSettings } from './settings.js';
import { isQueued, statusOf } from './status.js';

/** Ends a study's work early, because its cells are with Slurm. */
export class Queued extends Error {}

/** None for a command that cannot use Slurm, whose own settings may have the same names. */
export function slurmSettingsOf({ command, settings }: Call<object>): SlurmSettings {
  const given = 'slurm' in command.settings.shape ? slurmSettings.parse(settings) : {};
  // A forgotten `slurm` must not start a study on the login node.
  const stray = slurmSettings.keyof().options.find((name) => given[name]);
  if (stray && given.slurm === undefined)
    throw new InputError(`\`${stray}\` is for a run on a cluster. Add \`slurm\`, or leave it out.`);
  return given;
}

/** Clears away what earlier runs left behind. While Slurm has tasks of the folder's, only a Slurm run may join them. */
export async function takeOver(folder: RunFolder): Promise<void> {
  const queued = (await statusOf(folder)).filter(isQueued);
  if (queued.length > 0 && !folder.placement.slurm) {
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

/** Submits the cells that are neither finished nor queued. */
export async function queueCells(folder: RunFolder, cells: Task[], data: unknown): Promise<never> {
  const { device, cpus = 1, gpus = device === 'cuda' ? '1' : undefined } = folder.placement;
  const queued = new Set((await statusOf(folder)).filter(isQueued).map(({ file }) => file));
  const tasks = cells
    .filter(({ file }) => !queued.has(file) && !folder.has(file))
    .map((task) => ({ ...task, threads: cpus }));
  const jobs = await submit(folder, { cells, tasks, data }, { ...folder.placement, cpus, gpus });
  if (jobs.length > 0)
    note(`Submitted ${tasks.length} of ${cells.length} cells as job ${jobs.join(' and ')}.`);
  throw new Queued();
}

// What every executor takes, and the one way in which any of them computes a cell.
import { sum, type Job, type Progress } from '@factorlab/core';
import type { EngineOptions } from '@factorlab/tensor/settings';
import { writeCell } from '../store/cell-file.js';
import { RunFolder } from '../store/run-folder.js';

export interface Reporting {
  /** Takes remarks on the run, such as which device it found. */
  onNote?: (text: string) => void;
}

/** A cell with all that is needed to compute it, but for the data. It survives JSON. */
export interface Task extends EngineOptions {
  label: string;
  settings: unknown;
  module: string;
  folder: string;
  /** Where in the folder the result goes. */
  file: string;
  /** The cores that the executor has, to share among its tasks. */
  threads: number;
}

export interface Batch {
  folder: RunFolder;
  tasks: Task[];
  /** The tasks and the finished cells of the same study. */
  all: Task[];
  data: unknown;
}

export interface Executor {
  /** Has `computeCell` called for each task. It returns once they are finished or, if it has `wait`, queued. */
  run(batch: Batch, job: Job & Reporting): Promise<void>;
  /** Returns once none of the folder's tasks is queued, and throws if any failed. */
  wait?(folder: RunFolder, job: Job): Promise<void>;
}

/** The engine and device come here, since among a cell's settings they would change its key. */
export interface CellContext {
  label: string;
  folder: RunFolder;
  placement: EngineOptions;
  /** `done` and `total` measure the whole cell. */
  job: Job;
}

/** The default export of a study's cell module. Its result must survive JSON. */
export type CellFunction<Data, Settings, Result> = (
  data: Data,
  settings: Settings,
  context: CellContext,
) => Promise<Result>;

export async function computeCell(task: Task, data: unknown, job: Job = {}): Promise<void> {
  const module = (await import(task.module)) as { default: CellFunction<unknown, unknown, unknown> };
  const { label, settings, engine, device, threads } = task;
  const folder = new RunFolder(task.folder);
  const result = await module.default(data, settings, {
    label,
    folder,
    placement: { engine, device, threads },
    job,
  });
  await writeCell(folder, task, result);
}

/** For each task, a callback that reports its progress as a share of all the tasks'. */
export function trackTasks(tasks: readonly Task[], { onProgress }: Job) {
  const fractions = tasks.map(() => 0);
  return tasks.map(({ label }, i) => ({ stage, done, total }: Progress) => {
    fractions[i] = done / total;
    onProgress?.({ stage: `${label}: ${stage}`, done: sum(fractions), total: tasks.length });
  });
}

// A study is a list of cells. Each finished one is a file, so running the study again does only the rest.
import { availableParallelism } from 'node:os';
import type { Job } from '@factorlab/core';
import type { EngineOptions } from '@factorlab/tensor/settings';
import type { Executor, Reporting, Task } from '../executors/executor.js';
import { inlineExecutor } from '../executors/inline.js';
import { readCell } from '../store/cell-file.js';
import { hashOf } from '../store/hash.js';
import type { RunFolder } from '../store/run-folder.js';

/** What a study's work is given. */
export interface Run extends Job, Reporting, EngineOptions {
  folder: RunFolder;
  executor: Executor;
  /** Whether the folder holds this very run from a release whose cells were keyed by their place in the grid. */
  adoptsCells?: boolean;
}

export interface Cell<Settings> {
  /** Shown to the user, and the start of the cell's file name: letters, digits, dots and hyphens. */
  label: string;
  /** All that the result depends on, besides the data and the method. */
  settings: Settings;
  /** Computes the cell even if it is stored, since its settings cannot tell whether it would change. */
  volatile?: boolean;
  /** Computes the cell in this process, since it needs functions that cannot be sent to another. */
  inline?: boolean;
}

export interface CellSet<Data, Settings> {
  /** A module whose default export is a `CellFunction`. */
  module: URL;
  /** The version of that function. Raise it when results change, so that stored cells are not reused. */
  method: number;
  /** What all cells work on. It is copied once to each process, and may hold typed arrays. */
  data: Data;
  /** What inline cells get as well. It may hold functions. */
  inlineData?: Partial<Data>;
  dataHash: string;
  cells: Cell<Settings>[];
  /** Where in the run's folder they are stored: `cells` by default. */
  directory?: string;
}

export interface Finished<Result> {
  file: string;
  result: Result;
}

/** Copies cells of the first method from the names that they had when only their run's folder told them apart. */
async function adoptCells(folder: RunFolder, tasks: Task[]): Promise<void> {
  const stored = await folder.list('cells');
  for (const { label, file } of tasks.filter(({ file }) => !folder.has(file))) {
    const former = stored.find((name) => name.replace(/-[\da-f]{12}\.json$/, '') === label);
    if (former) await folder.copy(`cells/${former}`, file);
  }
}

/** Has the unfinished cells computed. Returns the results of all, in order, or nothing while some are in a queue. */
export async function runCells<Data, Settings, Result>(
  run: Run,
  { module, method, data, inlineData, dataHash, cells, directory = 'cells' }: CellSet<Data, Settings>,
): Promise<Finished<Result>[] | undefined> {
  const { folder, engine, device, threads = availableParallelism(), onProgress, onNote, signal } = run;
  const all = cells.map((cell) => ({
    ...cell,
    file: `${directory}/${cell.label}-${hashOf(cell.settings, dataHash, method).slice(0, 12)}.json`,
    ...{ module: module.href, folder: folder.path, engine, device, threads },
  }));
  if (run.adoptsCells && method === 1) await adoptCells(folder, all);
  const left = all.filter(({ file, volatile }) => volatile || !folder.has(file));
  if (left.length < all.length)
    onNote?.(`Resuming: ${all.length - left.length} of ${all.length} ${directory} are finished.`);

  for (const inline of [true, false]) {
    const tasks = left.filter((task) => Boolean(task.inline) === inline);
    const batch = { folder, tasks, all, data: inline ? { ...data, ...inlineData } : data };
    if (tasks.length > 0)
      await (inline ? inlineExecutor : run.executor).run(batch, { onProgress, onNote, signal });
  }
  if (!all.every(({ file }) => folder.has(file))) return undefined;
  return Promise.all(all.map(async ({ file }) => ({ file, result: await readCell<Result>(folder, file) })));
}

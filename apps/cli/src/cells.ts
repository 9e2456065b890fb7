// A study is a list of cells. Each finished one is a file, so running the study again does only the rest.
import { fork, type ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { InputError, sum, type Progress } from '@factorlab/core';
import { hashOf } from './hash.js';
import { RunFolder } from './run-folder.js';
import { note, withProgress } from './terminal.js';

export interface Cell<Settings = unknown> {
  /** Shown to the user, and the start of the cell's file name: letters, digits, dots and hyphens. */
  label: string;
  settings: Settings;
}

export interface CellContext {
  label: string;
  folder: RunFolder;
  threads: number;
  /** `done` and `total` measure the whole cell. */
  onProgress: (progress: Progress) => void;
}

/** The default export of a study's cell module. Its result must survive JSON. */
export type CellFunction<Data, Settings, Result> = (
  data: Data,
  settings: Settings,
  context: CellContext,
) => Promise<Result>;

export interface Study<Data, Settings> {
  module: URL;
  /** What all cells work on. It is copied once to each process, and may hold typed arrays. */
  data: Data;
  cells: Cell<Settings>[];
  threads?: number;
}

export interface Task extends Cell {
  module: string;
  folder: string;
  file: string;
  threads: number;
}

export type Reply =
  { progress: Progress } | { error: { message: string; isInput: boolean } } | { finished: true };

export async function computeCell(
  task: Task,
  data: unknown,
  onProgress: CellContext['onProgress'],
): Promise<void> {
  const { default: compute } = (await import(task.module)) as {
    default: CellFunction<unknown, unknown, unknown>;
  };
  const { label, settings, threads } = task;
  const folder = new RunFolder(task.folder);
  const result = await compute(data, settings, { label, folder, threads, onProgress });
  await folder.write(task.file, JSON.stringify({ label, settings, result }));
}

function computeIn(child: ChildProcess, task: Task, onProgress: CellContext['onProgress']): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    child.removeAllListeners().on('error', reject);
    child.on('exit', (code, signal) => {
      const cause = `The process running ${task.label} ended early (${signal ?? code}), perhaps for lack of memory.`;
      reject(new Error(`${cause} Run the same command again to resume, with fewer \`threads\` if need be.`));
    });
    child.on('message', (reply: Reply) => {
      if ('progress' in reply) onProgress(reply.progress);
      else if ('error' in reply) reject(new (reply.error.isInput ? InputError : Error)(reply.error.message));
      else resolve();
    });
    child.send({ task });
  });
}

/** Cells run in processes, not threads, because a thread that is stopped inside the engine crashes the program. */
async function computeAll(
  tasks: Task[],
  data: unknown,
  workers: number,
  onProgress: CellContext['onProgress'],
) {
  const shares = tasks.map(() => 0);
  const children = Array.from({ length: workers > 1 ? workers : 0 }, () => {
    const child = fork(new URL('./cell-process.js', import.meta.url), { serialization: 'advanced' });
    child.send({ data });
    return child;
  });
  let started = 0;
  async function work(child?: ChildProcess) {
    while (started < tasks.length) {
      const i = started++;
      const track = ({ stage, done, total }: Progress) => {
        shares[i] = done / total;
        onProgress({ stage: `${tasks[i].label}: ${stage}`, done: sum(shares), total: tasks.length });
      };
      await (child ? computeIn(child, tasks[i], track) : computeCell(tasks[i], data, track));
      track({ stage: 'finished', done: 1, total: 1 });
    }
    child?.kill('SIGKILL');
  }
  try {
    await Promise.all(children.length > 0 ? children.map(work) : [work()]);
  } finally {
    for (const child of children) child.kill('SIGKILL');
  }
}

/** Runs the unfinished cells on all cores, and returns the results of all, in order, with their files. */
export async function runCells<Data, Settings, Result>(
  folder: RunFolder,
  { module, data, cells, threads = availableParallelism() }: Study<Data, Settings>,
): Promise<{ file: string; result: Result }[]> {
  const { dataHash } = await folder.record();
  const all = cells.map((cell) => ({
    ...cell,
    file: `cells/${cell.label}-${hashOf(cell.settings, dataHash).slice(0, 12)}.json`,
  }));
  const left = all.filter(({ file }) => !existsSync(folder.file(file)));
  if (left.length < all.length)
    note(`Resuming: ${all.length - left.length} of ${all.length} cells are finished.`);

  // A core for each cell is fastest. The cells of a last, short round share out the cores that would be idle.
  const lastRound = left.length % threads;
  const tasks = left.map((cell, i) => ({
    ...cell,
    module: module.href,
    folder: folder.path,
    threads: i < left.length - lastRound ? 1 : Math.floor(threads / lastRound),
  }));
  await withProgress((onProgress) => computeAll(tasks, data, Math.min(threads, tasks.length), onProgress));
  return Promise.all(all.map(async ({ file }) => ({ file, result: await readCell<Result>(folder, file) })));
}

export async function readCell<Result>(folder: RunFolder, file: string): Promise<Result> {
  const { result } = await folder.readJson<{ result: Result }>(file).catch((error: Error) => {
    throw new InputError(
      `${error.message} Delete it, if it is there, and run the study again to redo that cell.`,
    );
  });
  return result;
}

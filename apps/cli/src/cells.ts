// A study is a list of cells. Each finished one is a file, so running the study again does only the rest.
import { availableParallelism } from 'node:os';
import { InputError, type Progress } from '@factorlab/core';
import { engineSettings, type EngineOptions } from '@factorlab/tensor/settings';
import { computeAll, visibleGpus } from './cell-pool.js';
import { readJson } from './shell/config.js';
import { hashOf } from './hash.js';
import { checksumOf, RunFolder } from './run-folder.js';
import { queueCells } from './slurm/queue.js';
import { note, withProgress } from './shell/terminal.js';

export interface Cell<Settings = unknown> {
  /** Shown to the user, and the start of the cell's file name: letters, digits, dots and hyphens. */
  label: string;
  settings: Settings;
}

/** The engine and device come here, since among a cell's settings they would change its id. */
export interface CellContext extends EngineOptions {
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

export interface Task extends Cell, EngineOptions {
  module: string;
  folder: string;
  file: string;
  threads: number;
}

export async function computeCell(
  task: Task,
  data: unknown,
  onProgress: CellContext['onProgress'],
): Promise<void> {
  const { default: compute } = (await import(task.module)) as {
    default: CellFunction<unknown, unknown, unknown>;
  };
  const { label, settings, engine, device, threads } = task;
  const folder = new RunFolder(task.folder);
  const result = await compute(data, settings, { label, folder, engine, device, threads, onProgress });
  await folder.write(task.file, JSON.stringify({ label, settings, checksum: checksumOf(result), result }));
}

function computeHere(tasks: Task[], data: unknown, cores: number, device?: string): Promise<void> {
  // Where no GPU is found, one worker is left to meet the engine's own error.
  const all = device === 'cuda' ? visibleGpus() : Array<undefined>(cores).fill(undefined);
  const places = all.slice(0, tasks.length);
  // A core for each cell is fastest. The cells of a last, short round share out the cores that would be idle.
  const workers = Math.max(1, all.length);
  const lastRound = tasks.length % workers;
  const shared = tasks.map((task, i) => ({
    ...task,
    threads: Math.max(1, Math.floor(cores / (i < tasks.length - lastRound ? workers : lastRound))),
  }));
  return withProgress((onProgress) => computeAll(shared, data, places, onProgress));
}

/**
 * Runs the unfinished cells on all cores or GPUs, and returns the results of all, in order, with their files. With
 * `slurm` it submits them instead, and throws `Queued`, which must reach `inRunFolder`.
 */
export async function runCells<Data, Settings, Result>(
  folder: RunFolder,
  { module, data, cells, threads = availableParallelism() }: Study<Data, Settings>,
): Promise<{ file: string; result: Result }[]> {
  const { dataHash, settings } = await folder.record();
  const { engine, device } = engineSettings.parse({
    engine: settings.engine,
    device: folder.placement.device,
  });
  const all = cells.map((cell) => ({
    ...cell,
    file: `cells/${cell.label}-${hashOf(cell.settings, dataHash).slice(0, 12)}.json`,
    module: module.href,
    folder: folder.path,
    engine,
    device,
    threads: 1,
  }));
  const left = all.filter(({ file }) => !folder.has(file));
  if (left.length < all.length)
    note(`Resuming: ${all.length - left.length} of ${all.length} cells are finished.`);

  if (left.length > 0) {
    if (folder.placement.slurm) await queueCells(folder, all, data);
    // When one cell fails the others are killed, perhaps as they write.
    else await computeHere(left, data, threads, device).finally(() => folder.sweep());
  }
  return Promise.all(all.map(async ({ file }) => ({ file, result: await readCell<Result>(folder, file) })));
}

export async function readCell<Result>(folder: RunFolder, file: string): Promise<Result> {
  const cell = (await readJson(folder.file(file)).catch(() => null)) as {
    checksum?: string;
    result?: Result;
  } | null;
  if (cell?.result !== undefined && [undefined, checksumOf(cell.result)].includes(cell.checksum))
    return cell.result;
  throw new InputError(
    `${JSON.stringify(folder.file(file))} is missing, cut short or damaged. ` +
      "Delete it, if it is there, and run the study's command again to redo that cell.",
  );
}

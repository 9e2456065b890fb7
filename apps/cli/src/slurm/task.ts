// The entry point of a Slurm task. It takes no lock, since it writes only the files of its own cell.
import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { deserialize } from 'node:v8';
import { computeCell } from '../cells.js';
import { RunFolder } from '../run-folder.js';
import { note, withProgress } from '../shell/terminal.js';
import { dataFile, readBatch } from './batch.js';

const [path, number, index] = process.argv.slice(2);
const folder = new RunFolder(path);
try {
  const task = (await readBatch(folder, Number(number))).tasks[Number(index)];
  note(`Running ${task.label} on ${hostname()}.`);
  // Slurm starts a task again if its node fails, perhaps just after the cell was written.
  if (!folder.has(task.file)) {
    const data: unknown = deserialize(await readFile(folder.file(dataFile(Number(number)))));
    await withProgress((onProgress) => computeCell({ ...task, folder: path }, data, onProgress));
  }
  note('Finished.');
} catch (error) {
  console.error(process.env.FACTORLAB_DEBUG ? error : `error: ${(error as Error).message}`);
  process.exitCode = 1;
}

// The entry point of a Slurm task. It takes no lock, since it writes only the files of its own cell.
import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { inspect } from 'node:util';
import { deserialize } from 'node:v8';
import type { Progress } from '@factorlab/core';
import { RunFolder } from '../../store/run-folder.js';
import { computeCell } from '../executor.js';
import { dataFile, readSubmission } from './submission.js';

const log = (line: string) => process.stderr.write(`${line}\n`);

const MS_BETWEEN_LINES = 15_000;
let loggedAt = Date.now();

function onProgress({ stage, done, total }: Progress): void {
  if (Date.now() - loggedAt < MS_BETWEEN_LINES) return;
  loggedAt = Date.now();
  log(`${Math.floor((100 * done) / total)}% ${stage}`);
}

const [path, number, index] = process.argv.slice(2);
const folder = new RunFolder(path);
try {
  const task = (await readSubmission(folder, Number(number))).tasks[Number(index)];
  log(`Running ${task.label} on ${hostname()}.`);
  // Slurm starts a task again if its node fails, perhaps just after the cell was written.
  if (!folder.has(task.file)) {
    const data: unknown = deserialize(await readFile(folder.file(dataFile(Number(number)))));
    await computeCell({ ...task, folder: path }, data, { onProgress });
  }
  log('Finished.');
} catch (error) {
  log(process.env.FACTORLAB_DEBUG ? inspect(error) : `error: ${(error as Error).message}`);
  process.exitCode = 1;
}

// A submission is one job array. Its folder, slurm/N in the run's, holds all that its tasks need, and their logs.
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serialize } from 'node:v8';
import { InputError } from '@factorlab/core';
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';
import { readJson } from '../../store/json.js';
import type { RunFolder } from '../../store/run-folder.js';
import type { Task } from '../executor.js';
import { sbatch, SCRIPT } from './client.js';
import type { SlurmSettings } from './settings.js';

/** Slurm's default MaxArraySize allows no more. */
const MAX_TASKS = 1000;

const cell = z.object({ label: z.string(), file: z.string() });
const submissionRecord = z.object({
  version: z.literal(1),
  /** The job's name. Unlike its id, this is stored before the job exists, so no crash can lose track of it. */
  name: z.string(),
  /** All of the study's, finished or not. */
  cells: z.array(cell),
  tasks: z.array(
    cell.extend({ ...engineSettings.shape, settings: z.unknown(), module: z.string(), threads: z.int() }),
  ),
});

export type Submission = z.output<typeof submissionRecord> & { number: number };

export const submissionFile = (number: number, name = '') => `slurm/${number}/${name}`;
export const dataFile = (number: number) => submissionFile(number, 'data.bin');
const recordFile = (number: number) => submissionFile(number, 'batch.json');

export async function readSubmission(folder: RunFolder, number: number): Promise<Submission> {
  const record = submissionRecord.safeParse(
    await readJson(folder.file(recordFile(number))).catch(() => null),
  ).data;
  if (record) return { ...record, number };
  throw new InputError(
    `${JSON.stringify(folder.file(recordFile(number)))} is damaged, or is from a later release. ` +
      'Once its job has left the queue, delete its folder.',
  );
}

async function submissionNumbers(folder: RunFolder): Promise<number[]> {
  return (await folder.list('slurm'))
    .map(Number)
    .filter(Number.isInteger)
    .sort((a, b) => a - b);
}

/** Oldest first. A folder without a record was never submitted. */
export async function readSubmissions(folder: RunFolder): Promise<Submission[]> {
  const numbers = (await submissionNumbers(folder)).filter((number) => folder.has(recordFile(number)));
  return Promise.all(numbers.map((number) => readSubmission(folder, number)));
}

/** Removes the copies of the study's data, which may be large, from all submissions but those still needed. */
export async function dropData(folder: RunFolder, needed: number[]): Promise<void> {
  for (const number of await submissionNumbers(folder))
    if (!needed.includes(number)) await rm(folder.file(dataFile(number)), { force: true });
}

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

function scriptFor(folder: RunFolder, number: number): string {
  const program = fileURLToPath(new URL('./task-entry.js', import.meta.url));
  return `#!/bin/sh
run=${quote(resolve(folder.path))}
exec >>"$run/${submissionFile(number, '$SLURM_ARRAY_TASK_ID.log')}" 2>&1
exec ${quote(process.execPath)} ${quote(program)} "$run" ${number} "$SLURM_ARRAY_TASK_ID"
`;
}

/** Submits `tasks`, which are some of `cells`, and returns the ids of the jobs. */
export async function submit(
  folder: RunFolder,
  { cells, tasks, data }: { cells: Submission['cells']; tasks: Task[]; data: unknown },
  settings: SlurmSettings,
): Promise<string[]> {
  const jobs = [];
  for (let first = 0; first < tasks.length; first += MAX_TASKS) {
    const number = ((await submissionNumbers(folder)).at(-1) ?? 0) + 1;
    const name = `factorlab-${randomUUID().slice(0, 13)}`;
    const record = submissionRecord.parse({
      version: 1,
      name,
      cells,
      tasks: tasks.slice(first, first + MAX_TASKS),
    });
    await folder.write(dataFile(number), serialize(data));
    await folder.write(submissionFile(number, SCRIPT), scriptFor(folder, number));
    await folder.writeJson(recordFile(number), record);
    try {
      jobs.push(
        await sbatch(resolve(folder.file(submissionFile(number))), name, record.tasks.length, settings),
      );
    } catch (error) {
      // Only a refused submission is forgotten. Slurm may accept a job and still time out before it answers.
      if (error instanceof InputError)
        await rm(folder.file(number === 1 ? 'slurm' : submissionFile(number)), { recursive: true });
      throw error;
    }
  }
  return jobs;
}

// Slurm's own commands. They are run with no shell.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { InputError } from '@factorlab/core';
import type { SlurmSettings } from './settings.js';

export const SCRIPT = 'job.sh';

/** A task as Slurm sees it. Slurm forgets a task some minutes after it ends. */
export interface QueueEntry {
  name: string;
  index: number;
  /** For `scancel` and `sacct`. */
  job: string;
  state: string;
}

async function call(program: string, options: string[], cwd?: string): Promise<string> {
  // These would hide tasks from squeue, which would then seem to have failed.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('SQUEUE_')));
  try {
    return (await promisify(execFile)(program, options, { cwd, env, maxBuffer: Infinity })).stdout;
  } catch (cause) {
    const { code, stderr } = cause as { code: unknown; stderr?: string };
    if (code === 'ENOENT') {
      throw new InputError(`Slurm's ${program} is not on the PATH. Run this on the cluster's login node.`);
    }
    const problem = stderr?.trim() || String(code);
    const isInput = /invalid|specification|not available|violates/i.test(problem);
    throw new (isInput ? InputError : Error)(`Slurm's ${program} failed:\n${problem}`, { cause });
  }
}

/** Submits the script in `directory` as an array of `count` tasks, and returns the job's id. */
export async function sbatch(
  directory: string,
  name: string,
  count: number,
  { partition, account, timeLimit, memory, cpus, gpus }: SlurmSettings,
): Promise<string> {
  const options = Object.entries({
    'job-name': name,
    array: `0-${count - 1}`,
    // Slurm adds its own remarks to a task's log, unless it would read part of the path as a pattern.
    output: /[%\\]/.test(directory) ? '/dev/null' : join(directory, '%a.log'),
    'open-mode': 'append',
    nodes: 1,
    ntasks: 1,
    'cpus-per-task': cpus,
    partition,
    account,
    time: timeLimit,
    mem: memory,
    gres: gpus === undefined || gpus === '0' ? undefined : `gpu:${gpus}`,
  }).flatMap(([option, value]) => (value === undefined ? [] : `--${option}=${value}`));
  return (await call('sbatch', ['--parsable', ...options, SCRIPT], directory)).trim().split(';')[0];
}

export async function squeue(names: string[]): Promise<QueueEntry[]> {
  const options = ['--noheader', '--all', '--array', '--states=all', '--format=%j %K %i %T'];
  const lines = (await call('squeue', [...options, `--name=${names.join(',')}`])).split('\n').filter(Boolean);
  return lines.map((line) => {
    const [name, index, job, state] = line.trim().split(' ');
    return { name, index: Number(index), job, state };
  });
}

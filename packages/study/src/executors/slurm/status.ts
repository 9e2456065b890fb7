// Where each cell stands. The cell's file says whether it is finished, and Slurm's queue says the rest.
import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { Job } from '@factorlab/core';
import type { RunFolder } from '../../store/run-folder.js';
import { squeue } from './client.js';
import { readSubmissions, submissionFile } from './submission.js';

const STATES = ['finished', 'running', 'pending', 'failed'] as const;
/** Any other state counts as queued, so that an unknown one never has a cell run twice. */
const ENDED = /^(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)/;
const LOGS_SHOWN = 3;
const LOG_LINES = 10;
const MAX_PAUSE_MS = 30_000;

export interface CellStatus {
  label: string;
  file: string;
  state: (typeof STATES)[number];
  /** These are of the cell's latest task, if it has had one. */
  batch?: number;
  log?: string;
  job?: string;
  slurmState?: string;
}

export const isQueued = ({ state }: CellStatus) => state === 'running' || state === 'pending';

/** Empty for a run that was never submitted. Slurm is asked only if a cell is unfinished. */
export async function statusOf(folder: RunFolder): Promise<CellStatus[]> {
  const submissions = await readSubmissions(folder);
  const cells = new Map(submissions.at(-1)?.cells.map((cell) => [cell.file, cell]));
  // A listing makes a network file system look again, where a test for one file may be answered from its cache.
  const listFinished = async () => new Set((await folder.list('cells')).map((name) => `cells/${name}`));
  const before = await listFinished();
  const isDone = [...cells.keys()].every((file) => before.has(file));
  const queue = isDone ? [] : await squeue(submissions.map(({ name }) => name));
  // Files are listed after the queue, or a task that ended in between would seem to have failed.
  const finished = await listFinished();

  const entries = new Map(queue.map((entry) => [`${entry.name} ${entry.index}`, entry]));
  const latest = new Map<string, Partial<CellStatus>>();
  for (const { number, name, tasks } of submissions) {
    for (const [index, { file }] of tasks.entries()) {
      const entry = entries.get(`${name} ${index}`);
      const log = folder.file(submissionFile(number, `${index}.log`));
      latest.set(file, { batch: number, log, job: entry?.job, slurmState: entry?.state });
    }
  }
  return Array.from(cells.values(), (cell) => {
    const task = latest.get(cell.file);
    return { ...cell, state: finished.has(cell.file) ? 'finished' : stateOf(task?.slurmState), ...task };
  });
}

function stateOf(slurmState?: string): CellStatus['state'] {
  if (slurmState === undefined || ENDED.test(slurmState)) return 'failed';
  return /^(RUNNING|COMPLETING)$/.test(slurmState) ? 'running' : 'pending';
}

const countsOf = (cells: CellStatus[]) =>
  Object.fromEntries(STATES.map((state) => [state, cells.filter((cell) => cell.state === state).length]));

const tally = (cells: CellStatus[]) =>
  Object.entries(countsOf(cells))
    .map(([state, count]) => `${count} ${state}`)
    .join(', ');

async function describeFailure({ label, log }: CellStatus): Promise<string> {
  const text = log && (await readFile(log, 'utf8').catch(() => ''));
  if (!text) return `${label} has no log: it never started, or its node cannot write to the run's folder.`;
  const lines = text.split(/[\r\n]+/).filter(Boolean);
  return [`${label} failed. The end of ${JSON.stringify(log)}:`, ...lines.slice(-LOG_LINES)].join('\n  ');
}

export async function describeStatus(
  folder: RunFolder,
  cells: CellStatus[],
): Promise<{ summary: object; text: string }> {
  const width = Math.max(...cells.map(({ label }) => label.length));
  const rows = cells.map(({ label, state, job, slurmState, log }) => {
    const details = [state !== 'finished' && job && `job ${job}, ${slurmState}`, state === 'failed' && log];
    return [label.padEnd(width), state.padEnd(8), ...details.filter(Boolean)].join('  ').trimEnd();
  });
  const failed = cells.filter(({ state }) => state === 'failed');
  const failures = await Promise.all(failed.slice(0, LOGS_SHOWN).map(describeFailure));
  const next =
    failures.length > 0
      ? "Run the study's command again to resubmit the failed cells."
      : cells.some(isQueued)
        ? "Once all are finished, run the study's command again to collect them."
        : folder.has('summary.json')
          ? 'They have been collected.'
          : "Run the study's command again to collect them.";
  return {
    summary: { folder: folder.path, ...countsOf(cells), cells },
    text: [rows.join('\n'), ...failures, `Cells in ${folder.path}: ${tally(cells)}. ${next}`].join('\n\n'),
  };
}

/** Waits until no cell is queued, and throws if any failed. It asks ever less often, to spare Slurm's controller. */
export async function waitForCells(folder: RunFolder, { onProgress, signal }: Job): Promise<void> {
  let cells = await statusOf(folder);
  for (let pause = 500; cells.some(isQueued); pause = Math.min(1.2 * pause, MAX_PAUSE_MS)) {
    onProgress?.({ stage: tally(cells), done: countsOf(cells).finished, total: cells.length });
    await setTimeout(pause, undefined, { signal });
    cells = await statusOf(folder);
  }
  if (cells.some(({ state }) => state === 'failed'))
    throw new Error(`Not all cells finished.\n\n${(await describeStatus(folder, cells)).text}`);
}

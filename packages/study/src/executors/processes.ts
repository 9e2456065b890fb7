// Cells on this machine. They run in processes, because a thread that is stopped inside the engine crashes the program.
import { fork, spawnSync, type ChildProcess } from 'node:child_process';
import { InputError, type Job, type Progress } from '@factorlab/core';
import { trackTasks, type Executor, type Task } from './executor.js';
import { inlineExecutor } from './inline.js';

export type Reply =
  | { progress: Progress }
  | { error: { message: string; code?: string; isInput: boolean } }
  | { finished: true };

/** Each as CUDA_VISIBLE_DEVICES names it. CUDA itself stops reading that list at an entry such as -1. */
export function visibleGpus(): string[] {
  const list =
    process.env.CUDA_VISIBLE_DEVICES ??
    spawnSync('nvidia-smi', ['--query-gpu=uuid', '--format=csv,noheader']).stdout?.toString() ??
    '';
  const names = [...list.split(/[,\n]/).map((name) => name.trim()), ''];
  const end = names.findIndex((name) => !/^(\d+|(GPU|MIG)-\S+)$/.test(name));
  return names.slice(0, end);
}

function startProcess(data: unknown, gpu?: string) {
  const child = fork(new URL('./process-entry.js', import.meta.url), [String(process.pid)], {
    serialization: 'advanced',
    // The caller's own flags, such as --test or --input-type, would stop the entry point from running.
    execArgv: [],
    env: gpu === undefined ? process.env : { ...process.env, CUDA_VISIBLE_DEVICES: gpu },
  });
  const ended = new Promise((resolve) => child.once('exit', resolve).on('error', resolve));
  // A send fails only if the process has ended, which `computeIn` reports.
  child.send({ data }, () => {});
  return { child, ended };
}

function computeIn(child: ChildProcess, task: Task, onProgress: (progress: Progress) => void): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    function onExit() {
      const cause = `The process running ${task.label} ended early (${child.signalCode ?? child.exitCode}), perhaps for lack of memory.`;
      reject(new Error(`${cause} Run the same command again to resume, with fewer \`threads\` if need be.`));
    }
    function onReply(reply: Reply) {
      if ('progress' in reply) return onProgress(reply.progress);
      child.off('exit', onExit).off('error', reject).off('message', onReply);
      if ('finished' in reply) return resolve();
      const { message, code, isInput } = reply.error;
      reject(isInput ? new InputError(message) : Object.assign(new Error(message), { code }));
    }
    child.on('exit', onExit).on('error', reject).on('message', onReply);
    child.send({ task }, () => {});
  });
}

/** There is a process for each of `gpus`, whose entries are undefined on a CPU. */
async function computeAll(
  tasks: Task[],
  data: unknown,
  gpus: (string | undefined)[],
  job: Job,
): Promise<void> {
  job.signal?.throwIfAborted();
  const trackers = trackTasks(tasks, job);
  const processes = gpus.map((gpu) => startProcess(data, gpu));
  const killAll = () => processes.forEach(({ child }) => child.kill('SIGKILL'));
  let started = 0;
  async function work(child: ChildProcess) {
    while (started < tasks.length) {
      const i = started++;
      await computeIn(child, tasks[i], trackers[i]);
      trackers[i]({ stage: 'finished', done: 1, total: 1 });
    }
    child.kill('SIGKILL');
  }
  job.signal?.addEventListener('abort', killAll);
  try {
    await Promise.all(processes.map(({ child }) => work(child)));
  } finally {
    killAll();
    job.signal?.removeEventListener('abort', killAll);
    // None may still be writing when the folder is unlocked.
    await Promise.all(processes.map(({ ended }) => ended));
    job.signal?.throwIfAborted();
  }
}

/** Computes cells in a process for each core, or for each GPU. A lone worker is this process. */
export const processExecutor: Executor = {
  async run(batch, job) {
    const { folder, tasks, data } = batch;
    const [{ threads: cores, device }] = tasks;
    // Where no GPU is found, the inline executor is left to meet the engine's own error.
    const workers = device === 'cuda' ? visibleGpus() : Array<undefined>(cores).fill(undefined);
    if (Math.min(workers.length, tasks.length) < 2) return inlineExecutor.run(batch, job);
    // A core for each cell is fastest. The cells of a last, short round share out the cores that would be idle.
    const lastRound = tasks.length % workers.length;
    const shared = tasks.map((task, i) => ({
      ...task,
      threads: Math.max(1, Math.floor(cores / (i < tasks.length - lastRound ? workers.length : lastRound))),
    }));
    // When one cell fails the others are killed, perhaps as they write.
    await computeAll(shared, data, workers.slice(0, tasks.length), job).finally(() => folder.sweep());
  },
};

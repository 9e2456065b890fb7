// Cells on this machine. They run in processes, because a thread that is stopped inside the engine crashes the program.
import { fork, spawnSync, type ChildProcess } from 'node:child_process';
import { InputError, sum, type Progress } from '@factorlab/core';
import { computeCell, type CellContext, type Task } from './cells.js';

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
  const child = fork(new URL('./cell-process.js', import.meta.url), [String(process.pid)], {
    serialization: 'advanced',
    env: gpu === undefined ? process.env : { ...process.env, CUDA_VISIBLE_DEVICES: gpu },
  });
  const ended = new Promise((resolve) => child.once('exit', resolve).on('error', resolve));
  // A send fails only if the process has ended, which `computeIn` reports.
  child.send({ data }, () => {});
  return { child, ended };
}

function computeIn(child: ChildProcess, task: Task, onProgress: CellContext['onProgress']): Promise<void> {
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

/** There is a worker for each of `places`, which is its GPU if it has one. A lone worker is this process. */
export async function computeAll(
  tasks: Task[],
  data: unknown,
  places: (string | undefined)[],
  onProgress: CellContext['onProgress'],
): Promise<void> {
  const shares = tasks.map(() => 0);
  const processes = places.length > 1 ? places.map((gpu) => startProcess(data, gpu)) : [];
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
    await Promise.all(processes.length > 0 ? processes.map(({ child }) => work(child)) : [work()]);
  } finally {
    for (const { child } of processes) child.kill('SIGKILL');
    // None may still be writing when the folder is unlocked.
    await Promise.all(processes.map(({ ended }) => ended));
  }
}

// The entry point of a process that computes cells. It is sent the study's data, then one task at a time.
import { Worker } from 'node:worker_threads';
import { InputError } from '@factorlab/core';
import { computeCell, type Task } from './executor.js';
import type { Reply } from './processes.js';

// If the parent is killed, stop at once, so that a resumed run has the folder and the cores to itself. A thread
// keeps watch, because a cell may hold the main one for minutes.
const WATCH = `
  const { workerData: parent } = require('node:worker_threads');
  setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGKILL'), 50);`;
new Worker(WATCH, { eval: true, execArgv: [], workerData: Number(process.argv[2] ?? process.ppid) }).unref();

let data: unknown;
// A failed send means that the parent has gone.
const reply = (message: Reply) => void process.send?.(message, undefined, undefined, () => {});

process.on('message', (message: { data: unknown } | { task: Task }) => {
  if ('data' in message) {
    data = message.data;
    return;
  }
  computeCell(message.task, data, { onProgress: (progress) => reply({ progress }) }).then(
    () => reply({ finished: true }),
    (error: NodeJS.ErrnoException) => {
      const isInput = error instanceof InputError;
      reply({ error: { message: `${message.task.label}: ${error.message}`, code: error.code, isInput } });
    },
  );
});

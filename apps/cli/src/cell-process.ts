// The entry point of a process that computes cells. It is sent the study's data, then one task at a time.
import { InputError } from '@factorlab/core';
import { computeCell, type Reply, type Task } from './cells.js';

let data: unknown;
// A failed send means that the parent has gone, which the handler below deals with.
const reply = (message: Reply) => void process.send?.(message, undefined, undefined, () => {});

process.on('message', (message: { data: unknown } | { task: Task }) => {
  if ('data' in message) {
    data = message.data;
    return;
  }
  computeCell(message.task, data, (progress) => reply({ progress })).then(
    () => reply({ finished: true }),
    (error: Error) => {
      reply({
        error: { message: `${message.task.label}: ${error.message}`, isInput: error instanceof InputError },
      });
    },
  );
});

// If the parent is killed, stop at once, so that a resumed run has the folder and the cores to itself.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

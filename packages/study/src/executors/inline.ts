import { computeCell, trackTasks, type Executor } from './executor.js';

/** Computes one cell after another in this process, each on all the threads. */
export const inlineExecutor: Executor = {
  async run({ tasks, data }, { onProgress, signal }) {
    for (const [i, track] of trackTasks(tasks, { onProgress }).entries()) {
      signal?.throwIfAborted();
      await computeCell(tasks[i], data, { onProgress: track, signal });
      track({ stage: 'finished', done: 1, total: 1 });
    }
  },
};

import { availableParallelism } from 'node:os';
import { parseSettings } from '@factorlab/core';
import type * as tf from '@tensorflow/tfjs-core';
import { makePlan, type Signature } from './plan.js';
import { mapValues } from './recorder.js';
import { engineSettings, type EngineOptions } from './settings.js';
import { openLanes } from './threads.js';

export interface Program<Input extends string, Output extends string> {
  /** Takes and returns flat, row-major arrays. Calls made at the same time run one after another. */
  run(inputs: Record<Input, ArrayLike<number>>): Promise<Record<Output, Float32Array>>;
  /** Frees the program's memory. */
  dispose(): Promise<void>;
}

function addChunks(data: ArrayLike<number>, chunks: number): Float32Array {
  const total = new Float32Array(data.length / chunks);
  for (let at = 0; at < data.length; at += total.length) {
    for (let i = 0; i < total.length; i++) total[i] += data[at + i];
  }
  return total;
}

/**
 * Records a TensorFlow.js function, with any gradients that it takes, and makes it ready to run.
 * Tensors that the function makes for itself are constants.
 */
export async function compile<
  Output extends string,
  Whole extends string = never,
  Row extends string = never,
>(
  signature: Signature<Whole, Row>,
  compute: (inputs: Record<NoInfer<Whole | Row>, tf.Tensor>) => Record<Output, tf.Tensor>,
  options: EngineOptions = {},
): Promise<Program<Whole | Row, Output>> {
  const { threads = availableParallelism() } = parseSettings(engineSettings, options);
  const { plan, inputs, outputs } = makePlan(signature, compute as Parameters<typeof makePlan>[1]);
  const lanes = await openLanes(plan, Math.min(threads, plan.chunks));

  async function runNow(given: Record<string, ArrayLike<number> | undefined>) {
    for (const [name, { data }] of Object.entries(inputs)) {
      const values = given[name];
      if (values?.length !== data.length) {
        throw new Error(
          `Input "${name}" must hold ${data.length} numbers, but holds ${values?.length ?? 0}.`,
        );
      }
      data.set(values);
    }
    Atomics.store(plan.claimed, 0, 0);
    // Every lane must stop before the next run may write to the shared memory, even after a failure.
    for (const outcome of await Promise.allSettled(lanes.map((lane) => lane.run()))) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
    return mapValues(outputs, ({ data }) =>
      signature.combine === 'sum' ? addChunks(data, plan.chunks) : new Float32Array(data),
    ) as Record<Output, Float32Array>;
  }

  let last: Promise<unknown> = Promise.resolve();
  let disposed = false;
  function enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    if (disposed) return Promise.reject(new Error('The program has been disposed of.'));
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  }
  return {
    run: (given) => enqueue(() => runNow(given)),
    async dispose() {
      if (disposed) return;
      const closing = enqueue(() => Promise.all(lanes.map((lane) => lane.close())));
      disposed = true;
      await closing;
    },
  };
}

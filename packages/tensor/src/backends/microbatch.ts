// A whole step as one TensorFlow.js function, with rows in microbatches as large as a GPU's memory allows.
import { InputError } from '@factorlab/core';
import { sizeOf } from '../trace/graph.js';
import { mapValues } from '../trace/tracer.js';
import { countOf, declare, pick, traceOneRow, type Stage, type Tensors, type StepGraph } from '../stage.js';
import { tf } from '../tf.js';

/** Every WebGPU device can bind a buffer of this many numbers, 128 MiB. */
const MAX_TENSOR_SIZE = 2 ** 25;

/** How many numbers a microbatch may allocate. It is stated, not measured, because it fixes the order of sums. */
function memoryBudget(): number {
  const text = process.env.FACTORLAB_DEVICE_MIB || '4096';
  if (Number(text) > 0) return (Number(text) * 2 ** 20) / 4;
  throw new InputError(`FACTORLAB_DEVICE_MIB must be a number of MiB, but is ${JSON.stringify(text)}.`);
}

/** The rows in each microbatch, as even as they can be. */
export function microbatchSizes(stage: Stage): number[] {
  const count = countOf(stage);
  // A reshaped tensor shares its memory with the original.
  const sizes = [...traceOneRow(stage).perChunk].map((x) =>
    x.source?.op === 'Reshape' ? 0 : sizeOf(x.shape),
  );
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const largest = sizes.reduce((max, size) => Math.max(max, size), 0);
  const maxRows = Math.max(1, Math.floor(Math.min(count, memoryBudget() / total, MAX_TENSOR_SIZE / largest)));
  const batches = Math.ceil(count / maxRows);
  return Array.from({ length: batches }, (_, i) => Math.floor((count + i) / batches));
}

function microbatched(stage: Stage): Stage['compute'] {
  const lengths = microbatchSizes(stage);
  const { broadcast, byRow } = declare(stage, countOf(stage));
  const join = (parts: tf.Tensor[]) =>
    stage.signature.combine === 'sum' ? parts.reduce((sum, part) => tf.add(sum, part)) : tf.concat(parts);
  return (given) => {
    const shaped = (declared: typeof broadcast) =>
      mapValues(declared, (x, name) => tf.reshape(given[name], x.shape));
    const [shared, rows] = [shaped(broadcast), shaped(byRow)];
    if (lengths.length === 1) return stage.compute({ ...shared, ...rows });
    let end = 0;
    const results = lengths.map((length) => {
      const start = (end += length) - length;
      return tf.tidy(() =>
        stage.compute({ ...shared, ...mapValues(rows, (x) => tf.slice(x, start, length)) }),
      );
    });
    return mapValues(results[0], (_, name) => join(results.map((result) => result[name])));
  };
}

export type Step = (state: Tensors, stepInputs: Tensors) => Record<'state' | 'report', Tensors>;

export function stepOf(graph: StepGraph): Step {
  const stages = graph.stages.map(microbatched);
  return (state, stepInputs) =>
    tf.tidy(() => {
      const values = { ...stepInputs, ...state };
      for (const compute of stages) Object.assign(values, compute(values));
      return { state: pick(values, Object.keys(state)), report: pick(values, graph.report) };
    });
}

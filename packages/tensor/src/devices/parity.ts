// Small computations that show whether a device gives the right answers, and whether it is worth using.
import { availableParallelism } from 'node:os';
import { dot, Random } from '@factorlab/core';
import { sizeOf } from '../trace/graph.js';
import { attention, gelu, layerNorm, linear } from '../nn/layers.js';
import { mapValues } from '../trace/tracer.js';
import type { Placement } from '../settings.js';
import { buildStepGraph, stage, type Results, type Stage } from '../stage.js';
import { tf } from '../tf.js';
import { openRunner } from '../backends/select.js';

const CPU: Placement = { engine: 'onnx', device: 'cpu' };
/** Float32 stays well within this, and TF32 does not. */
const TOLERANCE = 3e-5;
const SIDE = 64;

/** Runs a stage on fixed random inputs, and times the fastest run. */
async function runStage(stage: Stage, placement: Placement, runs = 1, threads?: number) {
  const graph = buildStepGraph([stage]);
  const inputs = mapValues(graph.stepInputs, ({ shape }, name) =>
    Float32Array.from(new Random(1, name).normals(sizeOf(shape)), (x) => x / Math.sqrt(shape[1])),
  );
  const runner = await openRunner(graph, placement, threads);
  let outputs: Results = {};
  let time = Infinity;
  try {
    for (let i = 0; i < runs; i++) {
      const start = performance.now();
      await runner.run({}, [inputs], (reports) => ([outputs] = reports));
      time = Math.min(time, performance.now() - start);
    }
    return { inputs, outputs, time };
  } finally {
    await runner.close();
  }
}

const network = stage({ inputs: { x: [2 * SIDE, SIDE], w: [SIDE, SIDE] } }, ({ x, w }) => {
  const loss = (weight: tf.Tensor) => {
    const h = layerNorm(linear(tf.reshape(x, [2, SIDE, SIDE]), weight, tf.zeros([SIDE])));
    return tf.sum(tf.square(gelu(attention(h, h, h, 2))));
  };
  return { product: tf.matMul(x, w, false, true), gradient: tf.grad(loss)(w) };
});

function relativeError(actual: Float32Array, expected: ArrayLike<number>): number {
  const largest = (values: ArrayLike<number>) => Math.max(...Array.from(values, Math.abs));
  return largest(actual.map((value, i) => value - expected[i])) / largest(expected);
}

/** The relative error of a product, against float64, or of a network's gradient, against the CPU. Throws if large. */
export async function checkParity(placement: Placement, threads?: number): Promise<number> {
  const { inputs, outputs } = await runStage(network, placement, 1, threads);
  const [x, w] = [inputs.x, inputs.w].map((values) => new Float64Array(values));
  const exact = Array.from(outputs.product, (_, i) => dot(x, w, SIDE, i - (i % SIDE), (i % SIDE) * SIDE));
  const { gradient } = (await runStage(network, CPU)).outputs;
  const error = Math.max(relativeError(outputs.product, exact), relativeError(outputs.gradient, gradient));
  if (error <= TOLERANCE) return error;
  throw new Error(`its results are wrong, by ${error.toPrecision(2)} of their size`);
}

/** Whether a device multiplies matrices faster than all cores could. An adapter that is software on them cannot. */
export async function beatsCpu(placement: Placement): Promise<boolean> {
  async function speedUp(side: number) {
    const powers = stage({ inputs: { x: [side, side] } }, ({ x }) => ({
      y: Array.from({ length: 16 }).reduce<tf.Tensor>((y) => tf.matMul(y, x), x),
    }));
    return (await runStage(powers, CPU, 2)).time / (await runStage(powers, placement, 3)).time;
  }
  // The small size turns a slow adapter away before it is given the large one.
  return (await speedUp(256)) > 0.5 && (await speedUp(1024)) > availableParallelism();
}

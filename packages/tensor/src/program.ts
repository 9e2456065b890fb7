import { checkFlat, parseOptions } from '@factorlab/core';
import { openRunner } from './backends/select.js';
import { resolveDevice } from './devices/resolve.js';
import { engineSettings, loopSchema, type EngineOptions } from './settings.js';
import {
  buildStepGraph,
  stage,
  type Arrays,
  type Results,
  type Signature,
  type Stage,
  type StepGraph,
} from './stage.js';
import type { tf } from './tf.js';
import { sizeOf, type Value } from './trace/graph.js';

export interface Program<Input extends string, Output extends string> {
  /** Takes and returns flat, row-major arrays. Calls made at the same time run one after another. */
  run(inputs: Record<Input, ArrayLike<number>>): Promise<Record<Output, Float32Array>>;
  /** Frees the program's memory. */
  dispose(): Promise<void>;
}

export interface Loop<State extends string, Report extends string> {
  /**
   * Takes a step for each item of `steps`, which holds that step's inputs, and returns the last state. An engine
   * may read a few items ahead and take those steps together. It then gives their reports to `onSteps`, in order.
   */
  run(
    state: Record<State, ArrayLike<number>>,
    steps: Iterable<Record<string, ArrayLike<number>>>,
    onSteps?: (reports: Record<Report, Float32Array>[]) => void,
  ): Promise<Record<State, Float32Array>>;
  dispose(): Promise<void>;
}

function checkLengths(given: Arrays, expected: Record<string, Value>): Arrays {
  for (const [name, { shape }] of Object.entries(expected))
    checkFlat(given[name], `Input "${name}"`, sizeOf(shape));
  return given;
}

async function openLoop(graph: StepGraph, options: EngineOptions): Promise<Loop<string, string>> {
  const { threads } = parseOptions(engineSettings, options);
  const runner = await openRunner(graph, await resolveDevice(options), threads);

  function* checked(steps: Iterable<Arrays>) {
    for (const step of steps) yield checkLengths(step, graph.stepInputs);
  }
  let last: Promise<unknown> = Promise.resolve();
  let disposed = false;
  function enqueue<Result>(task: () => Promise<Result>): Promise<Result> {
    if (disposed) return Promise.reject(new Error('The program has been disposed of.'));
    const result = last.then(task);
    last = result.catch(() => undefined);
    return result;
  }
  return {
    run: (state, steps, onSteps = () => {}) =>
      enqueue(() => runner.run(checkLengths(state, graph.state), checked(steps), onSteps)),
    async dispose() {
      if (disposed) return;
      const closing = enqueue(() => runner.close());
      disposed = true;
      await closing;
    },
  };
}

/**
 * Makes a TensorFlow.js function, with any gradients that it takes, ready to run.
 * Tensors that the function makes for itself are constants, and their values must not change.
 */
export async function compile<
  Output extends string,
  Broadcast extends string = never,
  Row extends string = never,
>(
  signature: Signature<Broadcast, Row>,
  compute: (inputs: Record<NoInfer<Broadcast | Row>, tf.Tensor>) => Record<Output, tf.Tensor>,
  options: EngineOptions = {},
): Promise<Program<Broadcast | Row, Output>> {
  const loop = await openLoop(buildStepGraph([stage(signature, compute)]), options);
  return {
    async run(inputs) {
      let outputs: Results = {};
      await loop.run({}, [inputs], (reports) => ([outputs] = reports));
      return outputs as Record<Output, Float32Array>;
    },
    dispose: () => loop.dispose(),
  };
}

/**
 * Makes a step ready to be taken many times. A step runs `stages` in turn. A stage's input is the output of that
 * name from an earlier stage, or else the state that `carry` names, or else one of the step's own inputs. The outputs
 * named in `carry` are the next step's state. Only those named in `report` need leave the device after each step.
 */
export async function repeat<State extends string, Report extends string = never>(
  stages: readonly Stage[],
  names: { carry: readonly State[]; report?: readonly Report[] },
  options: EngineOptions = {},
): Promise<Loop<State, Report>> {
  const { carry, report } = parseOptions(loopSchema, names);
  return openLoop(buildStepGraph(stages, carry, report), options);
}

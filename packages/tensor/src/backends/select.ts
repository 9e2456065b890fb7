// Sorts out where each stage's inputs come from, and selects the backend that runs them.
import { availableParallelism } from 'node:os';
import { openCpu } from './onnx-cpu/runner.js';
import { openGpu } from './onnx-gpu/runner.js';
import { sizeOf, type Value } from '../trace/graph.js';
import type { Placement } from '../settings.js';
import {
  countOf,
  declare,
  traceOneRow,
  type Arrays,
  type Runner,
  type Stage,
  type StepGraph,
} from '../stage.js';
import { openTensorFlow } from './tfjs-node.js';

/** Without `report`, every output is reported. */
export function buildStepGraph(
  stages: readonly Stage[],
  carry: readonly string[] = [],
  report?: readonly string[],
): StepGraph {
  const [state, stepInputs]: Record<string, Value>[] = [{}, {}];
  const made = new Set<string>();
  for (const stage of stages) {
    const { broadcast, byRow } = declare(stage, countOf(stage));
    for (const [name, value] of Object.entries({ ...broadcast, ...byRow })) {
      if (!made.has(name)) (carry.includes(name) ? state : stepInputs)[name] ??= value;
    }
    for (const name of Object.keys(traceOneRow(stage).outputs)) made.add(name);
  }
  const unused = carry.find((name) => !(name in state));
  if (unused) throw new Error(`"${unused}" cannot be carried: no stage takes it from the step before.`);
  const unmade = [...carry, ...(report ?? [])].find((name) => !made.has(name));
  if (unmade) throw new Error(`No stage has an output "${unmade}".`);
  return { stages, state, stepInputs, report: report ?? [...made] };
}

export function checkLengths(given: Partial<Arrays>, expected: Record<string, Value>): Arrays {
  for (const [name, { shape }] of Object.entries(expected)) {
    const length = given[name]?.length ?? 0;
    if (length !== sizeOf(shape)) {
      throw new Error(`Input "${name}" must hold ${sizeOf(shape)} numbers, but holds ${length}.`);
    }
  }
  return given as Arrays;
}

export async function openRunner(
  graph: StepGraph,
  { engine, device }: Placement,
  threads = availableParallelism(),
): Promise<Runner> {
  // NVIDIA's libraries read this as they start. TF32 keeps 10 bits of each number, too few for managed factors.
  if (device === 'cuda') process.env.NVIDIA_TF32_OVERRIDE = '0';
  if (engine === 'tensorflow') return openTensorFlow(graph, device, threads);
  return device === 'cpu' ? openCpu(graph, threads) : openGpu(graph, device);
}

// Sorts out where each stage's inputs come from, and hands the work to an engine.
import { availableParallelism } from 'node:os';
import { openCpu } from './onnx-cpu/runner.js';
import { openGpu } from './onnx-gpu/runner.js';
import { sizeOf, type Value } from '../trace/graph.js';
import type { Placement } from '../settings.js';
import { countOf, declare, sketchOf, type Arrays, type Runner, type Stage, type Work } from '../stage.js';
import { openTensorFlow } from './tfjs-node.js';

/** Without `report`, every output is reported. */
export function describeWork(
  stages: readonly Stage[],
  carry: readonly string[] = [],
  report?: readonly string[],
): Work {
  const [state, fresh]: Record<string, Value>[] = [{}, {}];
  const made = new Set<string>();
  for (const stage of stages) {
    const { whole, byRow } = declare(stage, countOf(stage));
    for (const [name, value] of Object.entries({ ...whole, ...byRow })) {
      if (!made.has(name)) (carry.includes(name) ? state : fresh)[name] ??= value;
    }
    for (const name of Object.keys(sketchOf(stage).outputs)) made.add(name);
  }
  const unused = carry.find((name) => !(name in state));
  if (unused) throw new Error(`"${unused}" cannot be carried: no stage takes it from the step before.`);
  const unmade = [...carry, ...(report ?? [])].find((name) => !made.has(name));
  if (unmade) throw new Error(`No stage has an output "${unmade}".`);
  return { stages, state, fresh, report: report ?? [...made] };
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
  work: Work,
  { engine, device }: Placement,
  threads = availableParallelism(),
): Promise<Runner> {
  // NVIDIA's libraries read this as they start. TF32 keeps 10 bits of each number, too few for managed factors.
  if (device === 'cuda') process.env.NVIDIA_TF32_OVERRIDE = '0';
  if (engine === 'tensorflow') return openTensorFlow(work, device, threads);
  return device === 'cpu' ? openCpu(work, threads) : openGpu(work, device);
}

import { availableParallelism } from 'node:os';
import { openCpu } from './onnx-cpu/runner.js';
import { openGpu } from './onnx-gpu/runner.js';
import type { Placement } from '../settings.js';
import type { Runner, StepGraph } from '../stage.js';
import { openTensorFlow } from './tfjs-node.js';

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

// ONNX Runtime on CUDA or WebGPU. The binding copies every input and output, so a call takes several steps.
import { stepOf } from '../microbatch.js';
import { ancestors, apply, type Value } from '../../trace/graph.js';
import { loadRuntime } from '../onnx-cpu/session.js';
import { encodeModel, namer } from '../../trace/onnx.js';
import { mapValues } from '../../trace/tracer.js';
import { typed, type Arrays, type Results, type Runner, type StepGraph } from '../../stage.js';
import { portName, prefixed, unroll, type Gpu } from './unroll.js';

/** A call takes the most steps that keep its graph under this many values. A judgement: it loads in seconds. */
const STEPS_PER_CALL = [10, 5, 2];
const MAX_GRAPH_SIZE = 40_000;

async function openSession({ inputs, outputs }: ReturnType<typeof unroll>, device: Gpu) {
  const ort = await loadRuntime();
  const nameOf = namer();
  const model = encodeModel(Object.values(inputs), Object.values(outputs), nameOf);
  const session = await ort.InferenceSession.create(model, {
    executionProviders: [device],
    extra: { session: { disable_cpu_ep_fallback: '1' } },
    // The higher levels fuse operators into ones that WebGPU lacks or gets wrong.
    graphOptimizationLevel: 'basic',
    intraOpNumThreads: 1,
    logSeverityLevel: 4,
  });
  return {
    async run(given: Arrays): Promise<Results> {
      const feeds = Object.entries(inputs).map(
        ([name, x]) => [nameOf(x), new ort.Tensor(typed(given[name], x), x.shape)] as const,
      );
      const results = await session.run(Object.fromEntries(feeds));
      return mapValues(outputs, (x) => results[nameOf(x)].data as Float32Array);
    },
    close: () => session.release(),
  };
}

let anchor: Promise<unknown> | undefined;

/** WebGPU drops its device, and every shader compiled for it, when the last session closes. This one never does. */
function keepDevice(): Promise<unknown> {
  const x: Value = { shape: [1], dtype: 'float32' };
  return (anchor ??= openSession({ inputs: { x }, outputs: { y: apply('Neg', [x], [1]) } }, 'webgpu'));
}

/** Full groups, then whatever is left one at a time, so that only two graphs are ever needed. */
function* groupsOf<Item>(items: Iterable<Item>, size: number): Generator<Item[]> {
  const group: Item[] = [];
  for (const item of items) if (group.push(item) === size) yield group.splice(0);
  for (const item of group) yield [item];
}

export async function openGpu(graph: StepGraph, device: Gpu): Promise<Runner> {
  if (device === 'webgpu') await keepDevice();
  const step = stepOf(graph);
  const single = unroll(graph, step, 1, device);
  const size = ancestors(Object.values(single.outputs)).length;
  const perCall = STEPS_PER_CALL.find((steps) => steps * size <= MAX_GRAPH_SIZE) ?? 1;
  const sessions: Record<number, Awaited<ReturnType<typeof openSession>>> = {};
  return {
    async run(first, steps, onSteps) {
      let state: Results = mapValues(graph.state, (_, name) => new Float32Array(first[name]));
      for (const group of groupsOf(steps, perCall)) {
        const { length } = group;
        sessions[length] ??= await openSession(
          length > 1 ? unroll(graph, step, length, device) : single,
          device,
        );
        const given: Arrays = prefixed(-1, state);
        group.forEach((stepInputs, i) => Object.assign(given, prefixed(i, stepInputs)));
        const results = await sessions[length].run(given);
        state = mapValues(state, (_, name) => results[portName(-1, name)]);
        onSteps(
          group.map((_, i) =>
            Object.fromEntries(graph.report.map((name) => [name, results[portName(i, name)]])),
          ),
        );
      }
      return state;
    },
    async close() {
      for (const session of Object.values(sessions)) await session.close();
    },
  };
}

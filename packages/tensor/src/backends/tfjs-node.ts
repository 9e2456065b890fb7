// libtensorflow, through the optional @tensorflow/tfjs-node-gpu. Functions run eagerly, and state stays on the device.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import util from 'node:util';
import { registerGradients } from '../nn/gradients.js';
import { stepOf } from './microbatch.js';
import type { Value } from '../trace/graph.js';
import { mapValues } from '../trace/tracer.js';
import type { Placement } from '../settings.js';
import { traceOneRow, typed, type Arrays, type Runner, type Tensors, type StepGraph } from '../stage.js';
import { tf } from '../tf.js';

const BACKEND = 'tensorflow';
type Backend = tf.KernelBackend & { isUsingGpuDevice: boolean };

/** Switching between backends that are already usable takes effect at once. */
function keepingBackend<Result>(action: () => Result): Result {
  const previous = tf.getBackend();
  try {
    return action();
  } finally {
    if (previous) void tf.setBackend(previous);
  }
}

/** libtensorflow takes its settings from the environment as it loads, and takes a GPU whenever it sees one. */
function load(device: Placement['device'], threads: number): Backend {
  const { env } = process;
  const [folder, visible, quiet] = [env.FACTORLAB_TENSORFLOW, env.CUDA_VISIBLE_DEVICES, tf.env().get('PROD')];
  env.TF_CPP_MIN_LOG_LEVEL ??= '3';
  env.TF_ENABLE_ONEDNN_OPTS ??= '0';
  env.TF_FORCE_GPU_ALLOW_GROWTH ??= 'true';
  env.TF_NUM_INTRAOP_THREADS ??= String(threads);
  if (device === 'cpu') env.CUDA_VISIBLE_DEVICES = '-1';
  // The binding calls these two, which Node 23 removed.
  Object.assign(util, { isNullOrUndefined: (value: unknown) => value == null, isArray: Array.isArray });
  // Its own copy of TensorFlow.js shares our engine, and would warn of all that is registered twice.
  tf.env().set('PROD', true);
  try {
    const require = createRequire(folder ? resolve(folder, 'package.json') : import.meta.url);
    keepingBackend(() => void require('@tensorflow/tfjs-node-gpu'));
    registerGradients();
    return tf.findBackend(BACKEND) as Backend;
  } finally {
    tf.env().set('PROD', quiet);
    if (visible === undefined) delete env.CUDA_VISIBLE_DEVICES;
    else env.CUDA_VISIBLE_DEVICES = visible;
  }
}

/** A function makes its constants anew on every call. While `writer` stands in, each is copied to the device once. */
function constantsOf(graph: StepGraph, backend: Backend) {
  const arrays = new Set<unknown>(
    graph.stages.flatMap((stage) => traceOneRow(stage).values.map(({ data }) => data)),
  );
  const held = new Map<unknown, { shape: number[]; id: object }>();
  const write = backend.write.bind(backend);
  const writer: Backend['write'] = (values, shape, dtype) => {
    if (arrays.has(values) && !held.has(values)) held.set(values, { shape, id: write(values, shape, dtype) });
    const kept = held.get(values);
    if (!kept || !tf.util.arraysEqual(kept.shape, shape)) return write(values, shape, dtype);
    backend.incRef(kept.id);
    return kept.id;
  };
  return { writer, free: () => held.forEach(({ id }) => backend.disposeData(id)) };
}

export function openTensorFlow(graph: StepGraph, device: Placement['device'], threads: number): Runner {
  const backend = (tf.findBackend(BACKEND) as Backend | null) ?? load(device, threads);
  if (backend.isUsingGpuDevice !== (device === 'cuda')) {
    throw new Error(
      device === 'cuda' ? 'libtensorflow sees no GPU' : 'libtensorflow already runs on a GPU here',
    );
  }
  const step = stepOf(graph);
  const constants = constantsOf(graph, backend);

  function onDevice<Result extends tf.TensorContainer>(action: () => Result): Result {
    return keepingBackend(() => {
      void tf.setBackend(BACKEND);
      backend.write = constants.writer;
      try {
        return tf.tidy(action);
      } finally {
        Reflect.deleteProperty(backend, 'write');
      }
    });
  }
  const upload = (given: Arrays, declared: Record<string, Value>) =>
    mapValues(declared, (x, name) => tf.tensor(typed(given[name], x), x.shape));
  const download = (tensors: Tensors) => mapValues(tensors, (x) => new Float32Array(x.dataSync()));

  return {
    async run(first, steps, onSteps) {
      let state = onDevice(() => upload(first, graph.state));
      try {
        for (const stepInputs of steps) {
          const next = onDevice(() => {
            const made = step(state, upload(stepInputs, graph.stepInputs));
            // A stage may return one of its inputs, which must outlive the old state.
            return { state: mapValues(made.state, (x) => tf.clone(x)), report: download(made.report) };
          });
          tf.dispose(state);
          state = next.state;
          onSteps([next.report]);
          // Signals and messages are heard only between tasks.
          await setImmediate();
        }
        return download(state);
      } finally {
        tf.dispose(state);
      }
    },
    close: () => Promise.resolve(constants.free()),
  };
}

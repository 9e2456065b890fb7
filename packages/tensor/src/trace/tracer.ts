// A TensorFlow.js backend that traces kernels into a graph instead of running them.
import { registerGradients } from '../nn/gradients.js';
import { decompositions } from './decompositions.js';
import type { Value } from './graph.js';
import { kernels } from './kernels.js';
import { tf } from '../tf.js';

const BACKEND = 'factorlab-recorder';

/** A tensor's `dataId` is its recorded value, so there is nothing to store or to free. */
class Tracer extends tf.KernelBackend {
  override write(data: tf.backend_util.BackendValues, shape: number[], dtype: tf.DataType): Value {
    if (dtype === 'float32' && data instanceof Float32Array) return { shape, dtype, data };
    if (dtype === 'int32' && data instanceof Int32Array) return { shape, dtype, data };
    if (dtype === 'bool') return { shape, dtype, data: Float32Array.from(data as Uint8Array) };
    throw new Error(`A ${dtype} tensor cannot be recorded. Use float32, bool, or int32 for indices.`);
  }

  override readSync(): never {
    throw new Error('A tensor has no values while it is being recorded. Return it as an output instead.');
  }

  override move(): never {
    throw new Error('A tensor made outside a recording cannot be used in it. Make it inside the function.');
  }

  override incRef(): void {}
  override dispose(): void {}

  override numDataIds(): number {
    return 0;
  }

  override disposeData(): boolean {
    return false;
  }
}

const valueOf = (tensor: tf.TensorInfo | undefined) => tensor?.dataId as Value;
const infoOf = (value: Value) => ({ dataId: value, shape: value.shape, dtype: value.dtype as tf.DataType });

export function mapValues<From, To>(trace: Record<string, From>, map: (from: From, key: string) => To) {
  return Object.fromEntries(Object.entries(trace).map(([key, from]) => [key, map(from, key)]));
}

for (const [kernelName, kernel] of Object.entries(kernels)) {
  tf.registerKernel({
    kernelName,
    backendName: BACKEND,
    kernelFunc: ({ inputs, attrs }) => {
      const result = kernel(mapValues(inputs, valueOf), attrs as never);
      return Array.isArray(result) ? result.map(infoOf) : infoOf(result);
    },
  });
}

for (const [kernelName, decompose] of Object.entries(decompositions)) {
  const kernelFunc: tf.KernelFunc = ({ inputs, attrs }) =>
    decompose(inputs as tf.NamedTensorMap, attrs as never);
  tf.registerKernel({ kernelName, backendName: BACKEND, kernelFunc });
}
registerGradients();

/** Calls `compute` on placeholders for its inputs, and returns how each output is made from them. */
export function trace(
  inputs: Record<string, Value>,
  compute: (inputs: Record<string, tf.Tensor>) => Record<string, tf.Tensor>,
): Record<string, Value> {
  const previous = tf.getBackend();
  tf.registerBackend(BACKEND, () => new Tracer());
  // Switching between backends that are already usable takes effect at once.
  void tf.setBackend(BACKEND);
  tf.engine().startScope();
  try {
    const placeholders = mapValues(inputs, (value) => tf.engine().makeTensorFromTensorInfo(infoOf(value)));
    return mapValues(compute(placeholders), valueOf);
  } finally {
    tf.engine().endScope();
    tf.removeBackend(BACKEND);
    if (previous) void tf.setBackend(previous);
  }
}

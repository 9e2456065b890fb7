// Several steps as one graph for a GPU, so that the state stays on the device between them.
import type { Step } from '../microbatch.js';
import { apply, integers, type Value } from '../../trace/graph.js';
import { flip } from '../../trace/lowering.js';
import { optimise, type Rewrites } from '../../trace/optimise.js';
import { mapValues, trace } from '../../trace/tracer.js';
import type { StepGraph } from '../../stage.js';

export type Gpu = 'cuda' | 'webgpu';

/** The name under which a step's input or report goes in the graph. State keeps step -1. */
export const portName = (step: number, name: string) => `${step} ${name}`;

export const prefixed = <Item>(step: number, items: Record<string, Item>) =>
  Object.fromEntries(Object.entries(items).map(([name, item]) => [portName(step, name), item]));

/** WebGPU has no `FusedMatMul` and no `Slice` of indices, and a shader cannot write the many outputs of a `Split`. */
const WEBGPU_REWRITES: Rewrites = {
  'com.microsoft.FusedMatMul': ([a, b], [shape], { transA, transB }) => [
    apply('MatMul', [transA ? flip(a) : a, transB ? flip(b) : b], shape),
  ],
  Slice([x, starts], [shape]) {
    if (x.dtype !== 'int32') return undefined;
    const gathered = shape.reduce((from, length, axis) => {
      const data = Int32Array.from({ length }, (_, i) => Number(starts.data?.[axis]) + i);
      const indices: Value = { shape: [length], dtype: 'int32', data };
      return apply('Gather', [from, indices], from.shape.with(axis, length), { axis });
    }, x);
    return [gathered];
  },
  Split([x], shapes, attributes) {
    const axis = attributes.axis as number;
    let end = 0;
    return shapes.map((shape) => {
      const bounds = [end, (end += shape[axis]), axis];
      return apply('Slice', [x, ...bounds.map((bound) => integers([bound]))], shape);
    });
  },
};

export function unroll(graph: StepGraph, step: Step, steps: number, device: Gpu) {
  const inputs = prefixed(-1, graph.state);
  const placeholders = () => mapValues(graph.stepInputs, (x) => ({ ...x }));
  for (let i = 0; i < steps; i++) Object.assign(inputs, prefixed(i, placeholders()));
  const outputs = trace(inputs, (given) => {
    const inputsOf = (i: number) => mapValues(graph.stepInputs, (_, name) => given[portName(i, name)]);
    let state = mapValues(graph.state, (_, name) => given[portName(-1, name)]);
    const reports = {};
    for (let i = 0; i < steps; i++) {
      const next = step(state, inputsOf(i));
      state = next.state;
      Object.assign(reports, prefixed(i, next.report));
    }
    return { ...reports, ...prefixed(-1, state) };
  });
  return { inputs, outputs: optimise(outputs, device === 'webgpu' ? WEBGPU_REWRITES : {}) };
}

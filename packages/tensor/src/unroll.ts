// Several steps as one graph for a GPU, so that the state stays on the device between them.
import { createHash } from 'node:crypto';
import type { Step } from './batches.js';
import { ancestors, apply, applyMany, integers, type Operation, type Value } from './graph.js';
import { transpose } from './lowering.js';
import { mapValues, record } from './recorder.js';
import { asOutput, type Work } from './stage.js';

export type Gpu = 'cuda' | 'webgpu';

/** The name under which a step's input or report goes in the graph. State keeps step -1. */
export const at = (step: number, name: string) => `${step} ${name}`;

export const prefixed = <Item>(step: number, items: Record<string, Item>) =>
  Object.fromEntries(Object.entries(items).map(([name, item]) => [at(step, name), item]));

type Lowering = (inputs: Value[], shapes: number[][], attributes: Operation['attributes']) => Value[];

function flipped(x: Value): Value {
  const axes = [...x.shape.keys()];
  return transpose(x, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
}

/** WebGPU has no `FusedMatMul` and no `Slice` of indices, and a shader cannot write the many outputs of a `Split`. */
const WEBGPU: Partial<Record<string, Lowering>> = {
  'com.microsoft.FusedMatMul': ([a, b], [shape], { transA, transB }) => [
    apply('MatMul', [transA ? flipped(a) : a, transB ? flipped(b) : b], shape),
  ],
  Slice([x, starts, ends], [shape]) {
    if (x.dtype === 'float32') return [apply('Slice', [x, starts, ends], shape)];
    const gathered = shape.reduce((from, length, axis) => {
      const data = Int32Array.from({ length }, (_, i) => Number(starts.data?.[axis]) + i);
      return apply(
        'Gather',
        [from, { shape: [length], dtype: 'int32', data }],
        from.shape.with(axis, length),
        { axis },
      );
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

function lower({ op, attributes, outputs }: Operation, inputs: Value[], device: Gpu): Value[] {
  const shapes = outputs.map(({ shape }) => shape);
  const special = device === 'webgpu' ? WEBGPU[op] : undefined;
  return special?.(inputs, shapes, attributes) ?? applyMany(op, inputs, shapes, attributes);
}

/** Rebuilds a graph for a device. Constants and work that repeat across steps and batches are kept once. */
function rebuild(outputs: Record<string, Value>, device: Gpu): Record<string, Value> {
  const digests = new Map<ArrayBufferView, string>();
  const digestOf = (data: NonNullable<Value['data']>) =>
    digests.get(data) ?? digests.set(data, createHash('sha256').update(data).digest('hex')).get(data);
  const built = new Map<string, { id: number; values: Value[] }>();
  const twins = new Map<Value, { id: string; value: Value }>();
  const twinOf = (value: Value) => twins.get(value) as { id: string; value: Value };

  for (const value of ancestors(Object.values(outputs))) {
    const { source, data, shape, dtype } = value;
    const inputs = source?.inputs.map(twinOf) ?? [];
    const key = JSON.stringify(
      source
        ? [source.op, source.attributes, inputs.map(({ id }) => id)]
        : [shape, dtype, data ? digestOf(data) : twins.size],
    );
    const make = () =>
      source
        ? lower(
            source,
            inputs.map((input) => input.value),
            device,
          )
        : [value];
    const node = built.get(key) ?? { id: built.size, values: make() };
    built.set(key, node);
    const index = source?.outputs.indexOf(value) ?? 0;
    twins.set(value, { id: `${node.id}.${index}`, value: node.values[index] });
  }
  return mapValues(outputs, (value) => asOutput(twinOf(value).value));
}

export function unroll(work: Work, step: Step, steps: number, device: Gpu) {
  const inputs = prefixed(-1, work.state);
  for (let i = 0; i < steps; i++)
    Object.assign(
      inputs,
      prefixed(
        i,
        mapValues(work.fresh, (x) => ({ ...x })),
      ),
    );
  const outputs = record(inputs, (given) => {
    let state = mapValues(work.state, (_, name) => given[at(-1, name)]);
    const reports = {};
    for (let i = 0; i < steps; i++) {
      const next = step(
        state,
        mapValues(work.fresh, (_, name) => given[at(i, name)]),
      );
      state = next.state;
      Object.assign(reports, prefixed(i, next.report));
    }
    return { ...reports, ...prefixed(-1, state) };
  });
  return { inputs, outputs: rebuild(outputs, device) };
}

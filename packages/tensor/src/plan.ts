// Turns a function into ONNX models and the shared memory through which threads run them, a chunk of rows at a time.
import type * as tf from '@tensorflow/tfjs-core';
import { ancestors, apply, descendants, sizeOf, type Value } from './graph.js';
import type { Data, Plan, Port } from './lane.js';
import { encodeModel } from './onnx.js';
import { mapValues, record } from './recorder.js';

/** The shape of a float32 input, or of an int32 one given as `{ indices: shape }`. */
export type InputShape = number[] | { indices: number[] };

export interface Signature<Whole extends string = string, Row extends string = string> {
  /** Inputs that the function takes whole. */
  inputs?: Record<Whole, InputShape>;
  /**
   * Inputs that hold `count` rows, each with the shape of one row. The function is given some of the rows at a
   * time, along a new first axis, and must treat each row on its own.
   */
  rows?: Record<Row, InputShape>;
  count?: number;
  /** `stack` (the default) joins outputs along their first axis, which must be the rows. `sum` adds them up. */
  combine?: 'stack' | 'sum';
}

type Compute = (inputs: Record<string, tf.Tensor>) => Record<string, tf.Tensor>;

/** A chunk's largest tensor should be about this many numbers, to stay in a core's cache. */
const CHUNK_SIZE = 400_000;

function recordChunk({ inputs = {}, rows = {} }: Signature, compute: Compute, chunkRows: number) {
  const declare = (shape: InputShape, leading: number[]): Value =>
    Array.isArray(shape)
      ? { shape: [...leading, ...shape], dtype: 'float32' }
      : { shape: [...leading, ...shape.indices], dtype: 'int32' };
  const whole = mapValues(inputs, (shape) => declare(shape, []));
  const byRow = mapValues(rows, (shape) => declare(shape, [chunkRows]));
  // An output needs a node of its own, even if it is an input, a constant or another output.
  const outputs = mapValues(record({ ...whole, ...byRow }, compute), (x) => apply('Identity', [x], x.shape));
  const values = ancestors(Object.values(outputs));
  return { whole, byRow, outputs, values, perChunk: descendants(values, Object.values(byRow)) };
}

/** The rows in a chunk. It depends on shapes alone, never on the machine, because it fixes the order of sums. */
function chooseChunkRows(signature: Signature, compute: Compute, count: number): number {
  const { perChunk, outputs } = recordChunk(signature, compute, 1);
  const largest = (values: Iterable<Value>) => Math.max(...Array.from(values, ({ shape }) => sizeOf(shape)));
  let most = CHUNK_SIZE / largest(perChunk);
  // Each chunk of a sum writes out a whole result, so large results call for few chunks.
  if (signature.combine === 'sum' && largest(Object.values(outputs)) > CHUNK_SIZE) most = count / 4;
  let rows = Math.max(1, Math.floor(Math.min(most, count / 2)));
  while (count % rows !== 0) rows--;
  return rows;
}

function sharedMemory({ shape, dtype }: Value, copies: number): Data {
  const memory = new SharedArrayBuffer(4 * copies * sizeOf(shape));
  return dtype === 'int32' ? new Int32Array(memory) : new Float32Array(memory);
}

/** The plan, and its ports by the names that the caller knows. */
export function makePlan(signature: Signature, compute: Compute) {
  const count = signature.rows ? (signature.count ?? 1) : 1;
  const chunkRows = count > 1 ? chooseChunkRows(signature, compute, count) : 1;
  const chunks = count / chunkRows;
  const { whole, byRow, outputs, values, perChunk } = recordChunk(signature, compute, chunkRows);
  if (signature.rows && signature.combine !== 'sum') {
    const loose = Object.keys(outputs).find((name) => outputs[name].shape[0] !== chunkRows);
    if (loose) throw new Error(`Output "${loose}" cannot be stacked: its first axis is not the rows.`);
  }

  const names = new Map<Value, string>();
  const nameOf = (value: Value) =>
    names.get(value) ?? (names.set(value, `v${names.size}`).get(value) as string);
  const portOf = (value: Value, copies: number): Port => ({
    name: nameOf(value),
    shape: value.shape,
    data: sharedMemory(value, copies),
  });

  const shared = Object.values(whole);
  const perRun = descendants(values, shared);
  const consumed = new Set([...perChunk].flatMap((value) => value.source?.inputs ?? []));
  const hoisted =
    chunks === 1 ? [] : [...consumed].filter((x) => x.source && perRun.has(x) && !perChunk.has(x));

  const ports = {
    whole: mapValues(whole, (value) => portOf(value, 1)),
    rows: mapValues(byRow, (value) => portOf(value, chunks)),
    outputs: mapValues(outputs, (value) => portOf(value, chunks)),
  };
  // A constant table whose rows are picked by an input is held once, instead of in every thread's model.
  const lookups = values.flatMap((value) => {
    if (value.source?.op !== 'Gather' || value.source.attributes.axis !== 0) return [];
    const [table, picks] = value.source.inputs;
    const indices = Object.values(ports.rows).find(({ name }) => name === nameOf(picks))?.data;
    if (!table.data || !indices) return [];
    const data = sharedMemory(table, 1);
    data.set(table.data as Data);
    return [{ value, port: { name: nameOf(value), shape: value.shape, data, indices } }];
  });
  const fed = [...shared, ...hoisted, ...Object.values(byRow), ...lookups.map(({ value }) => value)];
  const plan: Plan = {
    prelude: hoisted.length > 0 ? encodeModel(shared, hoisted, nameOf) : undefined,
    body: encodeModel(fed, Object.values(outputs), nameOf),
    shared: Object.values(ports.whole),
    lookups: lookups.map(({ port }) => port),
    rows: Object.values(ports.rows),
    outputs: Object.values(ports.outputs),
    chunks,
    claimed: new Int32Array(new SharedArrayBuffer(4)),
  };
  return { plan, inputs: { ...ports.whole, ...ports.rows }, outputs: ports.outputs };
}

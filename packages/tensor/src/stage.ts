// What callers ask for and engines are given: functions with the shapes of their inputs, to be run step after step.
import { InputError, parseOptions } from '@factorlab/core';
import { signatureSchema } from './settings.js';
import { ancestors, apply, descendants, type Value } from './trace/graph.js';
import { mapValues, trace } from './trace/tracer.js';
import type { tf } from './tf.js';

/** The shape of a float32 input, or of an int32 one given as `{ indices: shape }`. */
export type InputShape = number[] | { indices: number[] };

export interface Signature<Broadcast extends string = string, Row extends string = string> {
  /** Inputs that the function takes whole. */
  inputs?: Record<Broadcast, InputShape>;
  /**
   * Inputs that hold `count` rows, each with the shape of one row. The function is given some of the rows at a
   * time, along a new first axis, and must treat each row on its own.
   */
  rows?: Record<Row, InputShape>;
  count?: number;
  /** `stack` (the default) joins outputs along their first axis, which must be the rows. `sum` adds them up. */
  combine?: 'stack' | 'sum';
}

export type Tensors = Record<string, tf.Tensor>;
export type Arrays = Record<string, ArrayLike<number>>;
export type Results = Record<string, Float32Array>;

export interface Stage {
  signature: Signature;
  compute: (inputs: Tensors) => Tensors;
}

/** One part of a step of `repeat`. It takes what `compile` takes. */
export function stage<Broadcast extends string = never, Row extends string = never>(
  signature: Signature<Broadcast, Row>,
  compute: (inputs: Record<NoInfer<Broadcast | Row>, tf.Tensor>) => Tensors,
): Stage {
  parseOptions(signatureSchema, signature);
  return { signature, compute: compute as Stage['compute'] };
}

/** A step runs the stages in turn. Each finds its inputs by name, among the newest values. */
export interface StepGraph {
  stages: readonly Stage[];
  /** The values that pass from one step to the next, and the inputs that each step brings with it. */
  state: Record<string, Value>;
  stepInputs: Record<string, Value>;
  /** The outputs that are wanted from every step. */
  report: readonly string[];
}

/** An engine, ready to run one step graph. */
export interface Runner {
  /** Calls `onSteps` with the reports of each group of steps that it has finished, and returns the last state. */
  run(state: Arrays, steps: Iterable<Arrays>, onSteps: (reports: Results[]) => void): Promise<Results>;
  close(): Promise<void>;
}

export const countOf = ({ signature }: Stage) => (signature.rows ? (signature.count ?? 1) : 1);

export const pick = <Item>(items: Record<string, Item>, names: readonly string[]) =>
  Object.fromEntries(names.map((name) => [name, items[name]]));

export const typed = (values: ArrayLike<number>, { dtype }: Value) =>
  dtype === 'int32' ? new Int32Array(values) : new Float32Array(values);

/** Placeholders for a stage's inputs, with this many rows. */
export function declare({ signature: { inputs = {}, rows = {} } }: Stage, count: number) {
  const valueOf = (shape: InputShape, leading: number[]): Value =>
    Array.isArray(shape)
      ? { shape: [...leading, ...shape], dtype: 'float32' }
      : { shape: [...leading, ...shape.indices], dtype: 'int32' };
  return {
    broadcast: mapValues(inputs, (shape) => valueOf(shape, [])),
    byRow: mapValues(rows, (shape) => valueOf(shape, [count])),
  };
}

/** An output needs a node of its own, even if it is an input, a constant or another output. */
export const asOutput = (x: Value) => apply('Identity', [x], x.shape);

export function traceChunk(stage: Stage, chunkRows: number) {
  const { broadcast, byRow } = declare(stage, chunkRows);
  const outputs = mapValues(trace({ ...broadcast, ...byRow }, stage.compute), asOutput);
  if (stage.signature.rows && stage.signature.combine !== 'sum') {
    const loose = Object.keys(outputs).find((name) => outputs[name].shape[0] !== chunkRows);
    if (loose) throw new InputError(`Output "${loose}" cannot be stacked: its first axis is not the rows.`);
  }
  const values = ancestors(Object.values(outputs));
  return { broadcast, byRow, outputs, values, perChunk: descendants(values, Object.values(byRow)) };
}

const oneRowTraces = new WeakMap<Stage, ReturnType<typeof traceChunk>>();

/** A recording of one row, which shows a stage's outputs, constants and sizes. */
export function traceOneRow(stage: Stage) {
  const trace = oneRowTraces.get(stage) ?? traceChunk(stage, 1);
  oneRowTraces.set(stage, trace);
  return trace;
}

/** Sorts out where each stage's inputs come from. Without `report`, every output is reported. */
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
  if (unused) throw new InputError(`"${unused}" cannot be carried: no stage takes it from the step before.`);
  const unmade = [...carry, ...(report ?? [])].find((name) => !made.has(name));
  if (unmade) throw new InputError(`No stage has an output "${unmade}".`);
  return { stages, state, stepInputs, report: report ?? [...made] };
}

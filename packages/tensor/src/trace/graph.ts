/** A `bool` is held as a float32 0 or 1, since GPUs have few operators on ONNX's own boolean, the `predicate`. */
export type DataType = 'float32' | 'bool' | 'predicate' | 'int32' | 'int64';
export type Attribute = number | string | readonly number[] | { float: number };

/** One application of an ONNX operator. Contributed operators are named like `com.microsoft.FusedMatMul`. */
export interface Operation {
  op: string;
  inputs: readonly Value[];
  attributes: Readonly<Record<string, Attribute>>;
  outputs: readonly Value[];
}

/** A tensor in a recording: the result of an operation, a constant, or (with neither) an input. */
export interface Value {
  shape: number[];
  dtype: DataType;
  source?: Operation;
  data?: Float32Array | Int32Array | BigInt64Array;
}

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

/** Records an operator with several outputs. They take the type of its first input, unless told another. */
export function applyMany(
  op: string,
  inputs: readonly Value[],
  shapes: number[][],
  attributes: Operation['attributes'] = {},
  dtype = inputs[0].dtype,
): Value[] {
  const outputs: Value[] = [];
  const source = { op, inputs, attributes, outputs };
  outputs.push(...shapes.map((shape) => ({ shape, dtype, source })));
  return outputs;
}

export function apply(
  op: string,
  inputs: Value[],
  shape: number[],
  attributes?: Operation['attributes'],
  dtype?: DataType,
): Value {
  return applyMany(op, inputs, [shape], attributes, dtype)[0];
}

export function filled(shape: number[], value: number): Value {
  return { shape, dtype: 'float32', data: new Float32Array(sizeOf(shape)).fill(value) };
}

/** The 64-bit list in which ONNX takes shapes, axes and positions. */
export function integers(values: readonly number[]): Value {
  return { shape: [values.length], dtype: 'int64', data: BigInt64Array.from(values, BigInt) };
}

/** Every value that `outputs` need, each after its own inputs. The search does not look behind `given`. */
export function ancestors(outputs: readonly Value[], given: ReadonlySet<Value> = new Set()): Value[] {
  const ordered = new Set<Value>();
  // Many steps in one graph are too deep for recursion.
  const stack = outputs.toReversed();
  while (stack.length > 0) {
    const value = stack[stack.length - 1];
    const waiting = given.has(value) ? [] : (value.source?.inputs.filter((x) => !ordered.has(x)) ?? []);
    if (waiting.length > 0) stack.push(...waiting.reverse());
    else ordered.add(stack.pop() as Value);
  }
  return [...ordered];
}

/** The values in `ordered` (as from `ancestors`) that change when one of `inputs` does. */
export function descendants(ordered: readonly Value[], inputs: readonly Value[]): Set<Value> {
  const changed = new Set(inputs);
  for (const value of ordered) {
    if (value.source?.inputs.some((input) => changed.has(input))) changed.add(value);
  }
  return changed;
}

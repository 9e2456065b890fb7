// Graph optimisation: common subexpression elimination, and the operator rewrites of one device.
import { createHash } from 'node:crypto';
import { ancestors, applyMany, type Operation, type Value } from './graph.js';
import { mapValues } from './tracer.js';
import { asOutput } from '../stage.js';

/** What an operator becomes, given its rewritten inputs. One that returns nothing leaves the operator as it is. */
export type Rewrite = (
  inputs: Value[],
  shapes: number[][],
  attributes: Operation['attributes'],
  /** Whether anything uses each output. */
  used: boolean[],
) => Value[] | undefined;

export type Rewrites = Partial<Record<string, Rewrite>>;

/** Hashing a table of data would take longer than it could save, so one this long (a judgement) equals only itself. */
const MAX_HASHED_LENGTH = 2 ** 20;

function digester(): (data: NonNullable<Value['data']>) => string {
  const digests = new Map<unknown, string>();
  return (data) => {
    const digest =
      digests.get(data) ??
      (data.length < MAX_HASHED_LENGTH ? createHash('sha256').update(data).digest('hex') : `${digests.size}`);
    digests.set(data, digest);
    return digest;
  };
}

/** Constants and subexpressions that repeat, as across steps and microbatches, are kept once. Inputs stay the same objects. */
export function optimise(outputs: Record<string, Value>, rewrites: Rewrites): Record<string, Value> {
  const needed = new Set(ancestors(Object.values(outputs)));
  const digestOf = digester();
  const built = new Map<string, { id: number; values: Value[] }>();
  const replacements = new Map<Value, { id: string; value: Value }>();
  const replacementOf = (value: Value) => replacements.get(value) as { id: string; value: Value };
  const usedOf = (values: readonly Value[]) => values.map((value) => needed.has(value));

  function rewritten({ op, inputs, attributes, outputs }: Operation): Value[] {
    const given = inputs.map((input) => replacementOf(input).value);
    const shapes = outputs.map(({ shape }) => shape);
    return (
      rewrites[op]?.(given, shapes, attributes, usedOf(outputs)) ??
      applyMany(op, given, shapes, attributes, outputs[0].dtype)
    );
  }

  for (const value of needed) {
    const { source, data, shape, dtype } = value;
    const inputIds = source?.inputs.map((input) => replacementOf(input).id);
    const key = JSON.stringify(
      source
        ? [source.op, source.attributes, inputIds, usedOf(source.outputs)]
        : [shape, dtype, data ? digestOf(data) : replacements.size],
    );
    const node = built.get(key) ?? { id: built.size, values: source ? rewritten(source) : [value] };
    built.set(key, node);
    const index = source?.outputs.indexOf(value) ?? 0;
    replacements.set(value, { id: `${node.id}.${index}`, value: node.values[index] });
  }
  return mapValues(outputs, (value) => asOutput(replacementOf(value).value));
}

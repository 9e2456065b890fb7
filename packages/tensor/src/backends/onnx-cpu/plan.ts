// Turns a function into ONNX models and the shared memory through which threads run them, a chunk of rows at a time.
import { CPU } from './rewrites.js';
import { ancestors, descendants, sizeOf, type Value } from '../../trace/graph.js';
import type { Data, Plan, Port } from './session.js';
import { encodeModel, namer } from '../../trace/onnx.js';
import { rebuild } from '../../trace/optimise.js';
import { mapValues } from '../../trace/tracer.js';
import { countOf, recordChunk, sketchOf, type Stage } from '../../stage.js';

/** A chunk's largest tensor should be about this many numbers, to stay in a core's cache. */
const CHUNK_SIZE = 400_000;

/** Work that chunks share is done once, in a prelude, if there are this many. For fewer, handing it over costs more. */
const PRELUDE_CHUNKS = 6;

/** The rows in a chunk. It depends on shapes alone, never on the machine, because it fixes the order of sums. */
function chooseChunkRows(stage: Stage, count: number): number {
  const { perChunk, outputs } = sketchOf(stage);
  const largest = (values: Iterable<Value>) => Math.max(...Array.from(values, ({ shape }) => sizeOf(shape)));
  let most = CHUNK_SIZE / largest(perChunk);
  // Each chunk of a sum writes out a whole result, so large results call for few chunks.
  if (stage.signature.combine === 'sum' && largest(Object.values(outputs)) > CHUNK_SIZE) most = count / 4;
  let rows = Math.max(1, Math.floor(Math.min(most, count / 2)));
  while (count % rows !== 0) rows--;
  return rows;
}

function sharedMemory({ shape, dtype }: Value, copies: number): Data {
  const memory = new SharedArrayBuffer(4 * copies * sizeOf(shape));
  return dtype === 'int32' ? new Int32Array(memory) : new Float32Array(memory);
}

/** The plan, and its ports by the names that the caller knows. */
export function makePlan(stage: Stage) {
  const count = countOf(stage);
  const chunkRows = count > 1 ? chooseChunkRows(stage, count) : 1;
  const chunks = count / chunkRows;
  const { whole, byRow, ...recorded } = chunkRows > 1 ? recordChunk(stage, chunkRows) : sketchOf(stage);
  const outputs = rebuild(recorded.outputs, CPU);
  const values = ancestors(Object.values(outputs));
  const perChunk = descendants(values, Object.values(byRow));

  const nameOf = namer();
  const portOf = (value: Value, copies: number): Port => ({
    name: nameOf(value),
    shape: value.shape,
    data: sharedMemory(value, copies),
  });

  const shared = Object.values(whole);
  const perRun = descendants(values, shared);
  const consumed = new Set([...perChunk].flatMap((value) => value.source?.inputs ?? []));
  const hoisted =
    chunks < PRELUDE_CHUNKS ? [] : [...consumed].filter((x) => x.source && perRun.has(x) && !perChunk.has(x));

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

// Turns a function into ONNX models and the shared memory through which threads run them, a chunk of rows at a time.
import { CPU_REWRITES } from './rewrites.js';
import { ancestors, descendants, sizeOf, type Value } from '../../trace/graph.js';
import type { Data, SessionPlan, Port } from './session.js';
import { encodeModel, namer } from '../../trace/onnx.js';
import { optimise } from '../../trace/optimise.js';
import { mapValues } from '../../trace/tracer.js';
import { countOf, traceChunk, traceOneRow, type Stage } from '../../stage.js';

/** A chunk's largest tensor should be about this many numbers, to stay in a core's cache. The size is a judgement. */
const CHUNK_SIZE = 400_000;

/** Loop-invariant work is hoisted into a prelude from this many chunks: a judgement of when it pays for its copies. */
const MIN_PRELUDE_CHUNKS = 6;

/** The rows in a chunk. It depends on shapes alone, never on the machine, because it fixes the order of sums. */
function chooseChunkRows(stage: Stage, count: number): number {
  const { perChunk, outputs } = traceOneRow(stage);
  const largest = (values: Iterable<Value>) => Math.max(...Array.from(values, ({ shape }) => sizeOf(shape)));
  let maxRows = CHUNK_SIZE / largest(perChunk);
  // Each chunk of a sum writes out a whole result, so large results call for few chunks.
  if (stage.signature.combine === 'sum' && largest(Object.values(outputs)) > CHUNK_SIZE) maxRows = count / 4;
  let rows = Math.max(1, Math.floor(Math.min(maxRows, count / 2)));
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
  const { broadcast, byRow, ...recorded } = chunkRows > 1 ? traceChunk(stage, chunkRows) : traceOneRow(stage);
  const outputs = optimise(recorded.outputs, CPU_REWRITES);
  const values = ancestors(Object.values(outputs));
  const perChunk = descendants(values, Object.values(byRow));

  const nameOf = namer();
  const portOf = (value: Value, copies: number): Port => ({
    name: nameOf(value),
    shape: value.shape,
    data: sharedMemory(value, copies),
  });

  const shared = Object.values(broadcast);
  const perRun = descendants(values, shared);
  const consumed = new Set([...perChunk].flatMap((value) => value.source?.inputs ?? []));
  const hoisted =
    chunks < MIN_PRELUDE_CHUNKS
      ? []
      : [...consumed].filter((x) => x.source && perRun.has(x) && !perChunk.has(x));

  const ports = {
    broadcast: mapValues(broadcast, (value) => portOf(value, 1)),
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
  const plan: SessionPlan = {
    prelude: hoisted.length > 0 ? encodeModel(shared, hoisted, nameOf) : undefined,
    body: encodeModel(fed, Object.values(outputs), nameOf),
    broadcast: Object.values(ports.broadcast),
    lookups: lookups.map(({ port }) => port),
    rows: Object.values(ports.rows),
    outputs: Object.values(ports.outputs),
    chunks,
    claimed: new Int32Array(new SharedArrayBuffer(4)),
  };
  return { plan, inputs: { ...ports.broadcast, ...ports.rows }, outputs: ports.outputs };
}

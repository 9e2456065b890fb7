// Numbers out of DuckDB, with no copy. A streamed result is copied and then left to the garbage collector, which costs
// as much as decoding it. So the query hands each chunk to a function of ours instead.
import { setTimeout } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { BOOLEAN, DOUBLE, DuckDBScalarFunction, type DuckDBDataChunk } from '@duckdb/node-api';
import bindings from '@duckdb/node-bindings';
import { withDatabase } from './duckdb.js';

/**
 * The query runs on one thread of DuckDB's own, and so in order. On a thread of Node's it would hang the process at an
 * exit: Node waits for its threads, and this one waits for JavaScript.
 */
const OWN_THREAD = { external_threads: '0' };
const ENDED = [bindings.PendingState.RESULT_READY, bindings.PendingState.ERROR];

/**
 * Gives the values of SQL expressions of type DOUBLE, a chunk of rows at a time, and returns the number of rows. The
 * vectors last only as long as `visit`.
 */
export function eachChunk(
  expressions: string[],
  from: string,
  visit: (start: number, vectors: Float64Array[]) => void,
): Promise<number> {
  return withDatabase(async (connection) => {
    let start = 0;
    let failure: { error: unknown } | undefined;
    const take = DuckDBScalarFunction.create({
      name: 'take',
      varArgsType: DOUBLE,
      returnType: BOOLEAN,
      specialHandling: true,
      volatile: true,
      mainFunction(call, chunk) {
        try {
          visit(start, vectorsOf(chunk));
          start += chunk.rowCount;
        } catch (error) {
          failure = { error };
          call.setError('stopped');
        }
      },
    });
    connection.registerScalarFunction(take);
    try {
      const pending = await connection.start(`SELECT count(take(${expressions.join()})) FROM ${from}`);
      // Each public way to wait would lend the query a thread.
      const handle = pending['pending_result'] as bindings.PendingResult;
      while (!ENDED.includes(bindings.pending_execute_check_state(handle))) await setTimeout(2);
      if (failure) throw failure.error;
      await pending.getResult();
      return start;
    } finally {
      take.destroySync();
    }
  }, OWN_THREAD);
}

/**
 * V8 counts each view as growth of its heap, and keeps a small heap on so short a rein that it would collect garbage
 * without a pause. This lets the heap grow while `work` runs. 0 gives the choice back to V8.
 */
export async function withRoomForViews(work: Promise<unknown>): Promise<void> {
  setFlagsFromString('--heap-growing-percent=400');
  await work.finally(() => setFlagsFromString('--heap-growing-percent=0'));
}

/** Views of a chunk's own memory, with NaN written over the nulls. */
export function vectorsOf({ chunk, columnCount, rowCount }: DuckDBDataChunk): Float64Array[] {
  return Array.from({ length: columnCount }, (_, j) => {
    const vector = bindings.data_chunk_get_vector(chunk, j);
    const data = bindings.vector_get_data(vector, 8 * rowCount);
    const values = new Float64Array(data.buffer, data.byteOffset, rowCount);
    const words = Math.ceil(rowCount / 32);
    const mask = bindings.vector_get_validity(vector, 4 * words) as Uint8Array | null;
    if (!mask) return values;
    const valid = new Int32Array(mask.buffer, mask.byteOffset, words);
    for (let word = 0; word < words; word++) {
      for (let nulls = ~valid[word]; nulls !== 0; nulls &= nulls - 1) {
        values[32 * word + 31 - Math.clz32(nulls & -nulls)] = NaN;
      }
    }
    return values;
  });
}

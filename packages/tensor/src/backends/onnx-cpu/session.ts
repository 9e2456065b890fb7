// One thread's ONNX Runtime session. The main thread and every worker run this same code.
import type { Tensor } from 'onnxruntime-node';
import { sizeOf } from '../../trace/graph.js';

export type Data = Float32Array | Int32Array;

/** An input or output of a model. Its `data` is shared between threads, and holds one `shape` for each chunk. */
export interface Port {
  name: string;
  shape: number[];
  data: Data;
}

/** An input made of the rows of the table in `data` that another input's indices pick. */
export interface Lookup extends Port {
  indices: Data;
}

export interface SessionPlan {
  /** The loop-invariant part of the graph, the same for every chunk, if any. Its outputs feed `body`. */
  prelude?: Uint8Array;
  body: Uint8Array;
  /** Inputs that every chunk takes whole. */
  broadcast: Port[];
  rows: Port[];
  lookups: Lookup[];
  outputs: Port[];
  chunks: number;
  /** How many chunks the sessions have claimed in this run. */
  claimed: Int32Array;
}

export interface Session {
  /** Computes chunks until none is left to claim. */
  run(): Promise<void>;
  close(): Promise<void>;
}

/** ONNX Runtime reads its telemetry switch as it loads, and only from the main thread's environment. */
export async function loadRuntime() {
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const ort = (await import('onnxruntime-node')).default;
  // It would print each error, as well as throw it.
  ort.env.logLevel = 'fatal';
  return ort;
}

export async function openSession(plan: SessionPlan): Promise<Session> {
  const ort = await loadRuntime();
  // One thread per session keeps the order of every sum, and so every bit, the same on any number of cores.
  const open = (model: Uint8Array) =>
    ort.InferenceSession.create(model, {
      intraOpNumThreads: 1,
      interOpNumThreads: 1,
      // The higher levels fuse a sum into layer norm, which is slower than the two apart.
      graphOptimizationLevel: 'basic',
      // It would undo the transposes of rewrites.ts.
      extra: { optimization: { disable_specified_optimizers: 'GemmTransposeFusion' } },
      logSeverityLevel: 4,
    });
  const prelude = plan.prelude && (await open(plan.prelude));
  const body = await open(plan.body);

  const chunkOf = (data: Data, chunk: number) => {
    const length = data.length / plan.chunks;
    return data.subarray(chunk * length, (chunk + 1) * length);
  };
  // The Node binding refuses shared memory, so each session copies what it needs into tensors of its own.
  const feeds: Record<string, Tensor> = {};
  for (const { name, shape, data } of [...plan.broadcast, ...plan.rows, ...plan.lookups]) {
    feeds[name] = new ort.Tensor(
      data instanceof Int32Array ? new Int32Array(sizeOf(shape)) : new Float32Array(sizeOf(shape)),
      shape,
    );
  }
  const own = (name: string) => feeds[name].data as Data;

  function lookUp({ name, data: table, indices }: Lookup, chunk: number) {
    const picks = chunkOf(indices, chunk);
    const length = own(name).length / picks.length;
    picks.forEach((row, i) => {
      if (row < 0 || row * length >= table.length) throw new RangeError(`Index ${row} is out of its table.`);
      own(name).set(table.subarray(row * length, (row + 1) * length), i * length);
    });
  }

  return {
    async run() {
      for (const { name, data } of plan.broadcast) own(name).set(data);
      Object.assign(feeds, await prelude?.run(feeds));
      for (let chunk; (chunk = Atomics.add(plan.claimed, 0, 1)) < plan.chunks;) {
        for (const { name, data } of plan.rows) own(name).set(chunkOf(data, chunk));
        for (const lookup of plan.lookups) lookUp(lookup, chunk);
        const results = await body.run(feeds);
        for (const { name, data } of plan.outputs) chunkOf(data, chunk).set(results[name].data as Data);
      }
    },
    async close() {
      await prelude?.release();
      await body.release();
    },
  };
}

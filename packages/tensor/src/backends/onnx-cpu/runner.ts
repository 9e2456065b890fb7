// ONNX Runtime on the CPU: one step at a time, with each stage's rows spread over threads in small chunks.
import { makePlan } from './plan.js';
import { mapValues } from '../../trace/tracer.js';
import { pick, type Arrays, type Results, type Runner, type Stage, type StepGraph } from '../../stage.js';
import { openSessions } from './pool.js';

/** Adds every chunk to the first, in order, and returns that. Three at a time spare it trips to memory. */
function addChunks(data: Float32Array, chunks: number): Float32Array {
  const size = data.length / chunks;
  let chunk = 1;
  for (; chunk + 2 < chunks; chunk += 3) {
    for (let i = 0, at = chunk * size; i < size; i++, at++)
      data[i] += data[at] + data[at + size] + data[at + 2 * size];
  }
  for (; chunk < chunks; chunk++) {
    for (let i = 0, at = chunk * size; i < size; i++, at++) data[i] += data[at];
  }
  return data.subarray(0, size);
}

const copied = (arrays: Arrays): Results => mapValues(arrays, (values) => new Float32Array(values));

async function openStage(stage: Stage, threads: number) {
  const { plan, inputs, outputs } = makePlan(stage);
  const sessions = await openSessions(plan, Math.min(threads, plan.chunks));
  /** Its results lie in the plan's memory, until the next run. */
  async function run(given: Arrays): Promise<Arrays> {
    for (const [name, { data }] of Object.entries(inputs)) data.set(given[name]);
    Atomics.store(plan.claimed, 0, 0);
    // Every session must stop before the next run may write to the shared memory, even after a failure.
    for (const outcome of await Promise.allSettled(sessions.map((session) => session.run()))) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
    return mapValues(outputs, ({ data }) =>
      stage.signature.combine === 'sum' ? addChunks(data as Float32Array, plan.chunks) : data,
    );
  }
  return { run, sessions: sessions };
}

export async function openCpu(graph: StepGraph, threads: number): Promise<Runner> {
  const stages = await Promise.all(graph.stages.map((stage) => openStage(stage, threads)));
  const carried = Object.keys(graph.state);
  return {
    async run(first, steps, onSteps) {
      let state = pick(first, carried);
      for (const step of steps) {
        const made: Arrays = {};
        for (const { run } of stages) Object.assign(made, await run({ ...step, ...state, ...made }));
        state = pick(made, carried);
        onSteps([copied(pick(made, graph.report))]);
      }
      return copied(state);
    },
    async close() {
      await Promise.all(
        stages.flatMap(({ sessions: sessions }) => sessions.map((session) => session.close())),
      );
    },
  };
}

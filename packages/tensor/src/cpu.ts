// ONNX Runtime on the CPU: one step at a time, with each stage's rows spread over threads in small chunks.
import type { Data } from './lane.js';
import { makePlan } from './plan.js';
import { mapValues } from './recorder.js';
import { pick, type Arrays, type Results, type Runner, type Stage, type Work } from './stage.js';
import { openLanes } from './threads.js';

function addChunks(data: Data, chunks: number): Float32Array {
  const { length } = data;
  const total = new Float32Array(data.subarray(0, length / chunks));
  for (let at = total.length; at < length; at += total.length) {
    const chunk = data.subarray(at, at + total.length);
    for (let i = 0; i < total.length; i++) total[i] += chunk[i];
  }
  return total;
}

async function openStage(stage: Stage, threads: number) {
  const { plan, inputs, outputs } = makePlan(stage);
  const lanes = await openLanes(plan, Math.min(threads, plan.chunks));
  async function run(given: Arrays): Promise<Results> {
    for (const [name, { data }] of Object.entries(inputs)) data.set(given[name]);
    Atomics.store(plan.claimed, 0, 0);
    // Every lane must stop before the next run may write to the shared memory, even after a failure.
    for (const outcome of await Promise.allSettled(lanes.map((lane) => lane.run()))) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
    return mapValues(outputs, ({ data }) =>
      stage.signature.combine === 'sum' ? addChunks(data, plan.chunks) : new Float32Array(data),
    );
  }
  return { run, lanes };
}

export async function openCpu(work: Work, threads: number): Promise<Runner> {
  const stages = await Promise.all(work.stages.map((stage) => openStage(stage, threads)));
  const carried = Object.keys(work.state);
  return {
    async run(first, steps, onSteps) {
      let state: Results = mapValues(work.state, (_, name) => new Float32Array(first[name]));
      for (const step of steps) {
        const made: Results = {};
        for (const { run } of stages) Object.assign(made, await run({ ...step, ...state, ...made }));
        state = pick(made, carried);
        onSteps([pick(made, work.report)]);
      }
      return state;
    },
    async close() {
      await Promise.all(stages.flatMap(({ lanes }) => lanes.map((lane) => lane.close())));
    },
  };
}

// Times a training step and a denoising pass beside PyTorch. Ours are timed inside the public calls, so they include
// what the peer leaves out: drawing noise, the moving average, group sparsity and the sampler's own arithmetic.
import { parseArgs } from 'node:util';
import { quantile, type Job } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sampleDiffusion, trainDiffusion } from '@factorlab/diffusion';
import { printTimings, runPeer } from './bench.js';

const DEFAULTS = {
  width: 32,
  depth: 2,
  heads: 2,
  assets: 200,
  factors: 170,
  batch: 16,
  draws: 400,
  repeats: 15,
};

const options = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' as const }]));
const given = Object.entries(parseArgs({ options }).values).map(
  ([name, text]) => [name, Number(text)] as const,
);
const size = { ...DEFAULTS, ...Object.fromEntries(given) };

/** Runs a job, and returns its result with the median time of a unit of its progress. */
async function timed<Result>(job: (tracking: Job) => Promise<Result>): Promise<[Result, number]> {
  const marks: { done: number; time: number }[] = [];
  const result = await job({ onProgress: ({ done }) => marks.push({ done, time: performance.now() }) });
  const each = marks.slice(1).map(({ done, time }, i) => (time - marks[i].time) / (done - marks[i].done));
  return [result, quantile(each, 0.5)];
}

const { panel } = simulateMarket({ assets: size.assets, characteristics: size.factors, months: 120 });
const [model, trainMs] = await timed((job) =>
  trainDiffusion(panel, { ...size, ...job, steps: 10 * size.repeats }),
);
const [, denoiseMs] = await timed((job) =>
  sampleDiffusion(model, panel, { ...size, ...job, samplingSteps: size.repeats + 1, inSample: true }),
);
const peer = runPeer<{ trainStepMs: number; denoiseMs: number }>(
  'dit_torch.py',
  Object.entries(size).flatMap(([name, value]) => [`--${name}`, value]),
);
printTimings([
  { work: 'training step', oursMs: trainMs, peerMs: peer.trainStepMs },
  { work: 'denoising pass', oursMs: denoiseMs, peerMs: peer.denoiseMs },
]);

// Times training, sampling and managed factors on one engine and device. With $PYTHON set, it times PyTorch too.
// Ours include what the peer leaves out: drawing noise, the moving average, group sparsity and the sampler's arithmetic.
import { parseArgs } from 'node:util';
import { knownAt, pickSettings, quantile, type Job } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sampleDiffusion, trainDiffusion, trainSettings } from '@factorlab/diffusion';
import { managedFactors } from '@factorlab/sdf';
import { resolveDevice } from '@factorlab/tensor/devices';
import type { EngineOptions } from '@factorlab/tensor/settings';
import { printTimings, runPeer } from './bench.js';

const usual = { width: 32, depth: 2, heads: 2, assets: 200, factors: 170, batch: 16, draws: 400 };
const SIZES = {
  tiny: { width: 8, depth: 1, heads: 2, assets: 64, factors: 4, batch: 2, draws: 8 },
  small: { ...usual, assets: 50, factors: 12 },
  default: usual,
  large: { ...usual, width: 64, depth: 3, heads: 4, assets: 450, factors: 90, draws: 100 },
  paper: { ...usual, width: 256, depth: 6, heads: 8, draws: 200 },
};

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { engine: text, device: text, size: text, compile: { type: 'boolean' } },
});
const { size: name = 'default', compile, ...asked } = values;
if (!Object.hasOwn(SIZES, name)) throw new Error(`--size must be one of ${Object.keys(SIZES).join(', ')}.`);
const size = SIZES[name as keyof typeof SIZES];
const features = name === 'tiny' ? 600 : 300_000;
const isSlow = size.width > usual.width;
const where = await resolveDevice(asked as EngineOptions);
const rows: object[] = [];

/** Runs a job, and gives the median time of a unit of its progress. The whole call, with its loading, is timed too. */
async function timed<Result>(
  work: string,
  job: (tracking: Job) => Promise<Result>,
): Promise<[Result, number]> {
  const marks: { done: number; time: number }[] = [];
  const start = performance.now();
  const result = await job({ onProgress: ({ done }) => marks.push({ done, time: performance.now() }) });
  const each = quantile(
    marks.slice(1).map(({ done, time }, i) => (time - marks[i].time) / (done - marks[i].done)),
    0.5,
  );
  rows.push({
    work,
    'each, ms': Number(each.toPrecision(3)),
    'whole call, ms': Math.round(performance.now() - start),
  });
  return [result, each];
}

const { panel } = simulateMarket({ assets: size.assets, characteristics: size.factors, months: 120 });
const [model, trainMs] = await timed('training step', (job) =>
  trainDiffusion(panel, { ...pickSettings(trainSettings, size), ...where, ...job, steps: isSlow ? 20 : 300 }),
);
const [, denoiseMs] = await timed('denoising pass', (job) =>
  sampleDiffusion(model, panel, {
    draws: size.draws,
    ...where,
    ...job,
    samplingSteps: isSlow ? 12 : 30,
    inSample: true,
  }),
);
await timed(`a month of ${features} managed factors`, (job) =>
  managedFactors(knownAt(panel, 14), { features, window: 12, ...where, ...job }),
);
console.log(`${where.engine} on ${where.device}, ${name} size`);
console.table(rows);

if (process.env.PYTHON) {
  const flags = Object.entries({
    ...size,
    repeats: isSlow ? 5 : 31,
    device: where.device === 'cpu' ? 'cpu' : 'cuda',
  });
  const peer = runPeer<{ trainStepMs: number; denoiseMs: number }>('dit_torch.py', [
    ...flags.flatMap(([flag, value]) => [`--${flag}`, value]),
    ...(compile ? ['--compile'] : []),
  ]);
  printTimings([
    { work: `training step, ${name} size`, oursMs: trainMs, peerMs: peer.trainStepMs },
    { work: `denoising pass, ${name} size`, oursMs: denoiseMs, peerMs: peer.denoiseMs },
  ]);
}

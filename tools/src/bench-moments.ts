// One month's mean and covariance, against PyTorch with DPM-Solver++ and as many independent draws as are as accurate.
import { knownAt, mean, type Distribution } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sampleDiffusion, trainDiffusion, type SampleOptions } from '@factorlab/diffusion';
import { medianMs, printTimings, runPeer } from './bench.js';

const SIZE = { assets: 200, factors: 30 };
const SEEDS = [1, 2, 3];
const PEER_PASSES = 16;

const { panel } = simulateMarket({
  assets: SIZE.assets,
  months: 121,
  characteristics: SIZE.factors,
  seed: 31,
});
const model = await trainDiffusion(knownAt(panel, 120), { seed: 7 });
const reference = await sampleDiffusion(model, panel, { draws: 4000, samplingSteps: 60, seed: 0 });

/** Root mean square errors against the reference, over the seeds. */
async function errorsOf(options: SampleOptions) {
  const samples: Distribution[] = [];
  for (const seed of SEEDS) samples.push(await sampleDiffusion(model, panel, { ...options, seed }));
  const error = (moment: 'mean' | 'covariance') =>
    Math.sqrt(
      mean(samples.map((sample) => mean(sample[moment].map((x, i) => (x - reference[moment][i]) ** 2)))),
    );
  return { mean: error('mean'), covariance: error('covariance') };
}

const INDEPENDENT = 2000;
const errors = {
  default: await errorsOf({}),
  'dpm-solver': await errorsOf({ sampler: 'dpm-solver' }),
  independent: await errorsOf({ sampler: 'dpm-solver', draws: INDEPENDENT, noise: 'independent' }),
};
console.table(errors);

// The error of independent draws falls as one over their root. The peer need only match our weaker moment.
const gain = Math.min(
  ...(['mean', 'covariance'] as const).map((x) => errors.independent[x] / errors.default[x]),
);
const draws = Math.round(INDEPENDENT * gain ** 2);
const flags = Object.entries({ ...SIZE, draws, repeats: 3 }).flatMap(([flag, value]) => [`--${flag}`, value]);
printTimings([
  {
    work: `a month's moments, against ${draws} independent draws`,
    oursMs: await medianMs(() => sampleDiffusion(model, panel), 3),
    peerMs: PEER_PASSES * runPeer<{ denoiseMs: number }>('dit_torch.py', flags).denoiseMs,
  },
]);

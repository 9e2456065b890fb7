// How close 400 balanced draws, and 2,000 independent ones, come to the moments of 40,000 independent draws.
import { knownAt, mean, type Distribution } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sampleDiffusion, trainDiffusion, type SampleOptions } from '@factorlab/diffusion';

const SEEDS = [1, 2, 3];

const { panel } = simulateMarket({ assets: 200, months: 121, characteristics: 9, seed: 21 });
const model = await trainDiffusion(knownAt(panel, 120));
const reference = await sampleDiffusion(model, panel, { draws: 40_000, noise: 'independent', seed: 0 });

async function errors(options: SampleOptions) {
  const samples: Distribution[] = [];
  for (const seed of SEEDS) samples.push(await sampleDiffusion(model, panel, { ...options, seed }));
  const rootMeanSquare = (moment: 'mean' | 'covariance') =>
    Math.sqrt(
      mean(
        samples.map((sample) => mean(sample[moment].map((value, i) => (value - reference[moment][i]) ** 2))),
      ),
    );
  return { ...options, meanError: rootMeanSquare('mean'), covarianceError: rootMeanSquare('covariance') };
}

console.table([
  await errors({ draws: 400, noise: 'balanced' }),
  await errors({ draws: 2000, noise: 'independent' }),
]);

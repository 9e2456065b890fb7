import { correlation, knownAt, mean, portfolioMoments } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { meanVariance } from '@factorlab/portfolio';
import { expect, test } from 'vitest';
import { sampleDiffusion, trainDiffusion } from '../src/index.js';

test.each([
  { characteristics: 9, gapClosed: 0.85, meanCorrelation: 0.6 },
  { characteristics: 350, gapClosed: 0.85, meanCorrelation: 0.5 },
])(
  'the default model, given $characteristics characteristics, comes close to the oracle',
  async (bar) => {
    const { panel, truth } = simulateMarket({
      assets: 200,
      months: 150,
      characteristics: bar.characteristics,
    });
    const model = await trainDiffusion(knownAt(panel, 120));
    const [forecast, actual] = [await sampleDiffusion(model, knownAt(panel, 135)), truth(135)];

    const utility = (weights) => {
      const moments = portfolioMoments(actual, weights);
      return moments.mean - 50 * moments.variance;
    };
    const [ours, oracle] = [forecast, actual].map((moments) =>
      utility(meanVariance(moments, { gamma: 100 }).weights),
    );
    const equal = utility(actual.ids.map(() => 1 / 200));
    expect((ours - equal) / (oracle - equal)).toBeGreaterThan(bar.gapClosed);
    expect(correlation(forecast.mean, actual.mean)).toBeGreaterThan(bar.meanCorrelation);
    expect(Math.sqrt(mean(forecast.covariance) / mean(actual.covariance))).toBeCloseTo(1, 0.4);
  },
  600_000,
);

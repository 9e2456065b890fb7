// How much of a simulated market's truth a model recovers: 200 assets, 120 training months, then 5 test dates.
// Usage: node tools/dist/recovery.js MARKET_SEEDS CHARACTERISTICS [SETTINGS_JSON], such as 1,2,3 9,350 '{"sparsity":0}'
import {
  correlation,
  knownAt,
  mean,
  parseOptions,
  pickSettings,
  portfolioMoments,
  type Distribution,
} from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sampleDiffusion, trainDiffusion, type SampleOptions, type TrainOptions } from '@factorlab/diffusion';
import { sampleOptions, trainOptions } from '@factorlab/diffusion/settings';
import { meanVariance } from '@factorlab/portfolio';

const TRAINING_MONTHS = 120;
const TEST_DATES = [121, 128, 135, 142, 149];
const GAMMA = 100;

function trueUtility(truth: Distribution, weights: Float64Array): number {
  const moments = portfolioMoments(truth, weights);
  return moments.mean - (GAMMA / 2) * moments.variance;
}

async function recovery(seed: number, characteristics: number, settings: TrainOptions & SampleOptions) {
  parseOptions(trainOptions.extend(sampleOptions.shape), settings);
  const sampling = pickSettings(sampleOptions, settings);
  const { panel, truth } = simulateMarket({ assets: 200, months: 150, characteristics, seed });
  const model = await trainDiffusion(knownAt(panel, TRAINING_MONTHS), pickSettings(trainOptions, settings));
  const months: { forecast: Distribution; actual: Distribution }[] = [];
  for (const t of TEST_DATES)
    months.push({ forecast: await sampleDiffusion(model, knownAt(panel, t), sampling), actual: truth(t) });

  const average = (measure: (month: (typeof months)[number]) => number) => mean(months.map(measure));
  const utility = (from: 'forecast' | 'actual') =>
    average((month) => trueUtility(month.actual, meanVariance(month[from], { gamma: GAMMA }).weights));
  const equalWeight = average(({ actual }) => mean(actual.mean) - (GAMMA / 2) * mean(actual.covariance));
  return {
    gapClosed: (utility('forecast') - equalWeight) / (utility('actual') - equalWeight),
    meanCorrelation: average(({ forecast, actual }) => correlation(forecast.mean, actual.mean)),
    marketVolatilityRatio: average(({ forecast, actual }) =>
      Math.sqrt(mean(forecast.covariance) / mean(actual.covariance)),
    ),
  };
}

const [seeds = '1', counts = '9,350', settings = '{}'] = process.argv.slice(2);
for (const market of seeds.split(',').map(Number)) {
  for (const characteristics of counts.split(',').map(Number)) {
    const found = await recovery(market, characteristics, JSON.parse(settings) as TrainOptions);
    console.log(JSON.stringify({ market, characteristics, ...found }));
  }
}

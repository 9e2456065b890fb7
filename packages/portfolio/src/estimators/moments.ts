import {
  checkFlat,
  dot,
  fromScenarios,
  gram,
  InputError,
  mean,
  parseOptions,
  sum,
  type Distribution,
} from '@factorlab/core';
import type { Sample } from './sample-window.js';
import { checkAssetCount } from '../problem/check-moments.js';
import { checkIds } from '../problem/weights.js';
import { optionSchemas, type OptionsOf } from '../settings.js';

/** A copy of the sample's returns, which must be finite and fill whole rows. */
export function checkSample({ ids, scenarios }: Sample): Float64Array {
  checkIds(ids, 'scenarios');
  checkAssetCount(ids.length);
  checkFlat(scenarios, 'The scenarios');
  if (scenarios.length === 0 || scenarios.length % ids.length !== 0) {
    throw new InputError(
      `The scenarios are one flat array with a row of ${ids.length} returns each, but its length is ${scenarios.length}.`,
    );
  }
  for (let at = 0; at < scenarios.length; at++) {
    if (Number.isFinite(scenarios[at])) continue;
    throw new InputError(
      `Scenario ${Math.floor(at / ids.length) + 1} has no finite return for ${JSON.stringify(ids[at % ids.length])}. Supply one, or leave out the scenario or the asset.`,
    );
  }
  return new Float64Array(scenarios);
}

/** The sample mean and covariance, with divisor T - 1. It alone keeps the returns, as scenarios. */
export function sampleMoments(sample: Sample): Required<Distribution> {
  return fromScenarios(sample.ids, checkSample(sample));
}

/** The sample mean, and the covariance (1 - `intensity`) S + `intensity` (tr S / N) I. */
export function shrinkage(sample: Sample, options: OptionsOf<'shrinkage'> = {}): Distribution {
  return shrinkToIdentity(sampleMoments(sample), parseOptions(optionSchemas.shrinkage, options).intensity);
}

/** `shrinkage` with the intensity that Ledoit and Wolf (2004) estimate. As in their paper, S has divisor T. */
export function ledoitWolf(sample: Sample): Distribution & { intensity: number } {
  const moments = sampleMoments(sample);
  const n = sample.ids.length;
  const periods = sample.scenarios.length / n;
  const covariance = moments.covariance.map((entry) => (entry * (periods - 1)) / periods);
  let fourthPowers = 0;
  for (let t = 0; t < periods; t++) {
    const deviations = moments.mean.map((average, i) => moments.scenarios[t * n + i] - average);
    fourthPowers += dot(deviations, deviations) ** 2;
  }
  const squares = dot(covariance, covariance);
  const noise = (fourthPowers / periods - squares) / periods;
  const distance = squares - trace(covariance, n) ** 2 / n;
  const intensity = distance > 0 ? Math.max(0, Math.min(1, noise / distance)) : 0;
  return { ...shrinkToIdentity({ ...moments, covariance }, intensity), intensity };
}

/** Means shrunk towards their grand mean by the James-Stein rule, with the Ledoit-Wolf covariance. */
export function jamesStein(sample: Sample): Distribution & { intensity: number } {
  const { ids, mean: means, covariance } = sampleMoments(sample);
  const n = ids.length;
  const periods = sample.scenarios.length / n;
  const grand = mean(means);
  // What all assets share moves the grand mean, not the dispersion about it.
  const noise = (trace(covariance, n) - sum(covariance) / n) / (n - 1) / periods;
  const dispersion = sum(means.map((value) => (value - grand) ** 2));
  const intensity = n > 3 && dispersion > 0 ? Math.max(0, Math.min(1, ((n - 3) * noise) / dispersion)) : 0;
  const shrunk = means.map((value) => value + intensity * (grand - value));
  return { ids, mean: shrunk, covariance: ledoitWolf(sample).covariance, intensity };
}

/** The mean and unbiased covariance under weights that halve every `halfLife` periods into the past. */
export function exponential(sample: Sample, options: OptionsOf<'exponential'> = {}): Distribution {
  const { halfLife } = parseOptions(optionSchemas.exponential, options);
  const { ids } = sample;
  const returns = checkSample(sample);
  const periods = returns.length / ids.length;
  if (periods < 2) throw new InputError('A covariance needs two or more periods, but got one.');
  const decay = Float64Array.from({ length: periods }, (_, t) => 0.5 ** ((periods - 1 - t) / halfLife));
  const total = sum(decay);
  const weights = decay.map((weight) => weight / total);
  const unbiased = 1 - dot(weights, weights);

  const deviations = new Float64Array(returns.length);
  const means = Float64Array.from(ids, (_, i) => {
    const series = weights.map((_, t) => returns[t * ids.length + i]);
    const average = dot(weights, series);
    series.forEach((value, t) => {
      deviations[i * periods + t] = (value - average) * Math.sqrt(weights[t] / unbiased);
    });
    return average;
  });
  return { ids, mean: means, covariance: gram(deviations, ids.length) };
}

function trace(matrix: Float64Array, n: number): number {
  let total = 0;
  for (let i = 0; i < n; i++) total += matrix[i * n + i];
  return total;
}

function shrinkToIdentity({ ids, mean, covariance }: Distribution, intensity: number): Distribution {
  const n = ids.length;
  const target = trace(covariance, n) / n;
  const shrunk = covariance.map((entry) => (1 - intensity) * entry);
  for (let i = 0; i < n; i++) shrunk[i * n + i] += intensity * target;
  return { ids, mean, covariance: shrunk };
}

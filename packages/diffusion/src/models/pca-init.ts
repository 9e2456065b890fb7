import { dot, mean, matVec, transpose, type Random } from '@factorlab/core';
import { orthonormalise } from '../orthonormal.js';

const ROUNDS = 60;
/** No asset's own variance starts below this share of its total, so that no factor becomes a single asset. */
const LEAST_OWN_SHARE = 0.05;

/**
 * Where the implicit model starts: the principal components of returns, each asset weighted by its own risk.
 * `months` are rows of returns, in which NaN is a gap. Each round is a step of subspace iteration and a new weighting.
 */
export function weightedComponents(months: Float64Array[], factors: number, random: Random) {
  const assets = months[0].length;
  const known = Array.from({ length: assets }, (_, i) =>
    months.map((month) => month[i]).filter(Number.isFinite),
  );
  const means = Float64Array.from(known, mean);
  const totals = known.map((series, i) => mean(series.map((value) => (value - means[i]) ** 2)) + 1e-6);
  const own = Float64Array.from(totals);
  const loadings = new Float64Array(factors * assets);
  const factorMeans = new Float64Array(factors);
  let directions: Float64Array = orthonormalise(random.normals(factors * assets), factors);

  for (let round = 0; round < ROUNDS; round++) {
    const spreads = own.map(Math.sqrt);
    const weighted = months.map((month) => month.map((value, i) => (value - means[i]) / spreads[i] || 0));
    const scores = transpose(
      Float64Array.from(weighted.flatMap((row) => [...matVec(directions, row)])),
      months.length,
    );
    const next = new Float64Array(factors * assets);
    own.set(totals);
    for (let j = 0; j < factors; j++) {
      const series = scores.subarray(j * months.length, (j + 1) * months.length);
      const strength = Math.sqrt(Math.max(dot(series, series) / months.length - 1, 0.01));
      factorMeans[j] = 0;
      for (let i = 0, at = j * assets; i < assets; i++, at++) {
        for (let t = 0; t < months.length; t++) next[at] += (series[t] * weighted[t][i]) / known[i].length;
        loadings[at] = strength * directions[at] * spreads[i];
        factorMeans[j] += (directions[at] * means[i] * strength) / spreads[i] / (1 + strength ** 2);
        own[i] = Math.max(own[i] - loadings[at] ** 2, LEAST_OWN_SHARE * totals[i]);
      }
    }
    // The directions are carried over into the new weighting.
    directions = orthonormalise(
      next.map((value, at) => (value * spreads[at % assets]) / Math.sqrt(own[at % assets])),
      factors,
    );
  }
  return { loadings, logVariances: own.map(Math.log), factorMeans };
}

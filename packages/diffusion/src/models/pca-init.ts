import { dot, mean, matVec, transpose, type Random } from '@factorlab/core';
import { orthonormalise } from '../gram-schmidt.js';

/** A judgement: the result is only where training starts, so it need not converge. */
const ITERATIONS = 60;
/** A floor on idiosyncratic variance, so that no factor becomes one asset (a Heywood case). Its size is a judgement. */
const MIN_IDIOSYNCRATIC_SHARE = 0.05;

/**
 * Where the implicit model starts: the principal components of returns, each asset scaled by its idiosyncratic std.
 * `months` are rows of returns, in which NaN is missing. Subspace iteration alternates with reweighting.
 */
export function weightedPca(months: Float64Array[], factors: number, random: Random) {
  const assets = months[0].length;
  const known = Array.from({ length: assets }, (_, i) =>
    months.map((month) => month[i]).filter(Number.isFinite),
  );
  const means = Float64Array.from(known, mean);
  const variances = known.map((series, i) => mean(series.map((value) => (value - means[i]) ** 2)) + 1e-6);
  const idiosyncratic = Float64Array.from(variances);
  const loadings = new Float64Array(factors * assets);
  const factorMeans = new Float64Array(factors);
  let directions: Float64Array = orthonormalise(random.normals(factors * assets), factors);

  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    const stds = idiosyncratic.map(Math.sqrt);
    const weighted = months.map((month) => month.map((value, i) => (value - means[i]) / stds[i] || 0));
    const scores = transpose(
      Float64Array.from(weighted.flatMap((row) => [...matVec(directions, row)])),
      months.length,
    );
    const next = new Float64Array(factors * assets);
    idiosyncratic.set(variances);
    for (let j = 0; j < factors; j++) {
      const series = scores.subarray(j * months.length, (j + 1) * months.length);
      const strength = Math.sqrt(Math.max(dot(series, series) / months.length - 1, 0.01));
      factorMeans[j] = 0;
      for (let i = 0, at = j * assets; i < assets; i++, at++) {
        for (let t = 0; t < months.length; t++) next[at] += (series[t] * weighted[t][i]) / known[i].length;
        loadings[at] = strength * directions[at] * stds[i];
        factorMeans[j] += (directions[at] * means[i] * strength) / stds[i] / (1 + strength ** 2);
        idiosyncratic[i] = Math.max(
          idiosyncratic[i] - loadings[at] ** 2,
          MIN_IDIOSYNCRATIC_SHARE * variances[i],
        );
      }
    }
    // The directions are carried over into the new weighting.
    directions = orthonormalise(
      next.map((value, at) => (value * stds[at % assets]) / Math.sqrt(idiosyncratic[at % assets])),
      factors,
    );
  }
  return { loadings, logVariances: idiosyncratic.map(Math.log), factorMeans };
}

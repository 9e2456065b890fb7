import { dot, gram, matVec, transpose } from './linalg/blas.js';
import { checkFlat, InputError } from './errors.js';
import { mean } from './stats/descriptive.js';

/** A forecast of next period's returns. Every estimator makes one, and every optimiser takes one. */
export interface Distribution {
  ids: readonly string[];
  mean: Float64Array;
  /** Assets x assets, row-major. */
  covariance: Float64Array;
  /** Equally likely outcomes: draws x assets, row-major. */
  scenarios?: Float64Array;
}

/** The sample mean and covariance (divisor n - 1) of scenarios, given as draws x assets. */
export function fromScenarios(ids: readonly string[], scenarios: Float64Array): Required<Distribution> {
  checkFlat(scenarios, 'The scenarios');
  const draws = scenarios.length / ids.length;
  if (!Number.isInteger(draws) || draws < 2) {
    throw new InputError(
      `A covariance needs two or more whole scenarios, but got ${scenarios.length} returns for ${ids.length} assets.`,
    );
  }
  const centred = transpose(scenarios, draws);
  const means = Float64Array.from(ids, (_, i) => mean(centred.subarray(i * draws, (i + 1) * draws)));
  for (let i = 0; i < ids.length; i++) {
    for (let j = i * draws; j < (i + 1) * draws; j++) centred[j] -= means[i];
  }
  const covariance = gram(centred, ids.length);
  for (let i = 0; i < covariance.length; i++) covariance[i] /= draws - 1;
  return { ids, mean: means, covariance, scenarios };
}

/**
 * The mean and variance of a portfolio's return. Weights are in the order of the distribution's ids, or by id, in
 * which case they must be among its assets.
 */
export function portfolioMoments(
  { ids, mean, covariance }: Distribution,
  weights: Float64Array | Readonly<Record<string, number>>,
): { mean: number; variance: number } {
  const given = weights as Readonly<Record<string, number>>;
  const isOrdered = Array.isArray(weights) || ArrayBuffer.isView(weights);
  if (isOrdered) checkFlat(weights as Float64Array, 'The weights', ids.length);
  checkFlat(mean, 'The means', ids.length);
  checkFlat(covariance, 'The covariance', ids.length ** 2);
  const w = Float64Array.from(ids, (id, i) =>
    isOrdered ? given[i] : Object.hasOwn(given, id) ? given[id] : 0,
  );
  return { mean: dot(w, mean), variance: dot(w, matVec(covariance, w)) };
}

/** The position in `listed` of each of `ids`, and the ids that only one of the two has. */
export function matchIds(ids: readonly string[], listed: readonly string[]) {
  const [position, wanted] = [new Map(listed.map((id, i) => [id, i])), new Set(ids)];
  return {
    positions: ids.map((id) => position.get(id) ?? -1),
    missing: ids.filter((id) => !position.has(id)),
    extra: listed.filter((id) => !wanted.has(id)),
  };
}

import { dot, fromScenarios, matVec, Random, sum } from '@factorlab/core';
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { sampleDiffusion, trainDiffusion } from '../src/index.js';
import { orthonormalise } from '../src/gram-schmidt.js';

const [ASSETS, MONTHS, FACTORS] = [120, 60, 3];
const ids = Array.from({ length: ASSETS }, (_, i) => String(1000 + i));

function plantedMarket(seed) {
  const random = new Random(seed);
  const loadings = random
    .normals(FACTORS * ASSETS)
    .map((z, at) => (at < ASSETS ? 0.04 + 0.012 * z : 0.025 * z));
  const own = random.normals(ASSETS).map((z) => 0.06 * Math.exp(0.4 * z));
  const returns = Array.from({ length: MONTHS + 1 }, () => {
    const f = random.normals(FACTORS);
    return own.map(
      (spread, i) => spread * random.normal() + sum(f.map((value, j) => value * loadings[j * ASSETS + i])),
    );
  });
  const section = { members: Int32Array.from(ids.keys()), values: new Float32Array() };
  const dates = returns.map((_, t) => new Date(Date.UTC(2000, t + 1, 0)).toISOString().slice(0, 10));
  return {
    loadings,
    panel: { dates, assets: ids, characteristics: [], sections: dates.map(() => section), returns },
  };
}

/** The mean squared sine of the angles between the planted subspace and a covariance's leading eigenvectors. */
function subspaceError({ covariance }, loadings) {
  const { eigenvectorMatrix } = new EigenvalueDecomposition(Matrix.from1DArray(ASSETS, ASSETS, covariance));
  const planted = orthonormalise(loadings.slice(), FACTORS);
  const overlaps = [1, 2, 3].map((j) => matVec(planted, eigenvectorMatrix.getColumn(ASSETS - j)));
  return 1 - sum(overlaps.map((overlap) => dot(overlap, overlap))) / FACTORS;
}

test.each([1, 2, 3])(
  'on market %i, draws find the planted factors better than the sample covariance',
  async (seed) => {
    const { loadings, panel } = plantedMarket(seed);
    const model = await trainDiffusion(panel, { denoiser: 'implicit', factors: FACTORS });
    const sample = fromScenarios(ids, Float64Array.from(panel.returns.slice(1).flatMap((row) => [...row])));
    // On market 3 the lead is no larger than the noise of the usual 400 draws.
    const [ours, theirs] = [await sampleDiffusion(model, panel, { draws: 4000 }), sample].map((found) =>
      subspaceError(found, loadings),
    );
    expect(ours).toBeLessThan(theirs);
  },
);

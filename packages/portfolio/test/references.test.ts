import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { efficientFrontier, ledoitWolf, minVariance, optimise, sampleMoments } from '../src/index.js';
// Made by tools/peers/portfolio_references.py.
import references from './fixtures/references.json' with { type: 'json' };
import { farthest, names } from './problems.js';

const sampleOf = (rows: number[][]) => ({ ids: names(rows[0].length), scenarios: rows.flat() });

test.each(references.ledoitWolf)('Ledoit-Wolf agrees with scikit-learn (%#)', (reference) => {
  const { intensity, covariance } = ledoitWolf(sampleOf(reference.returns));
  expect(intensity).toBeCloseTo(reference.intensity, 13);
  expect(farthest(covariance, reference.covariance)).toBeLessThan(1e-16);
});

test.each(references.optima)('$options.objective agrees with CVXPY (%#)', async (reference) => {
  const distribution = sampleMoments(sampleOf(references.returns));
  const held = { ids: distribution.ids, weights: references.held };
  const { objective, weights, gap } = await optimise(distribution, { ...reference.options, held });
  expect(objective).toBeCloseTo(reference.objective, 10);
  expect(farthest(weights, reference.weights)).toBeLessThan(1e-7);
  expect(gap).toBeLessThan(1e-11);
});

const library = new URL('../../../../shared/data/or-library/', import.meta.url);

describe.skipIf(!existsSync(library))(
  "Beasley's frontiers (skipped without ../shared/data/or-library)",
  () => {
    const read = (name: string) =>
      readFileSync(new URL(name, library), 'utf8')
        .trim()
        .split('\n')
        .map((line) => line.trim().split(/\s+/).map(Number));

    test.each([1, 2, 5])('all 2,000 points of frontier %i match to 1e-9 in variance', (number) => {
      const [[n], ...rows] = read(`port${number}.txt`);
      const covariance = new Float64Array(n * n);
      for (const [i, j, correlation] of rows.slice(n)) {
        covariance[(i - 1) * n + j - 1] = covariance[(j - 1) * n + i - 1] =
          correlation * rows[i - 1][1] * rows[j - 1][1];
      }
      const moments = { ids: names(n), mean: rows.slice(0, n).map(([mean]) => mean), covariance };
      const published = read(`portef${number}.txt`);
      const variances = published.map(([, variance]) => variance);
      const ours = published.map(([targetReturn]) => minVariance(moments, { targetReturn }).variance);
      expect(ours).toHaveLength(2000);
      expect(farthest(ours, variances)).toBeLessThan(1e-9);

      const ends = efficientFrontier(moments, { points: 2 }).map(({ variance }) => variance);
      expect(farthest(ends, [variances[1999], variances[0]])).toBeLessThan(1e-9);
    });
  },
);

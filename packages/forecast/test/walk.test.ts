import { Random, standardDeviation } from '@factorlab/core';
import fc from 'fast-check';
import { Matrix, pseudoInverse, solve } from 'ml-matrix';
import { expect, test } from 'vitest';
import { compileGramKernel } from '../src/timing/gram-kernel.js';
import { pairedAngles, walkForward } from '../src/timing/walk-forward.js';
import { ridgePath } from '../src/weak-signals/estimators.js';
import { exactSmoother } from '../src/timing/ridge-smoother.js';

/** The forecast of the last row by the textbook formula, with the intercept as an unpenalised column. */
function textbook(rows, y, penalty, intercept) {
  const stds = rows[0].map((_, j) => standardDeviation(rows.slice(0, -1).map((row) => row[j])));
  const scaled = rows.map((row) => [...row.map((value, j) => value / stds[j]), ...(intercept ? [1] : [])]);
  const x = new Matrix(scaled.slice(0, -1));
  const penalties = Matrix.diag(scaled[0].map((_, j) => (j < stds.length ? penalty : 0)));
  const slopes = solve(x.transpose().mmul(x).add(penalties), x.transpose().mmul(Matrix.columnVector(y)));
  return Matrix.rowVector(scaled.at(-1)).mmul(slopes).get(0, 0);
}

const apply = (weights, y) => weights.reduce((total, weight, i) => total + weight * y[i], 0);

function sample(rows, width, std = 1) {
  const random = new Random(3);
  const x = random
    .normals(rows * (width + 1))
    .map((value, i) => (i % (width + 1) === width ? 1 : 1 + std * value));
  return { x, target: random.normals(rows).map((value) => value + 0.2) };
}

test("the paper's sine and cosine pair", () => {
  const frequencies = [1, 0];
  const angles = pairedAngles(
    { integer: () => 0, uniform: () => 0.3, normal: () => frequencies.shift() },
    2,
    2,
    2,
  );
  const features = [0, 3].map((at) => Math.sin(apply(angles.subarray(at, at + 3), [0.1, -0.2, 1])));
  expect(features.map((value) => value.toFixed(4))).toEqual(['0.1987', '0.9801']);
});

test("the paper's scalar ridge", () => {
  const slopeAt = ridgePath(Float64Array.of(1, -1), Float64Array.of(0.15, -0.15));
  expect([0, 6, 1000].map((z) => slopeAt(z)[0].toPrecision(3))).toEqual(['0.150', '0.0214', '0.000150']);
});

test('weights give the textbook forecast, with fewer features than rows or more', () => {
  const shape = [fc.integer({ min: 3, max: 14 }), fc.integer({ min: 1, max: 20 })];
  fc.assert(
    fc.property(
      ...shape,
      fc.constantFrom(0.01, 1, 500),
      fc.boolean(),
      (length, count, penalty, intercept) => {
        const random = new Random(length, count);
        const rows = Array.from({ length: length + 1 }, () =>
          random.normals(count).map((value) => value + 2),
        );
        const y = [...random.normals(length)];
        expect(apply(exactSmoother(rows, count)(penalty, intercept), y)).toBeCloseTo(
          textbook(rows, y, penalty, intercept),
          7,
        );
      },
    ),
    { seed: 1 },
  );
});

test('with no penalty, repeated and constant features do no harm', () => {
  const random = new Random(2);
  const [x, y] = [[...random.normals(9)], [...random.normals(8)]];
  const rows = x.map((value) => Float64Array.of(value, 2 * value, 7));
  const slopes = pseudoInverse(x.slice(0, 8).map((value) => [1, value])).mmul(Matrix.columnVector(y));
  expect(apply(exactSmoother(rows, 3)(0, true), y)).toBeCloseTo(
    slopes.get(0, 0) + slopes.get(1, 0) * x[8],
    9,
  );
});

test.each([false, true])('a walk (expanding: %s) fits each window on its own rows', async (expanding) => {
  const { x, target } = sample(30, 3);
  const angles = pairedAngles(new Random(1), 10, 3, 2);
  const variants = [4, 10].map((features) => ({ features, shrinkage: 0.5, intercept: true }));
  const { forecasts } = await walkForward({ x, target, window: 6, expanding, variants, angles });
  variants.forEach(({ features }, v) => {
    const rows = Array.from(target, (_, t) =>
      Array.from({ length: features }, (_, p) =>
        Math.sin(apply(angles.subarray(4 * p, 4 * p + 4), x.subarray(4 * t))),
      ),
    );
    for (let t = 6; t < 30; t++) {
      const start = expanding ? 0 : t - 6;
      const expected = textbook(rows.slice(start, t + 1), [...target.subarray(start, t)], 0.5 * 6, true);
      expect(forecasts[v][t - 6]).toBeCloseTo(expected, 9);
    }
  });
});

// With a std of 0.001 the features hardly move, and float32 cannot take their variances.
// With one of 100,000 it cannot take their angles.
test.each([
  { window: 12, std: 1, isExact: false },
  { window: 37, std: 1, isExact: false },
  { window: 3, std: 1, isExact: undefined },
  { window: 5, std: 0.001, isExact: true },
  { window: 5, std: 1e5, isExact: true },
])(
  'float32 products agree with float64: %o',
  async ({ window, std, isExact }) => {
    const variants = [600, 2100].flatMap((features) =>
      [0.001, 1000].flatMap((shrinkage) =>
        [true, false].map((intercept) => ({ features, shrinkage, intercept })),
      ),
    );
    const angles = pairedAngles(new Random(1), 2100, 4, 2);
    const walk = {
      ...sample(window + (isExact ? 20 : 170), 4, std),
      window,
      expanding: false,
      variants,
      angles,
    };
    const products = await compileGramKernel(window, 5);
    const [quick, exact] = [await walkForward({ ...walk, gramKernel: products }), await walkForward(walk)];
    await products.dispose();
    const error = Math.max(
      ...quick.forecasts.flatMap((row, v) => [...row].map((f, t) => Math.abs(f - exact.forecasts[v][t]))),
    );
    expect(error).toBeLessThan(1e-4);
    if (isExact !== undefined) expect(error === 0).toBe(isExact);
  },
  30_000,
);

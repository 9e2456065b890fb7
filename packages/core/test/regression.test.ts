import fc from 'fast-check';
import { Matrix, pseudoInverse, solve } from 'ml-matrix';
import { expect, test } from 'vitest';
import {
  choleskySolver,
  dot,
  fourierAngles,
  gram,
  largestEntries,
  lasso,
  mean,
  matVec,
  Random,
  ridge,
  pivotedGramSchmidt,
} from '../src/index.js';

const shapes = fc.record({
  seed: fc.nat(),
  rows: fc.integer({ min: 1, max: 12 }),
  columns: fc.integer({ min: 1, max: 30 }),
  rank: fc.integer({ min: 1, max: 12 }),
});
const forAll = (check) => fc.assert(fc.property(shapes, check), { seed: 1, numRuns: 150 });

function problem({ seed, rows, columns, rank }) {
  const random = new Random(seed);
  const draw = (height, width) => Matrix.from1DArray(height, width, random.normals(height * width));
  return { x: draw(rows, rank).mmul(draw(rank, columns)), y: draw(rows, 1) };
}
const flat = (matrix) => Float64Array.from(matrix.to1DArray());
const closeTo = (values) => Array.from(values, (value) => expect.closeTo(value, 7));

test('ridgeless is the pseudo-inverse, whatever the shape and rank', () =>
  forAll((shape) => {
    const { x, y } = problem(shape);
    expect([...ridge(flat(x), flat(y)).coefficients]).toEqual(closeTo(flat(pseudoInverse(x, 1e-10).mmul(y))));
    expect(pivotedGramSchmidt(flat(x), x.rows, 1e-12).pivots.length).toBe(
      Math.min(shape.rows, shape.columns, shape.rank),
    );
  }));

test('ridge solves its normal equations, and so does Cholesky', () =>
  forAll((shape) => {
    const { x, y } = problem(shape);
    const [moments, target] = [x.transpose().mmul(x), x.transpose().mmul(y)];
    const expected = closeTo(flat(solve(Matrix.eye(x.columns).mul(0.3).add(moments), target)));
    expect([...ridge(flat(x), flat(y), 0.3).coefficients]).toEqual(expected);
    expect([...choleskySolver(flat(moments), 0.3)(flat(target))]).toEqual(expected);
  }));

test('Cholesky declines a singular matrix', () => {
  expect(choleskySolver(gram(Float64Array.of(0.1, 0.2, 0.3, 0.6), 2))).toBeUndefined();
});

test('the lasso meets its optimality conditions, with dependent regressors too', () =>
  forAll((shape) => {
    const { x, y } = problem(shape);
    const regressors = Float64Array.of(...flat(x.transpose()), ...x.getColumn(0));
    for (const penalty of [1e-4, 0.1, 3]) {
      const { indices, values } = lasso(regressors, flat(y), penalty);
      const fitted = (t) =>
        values.reduce((total, value, k) => total + value * regressors[indices[k] * x.rows + t], 0);
      const scores = matVec(
        regressors,
        flat(y).map((value, t) => value - fitted(t)),
      );
      expect(Math.max(...scores.map(Math.abs))).toBeLessThan(penalty + 1e-8);
      expect(indices.map((j) => scores[j])).toEqual(
        closeTo(values.map((value) => penalty * Math.sign(value))),
      );
    }
  }));

test('the lasso matches scikit-learn', () => {
  // Lasso(alpha=0.2 / 8, fit_intercept=False, tol=1e-15).fit(sin(outer(1..8, 1..12) ** 1.5), cos(0..7)).coef_
  const expected = [
    0.344808795, 0.140331163, -0.182389514, -0.735666277, -0.419386145, 0.405464727, -0.061607907,
    -0.425473189,
  ];
  const regressors = new Float64Array(96).map((_, at) => Math.sin((((at % 8) + 1) * ((at >> 3) + 1)) ** 1.5));
  const y = new Float64Array(8).map((_, t) => Math.cos(t));
  expect(lasso(regressors, y, 0.2)).toEqual({
    indices: [0, 1, 2, 3, 4, 5, 6, 11],
    values: closeTo(expected),
  });
});

test('the largest entries are all found', () => {
  const entries = fc.float64Array({ min: -1e9, max: 1e9, noNaN: true, maxLength: 60 });
  const check = (values, count) => {
    const found = [...largestEntries(values, count)];
    const least = Math.min(...found.map((i) => Math.abs(values[i])));
    expect(found.length).toBeGreaterThanOrEqual(Math.min(count, values.length));
    expect(values.every((value, i) => found.includes(i) || Math.abs(value) < least)).toBe(true);
  };
  fc.assert(fc.property(entries, fc.nat(70), check), { seed: 1 });
});

test('Fourier features are nested, and their products average to the Gaussian kernel', () => {
  const angles = fourierAngles(new Random(1), 40_000, 2, [0.5, 2]);
  expect(fourierAngles(new Random(1), 5, 2, [0.5, 2])).toEqual(angles.subarray(0, 15));
  const [a, b] = [Float64Array.of(0.3, -0.4, 1), Float64Array.of(-0.3, 0.4, 1)].map((x) =>
    matVec(angles, x).map(Math.cos),
  );
  expect((2 * dot(a, b)) / a.length).toBeCloseTo(mean([0.5, 2].map((sd) => Math.exp(-(sd ** 2) / 2))), 1.7);
});

import { mean, Random } from '@factorlab/core';
import { inverse, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { dieboldMariano } from '../src/index.js';
import { logistic, predictRow, regress, sigmoid } from '../src/stats/regression.js';

test('with no lags, Diebold-Mariano is the paired t-test', () => {
  // Student's sleep data, for which R's t.test gives these.
  const first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
  const { difference, interval, pValue } = dieboldMariano(
    first,
    [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
    0,
  );
  expect(difference).toBeCloseTo(-1.58, 12);
  expect(pValue).toBeCloseTo(0.002833, 6);
  expect(interval[0]).toBeCloseTo(-2.459886, 5);
  expect(dieboldMariano(first, first).pValue).toBe(1);
});

test('equal forecasts with correlated losses are rejected about one time in twenty', () => {
  const rejections = Array.from({ length: 1000 }, (_, seed) => {
    const noise = new Random(seed).normals(401);
    const losses = noise.slice(1).map((value, t) => value + 0.5 * noise[t]);
    return Number(dieboldMariano(losses, new Float64Array(400)).pValue < 0.05);
  });
  expect(Math.abs(mean(rejections) - 0.055)).toBeLessThan(0.025);
});

test("regression errors are Newey and West's sandwich", () => {
  const [random, n, lags] = [new Random(1), 80, 5];
  const columns = ['a', 'b'].map((name, j) => ({
    name,
    values: random.normals(n).map((value) => 3 * value + j),
  }));
  const y = random.normals(n).map((noise, t) => 1 + columns[0].values[t] * (0.5 + noise));
  const x = new Matrix(Array.from(y, (_, t) => [1, ...columns.map(({ values }) => values[t])]));
  const hat = inverse(x.transpose().mmul(x)).mmul(x.transpose());
  const slopes = hat.mmul(Matrix.columnVector([...y]));
  const errors = Matrix.columnVector([...y])
    .sub(x.mmul(slopes))
    .to1DArray();
  const meat = errors.map((a, s) =>
    errors.map((b, t) => a * b * Math.max(0, 1 - Math.abs(s - t) / (lags + 1))),
  );
  const covariance = hat.mmul(new Matrix(meat)).mmul(hat.transpose());

  const { terms } = regress(y, [...columns, { name: 'flat', values: new Float64Array(n).fill(2) }], lags);
  expect(terms.pop()).toMatchObject({ name: 'flat', standardError: null });
  terms.forEach(({ coefficient, standardError }, j) => {
    expect(coefficient).toBeCloseTo(slopes.get(j, 0), 10);
    expect(standardError).toBeCloseTo(Math.sqrt(covariance.get(j, j)), 10);
  });
});

test('logistic regression finds the log odds of two groups, and survives separation', () => {
  const rows = [...Array(20_000).keys()];
  const columns = [{ name: 'group', values: rows.map((t) => t % 2) }];
  const y = rows.map((t) => Number(Math.floor(t / 2) % 10 < (t % 2 ? 8 : 3)));
  const fitted = logistic(y, columns, rows);
  expect(sigmoid(predictRow(fitted, columns, 0))).toBeCloseTo(0.3, 3);
  expect(sigmoid(predictRow(fitted, columns, 1))).toBeCloseTo(0.8, 3);
  expect(sigmoid(predictRow(logistic(columns[0].values, columns, rows), columns, 1))).toBeGreaterThan(0.99);
});

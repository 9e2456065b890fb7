import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { quantile, Random } from '@factorlab/core';
import loadHighs from 'highs';
import { Matrix, pseudoInverse } from 'ml-matrix';
import { expect } from 'vitest';

const highs = await loadHighs();

/** Minimises |x|_1 subject to F x = 1 with HiGHS. F is a list of rows. */
export function highsPursuit(rows) {
  // HiGHS's tolerances are absolute, so it is given entries of about 1.
  const scale = quantile(
    rows.flatMap((row) => Array.from(row, Math.abs).filter(Boolean)),
    0.5,
  );
  const factors = [...rows[0].keys()];
  const term = (value, name) => `${value < 0 ? '-' : '+'} ${Math.abs(value / scale)} ${name}`;
  const model = [
    'Minimize',
    `norm: ${factors.map((j) => `+ up${j} + down${j}`).join('\n')}`,
    'Subject To',
    ...rows.map(
      (row, t) =>
        `month${t}: ${factors.map((j) => `${term(row[j], `up${j}`)} ${term(-row[j], `down${j}`)}`).join('\n')} = 1`,
    ),
    'End',
  ];
  const { Status, Columns } = highs.solve(model.join('\n'));
  expect(Status).toBe('Optimal');
  return factors.map((j) => (Columns[`up${j}`].Primal - Columns[`down${j}`].Primal) / scale);
}

export const matrixOf = (rows) => new Matrix(rows.map((row) => [...row]));

/** The shortest least-squares solution of F x = 1, by singular value decomposition. */
export const svdRidgeless = (rows) =>
  pseudoInverse(matrixOf(rows), 1e-13).mmul(Matrix.ones(rows.length, 1)).to1DArray();

export const inner = (a, b) => [...a].reduce((total, value, i) => total + value * b[i], 0);
export const l1 = (values) => [...values].reduce((total, value) => total + Math.abs(value), 0);

export function expectClose(actual, expected, relative = 1e-6) {
  expect(Math.abs(actual - expected)).toBeLessThanOrEqual(relative * Math.abs(expected));
}

/** Series agree if each entry is within `relative` of the largest. */
export function expectSeriesClose(actual, expected, relative = 1e-6) {
  expect(actual.length).toBe(expected.length);
  const largest = Math.max(...Array.from(expected, Math.abs));
  const error = Math.max(...Array.from(expected, (value, i) => Math.abs(actual[i] - value)));
  expect(error).toBeLessThanOrEqual(relative * largest);
}

export const tableOf = (rows) => ({
  dates: rows.map((_, t) => new Date(Date.UTC(2000, t + 1, 0)).toISOString().slice(0, 10)),
  assets: Array.from(rows[0], (_, j) => `f${j}`),
  returns: rows.map((row) => Float64Array.from(row)),
});

/** Factor returns with a common component and a positive mean. */
export function randomRows(seed, months, factors) {
  const random = new Random(seed, 'rows');
  const betas = random.normals(factors);
  return Array.from({ length: months }, () => {
    const market = 0.04 * random.normal();
    return betas.map((beta) => 0.003 + beta * market + 0.02 * random.normal());
  });
}

/** The path of a public data file that is kept outside the repository, or undefined if it is absent. */
export function realData(name) {
  const path = fileURLToPath(new URL(`../../../../shared/data/${name}`, import.meta.url));
  return existsSync(path) ? path : undefined;
}

import { InputError, Random } from '@factorlab/core';
import { readPanel } from '@factorlab/data';
import fc from 'fast-check';
import { Matrix, pseudoInverse, SingularValueDecomposition, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { BasisPursuit, fitSdf } from '../src/index.js';
import {
  expectClose,
  expectSeriesClose,
  highsPursuit,
  inner,
  l1,
  matrixOf,
  randomRows,
  realData,
  svdRidgeless,
  tableOf,
} from './oracles.js';

const fit = (rows, options) => fitSdf(tableOf(rows), { components: [], ...options });

/** Checks every `stride`th window.  */
async function expectOptimal(rows, window, { stride = 1 } = {}) {
  const [sparse, dense] = (await fit(rows, { window })).strategies;
  for (let k = 0; k < rows.length - window; k += stride) {
    const months = rows.slice(k, k + window);
    const reference = highsPursuit(months);
    expectClose(l1(sparse.loadings[k]), l1(reference));
    expectClose(sparse.returns[k], inner(reference, rows[k + window]));
    for (const month of months) expectClose(inner(sparse.loadings[k], month), 1, 1e-8);
    expect(sparse.loadings[k].filter(Boolean).length).toBeLessThanOrEqual(window);
    expectClose(dense.returns[k], inner(svdRidgeless(months), rows[k + window]));
  }
  expect(sparse.certificates.leastSquaresWindows).toBe(0);
  expect(Math.max(sparse.certificates.gap, sparse.certificates.residual)).toBeLessThan(1e-8);
  return sparse;
}

describe('basis pursuit agrees with HiGHS, and ridgeless with an SVD', () => {
  test('on random problems', async () => {
    const problem = fc.record({
      seed: fc.nat(),
      window: fc.integer({ min: 2, max: 16 }),
      extra: fc.nat(200),
    });
    await fc.assert(
      fc.asyncProperty(problem, async ({ seed, window, extra }) => {
        await expectOptimal(randomRows(seed, window + 5, window + extra), window);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test('with far more factors than the pool holds', () =>
    expectOptimal(randomRows(1, 22, 3000), 12, { stride: 3 }));

  test('with duplicate, opposite and all-zero factors', async () => {
    const rows = randomRows(2, 30, 25).map((row) => [
      ...Array(130).fill(0),
      ...row,
      ...row,
      ...row.map((x) => -x),
    ]);
    await expectOptimal(rows, 12);
  });

  test('with two identical months, and one that is the mean of two others', async () => {
    const rows = randomRows(3, 40, 50);
    rows[14] = rows[11];
    rows[17] = rows[15].map((value, j) => (value + rows[16][j]) / 2);
    await expectOptimal(rows, 12);
  });

  test('on problems full of ties', async () => {
    for (let seed = 0; seed < 15; seed++) {
      const random = new Random(seed, 'ties');
      const rows = Array.from({ length: 16 }, () => Array.from({ length: 60 }, () => random.integer(3) - 1));
      const sparse = (await fit(rows, { window: 8 })).strategies[0];
      for (let k = 0; k < 8; k++) expectClose(l1(sparse.loadings[k]), l1(highsPursuit(rows.slice(k, k + 8))));
    }
  });

  test('with factors whose scales differ a millionfold', async () => {
    const rows = randomRows(4, 18, 40).map((row) => row.map((value, j) => (j < 3 ? 1e3 : 1e-3) * value));
    await expectOptimal(rows, 12);
  });

  const jkp = realData('jkp/usa_factors_monthly_vw_cap_wide.csv');
  test.skipIf(!jkp)('on the 153 JKP factors (skipped if their file is absent)', async () => {
    const { dates, returns } = await readPanel(jkp);
    const rows = returns.slice(dates.findIndex((date) => date.startsWith('1971-11')));
    expect(rows[0].length).toBe(153);
    await expectOptimal(rows, 60, { stride: 25 });
  });
});

test.each([1e-6, 1e6])('scaling the factors by %d leaves the returns as they were', async (scale) => {
  const rows = randomRows(5, 30, 40);
  const plain = await fit(rows, { window: 12 });
  const scaled = await fit(
    rows.map((row) => row.map((value) => value * scale)),
    { window: 12 },
  );
  plain.strategies.forEach(({ returns }, k) =>
    expectSeriesClose(scaled.strategies[k].returns, returns, 1e-10),
  );
});

test('a planted sparse SDF is recovered, and ridgeless misses it', async () => {
  const rows = randomRows(6, 80, 400);
  for (const row of rows) row[7] = (1 - 20 * row[50] + 30 * row[333]) / 40;
  const [sparse, dense] = (await fit(rows, { window: 60 })).strategies;
  for (const loadings of sparse.loadings) {
    expect([...loadings.keys()].filter((j) => loadings[j] !== 0)).toEqual([7, 50, 333]);
    expectSeriesClose([loadings[7], loadings[50], loadings[333]], [40, 20, -30], 1e-10);
  }
  expect(sparse.selection).toMatchObject({ support: 3, largeSupport: 3, stability: 1 });
  expect(sparse.pricingError).toBeLessThan(1e-18);
  expect(dense.pricingError).toBeGreaterThan(0.01);
});

describe('where nothing interpolates', () => {
  test('both estimators are least squares', async () => {
    const rows = randomRows(7, 30, 5).map((row) => [...row, row[0]]);
    const [sparse, dense] = (await fit(rows, { window: 20 })).strategies;
    const expected = rows.slice(20).map((row, k) => inner(svdRidgeless(rows.slice(k, k + 20)), row));
    expectSeriesClose(sparse.returns, expected, 1e-10);
    expectSeriesClose(dense.returns, expected, 1e-10);
    expect(sparse.certificates.leastSquaresWindows).toBe(10);
  });

  test('a month of zeros is the only one that basis pursuit fails to fit', async () => {
    const rows = randomRows(8, 14, 40);
    rows[5].fill(0);
    const [sparse] = (await fit(rows, { window: 12 })).strategies;
    expectSeriesClose(sparse.loadings[0], highsPursuit(rows.slice(0, 12).toSpliced(5, 1)));
  });

  test('factors that are all zero give an SDF that earns nothing', async () => {
    const { strategies } = await fit(Array(8).fill([0, 0, 0, 0, 0]), {
      window: 4,
      components: [1],
      lasso: [0.1],
    });
    for (const { returns } of strategies) expect(returns).toEqual([0, 0, 0, 0]);
  });
});

describe('the other estimators and measures match their textbook forms', () => {
  const rows = randomRows(9, 50, 30);
  const months = matrixOf(rows.slice(0, 12));
  const ones = Matrix.ones(12, 1);

  test('ridge', async () => {
    const ridge = (await fit(rows, { window: 12, ridge: [1e-3] })).strategies[2];
    const moments = months.transpose().mmul(months).div(12).add(Matrix.eye(30).mul(1e-3));
    expect(ridge.name).toBe('ridge-0.001');
    expectSeriesClose(
      ridge.loadings[0],
      solve(moments, months.transpose().mmul(ones).div(12)).to1DArray(),
      1e-10,
    );
  });

  test('lasso, which tends to basis pursuit', async () => {
    const [sparse, , faint, firm] = (await fit(rows, { window: 12, lasso: [1e-10, 1e-3] })).strategies;
    expectSeriesClose(faint.returns, sparse.returns, 1e-5);
    const errors = Matrix.sub(ones, months.mmul(Matrix.columnVector([...firm.loadings[0]])));
    const scores = months.transpose().mmul(errors).div(12).to1DArray();
    expectClose(Math.max(...scores.map(Math.abs)), 1e-3, 1e-8);
    firm.loadings[0].forEach((value, j) => value && expectClose(scores[j], 1e-3 * Math.sign(value), 1e-8));
  });

  test('principal components', async () => {
    const pca = (await fit(rows, { window: 12, components: [3] })).strategies[2];
    const svd = new SingularValueDecomposition(months.clone().center('column'), { autoTranspose: true });
    const axes = svd.rightSingularVectors.subMatrix(0, 29, 0, 2);
    expectSeriesClose(pca.loadings[0], axes.mmul(solve(months.mmul(axes), ones)).to1DArray(), 1e-9);
  });

  test.each([undefined, tableOf(randomRows(10, 50, 4))])(
    'the Hansen-Jagannathan distance',
    async (testAssets) => {
      const [{ returns, pricingError }] = (await fit(rows, { window: 12, testAssets })).strategies;
      const assets = matrixOf((testAssets?.returns ?? rows).slice(12));
      const errors = Matrix.rowVector(returns.map((value) => 1 - value))
        .mmul(assets)
        .div(38);
      const weighting = pseudoInverse(assets.transpose().mmul(assets).div(38));
      expectClose(pricingError, errors.mmul(weighting).mmul(errors.transpose()).get(0, 0), 1e-8);
    },
  );

  test("Proposition 1's identity", async () => {
    const [sparse, dense] = (await fit(rows, { window: 12 })).strategies;
    const mu = matrixOf(rows.slice(12)).mean('column');
    const terms = sparse.returns.map((_, k) => {
      const window = matrixOf(rows.slice(k, k + 12));
      const along = pseudoInverse(window).mmul(window).mmul(Matrix.columnVector(mu)).to1DArray();
      const omitted = mu.map((value, j) => value - along[j]);
      const h = sparse.loadings[k].map((value, j) => value - dense.loadings[k][j]);
      const [omittedMean, displacement] = [Math.hypot(...omitted), Math.hypot(...h)];
      expect(inner(mu, h)).toBeCloseTo(inner(omitted, h), 12);
      return {
        gap: inner(mu, h),
        omittedMean,
        displacement,
        alignment: inner(omitted, h) / omittedMean / displacement,
      };
    });
    for (const name of Object.keys(terms[0])) {
      expectClose(
        sparse.meanGap[name],
        terms.reduce((total, term) => total + term[name], 0) / terms.length,
        1e-8,
      );
    }
  });
});

describe('missing returns', () => {
  test('a factor takes part only in the windows that it fills', async () => {
    const rows = randomRows(11, 40, 20);
    const patchy = rows.map((row, t) =>
      row.map((value, j) => ((j === 0 && t < 15) || (j === 1 && t === 33) ? NaN : value)),
    );
    const { strategies, missingReturns } = await fit(patchy, { window: 10 });
    strategies[0].returns.forEach((value, k) => {
      const usable = [...rows[0].keys()].filter((j) =>
        patchy.slice(k, k + 10).every((row) => !Number.isNaN(row[j])),
      );
      const pick = (row) => usable.map((j) => row[j] || 0);
      expectClose(value, inner(highsPursuit(patchy.slice(k, k + 10).map(pick)), pick(patchy[k + 10])));
    });
    expect(missingReturns).toBe(1);
  });

  test('a month with no returns is refused by date', async () => {
    const rows = randomRows(12, 30, 20);
    rows[20].fill(NaN);
    await expect(fit(rows, { window: 10 })).rejects.toThrow(/No factor has all 10 returns up to 2001-09-30/);
  });
});

test('wrong input is refused with its remedy', async () => {
  const rows = randomRows(13, 20, 5);
  await expect(fit(rows)).rejects.toThrow(/20 periods of returns, and this needs 62.*Lower `window`/);
  await expect(fit(rows, { window: 10, from: '2030' })).rejects.toThrow(
    /2000-11-30 to 2001-08-31 can be scored/,
  );
  await expect(fit(rows, { window: 10, lasso: [0] })).rejects.toThrow(InputError);
  await expect(fit(rows, { window: 10, benchmarks: tableOf(rows.slice(0, 15)) })).rejects.toThrow(
    /`benchmarks`.*2001-04-30/,
  );
  for (const at of [4, 190]) {
    const window = new Random(1).normals(200).with(at, NaN);
    expect(() => new BasisPursuit(100, 2).solve(window)).toThrow(/finite/);
  }
  expect(() => new BasisPursuit(3, 2).solve(new Float64Array(5))).toThrow(/3 x 2/);
});

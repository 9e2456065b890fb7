import { InputError } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { expect, test } from 'vitest';
import {
  BasisPursuit,
  fitSdf,
  managedFactors,
  RandomFeatures,
  sdfCurve,
  sdfDraw,
  sdfWeights,
} from '../src/index.js';
import { curveSettings, drawSettings } from '../src/settings.js';
import { randomRows, tableOf } from './oracles.js';

const { panel } = simulateMarket({ assets: 30, months: 16, characteristics: 6, relevant: 3 });
const table = tableOf(randomRows(1, 16, 5));
const small = { window: 6, complexity: [4], draws: 1, threads: 1 };

async function expectRefusal(call, message) {
  const attempt = (async () => call())();
  await expect(attempt).rejects.toThrow(InputError);
  await expect(attempt).rejects.toThrow(message);
}

test.each([sdfCurve, sdfDraw, sdfWeights, managedFactors])(
  '%o refuses a misspelt option and a ragged panel',
  async (study) => {
    await expectRefusal(() => study(panel, { maxmissing: 0.5 }), /Did you mean "maxMissing"/);
    const ragged = { ...panel, returns: panel.returns.with(3, panel.returns[3].subarray(1)) };
    await expectRefusal(() => study(ragged, { window: 6 }), /returns\[3\].*32 entries.*\(31\)/);
  },
);

test('tables of the wrong shape are refused, and plain arrays are taken', async () => {
  const fit = (given, options) => fitSdf(given, { window: 6, ...options });
  const ragged = { ...table, returns: table.returns.with(9, table.returns[9].subarray(1)) };
  await expectRefusal(() => fit(table, { benchmark: table }), /Did you mean "benchmarks"/);
  await expectRefusal(() => fit(ragged), /2000-10-31.*5 numbers.*\(4\)/);
  await expectRefusal(() => fit(table, { testAssets: ragged }), /`testAssets` for 2000-10-31/);
  await expectRefusal(() => fit({ ...table, returns: table.returns.slice(1) }), /16 dates, but 15 rows/);
  await expectRefusal(() => fit({ ...table, dates: table.dates.toReversed() }), /ascend by date/);
  expect(await fit({ ...table, returns: table.returns.map((row) => [...row]) })).toEqual(await fit(table));
});

test('the classes refuse unknown options and nested arrays', async () => {
  await expectRefusal(
    () => new RandomFeatures({ characteristics: 2, feature: 4 }),
    /Did you mean "features"/,
  );
  const features = new RandomFeatures({ characteristics: 2 });
  await expectRefusal(() => features.apply([[0], [1]], Float64Array.of(0)), /2 numbers.*of arrays/);
  await expectRefusal(() => new BasisPursuit(2, 1).solve([[1], [2]]), /2 numbers.*of arrays/);
});

test('draws made for other dates or assets are refused', async () => {
  const curveFrom = (other) =>
    sdfCurve(panel, { ...small, runDraws: async () => [await sdfDraw(panel, { ...small, ...other })] });
  await expectRefusal(() => curveFrom({ window: 7 }), /A draw's returns/);
  await expectRefusal(() => curveFrom({ sizeGroup: 'large' }), /A draw's weights/);
});

test('a draw depends on no setting outside its schema', async () => {
  const others = { draws: 7, targetVolatility: 0.3, buyCost: 50, sellCost: 0 };
  const outside = Object.keys(curveSettings.shape).filter((name) => !(name in drawSettings.shape));
  expect(outside.sort()).toEqual(Object.keys(others).sort());
  expect(await sdfDraw(panel, { ...small, ...others })).toEqual(await sdfDraw(panel, small));
});

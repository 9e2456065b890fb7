import { expect, test } from 'vitest';
import * as data from '../src/index.js';
import { refusal, scratch } from './files.js';

const { path } = scratch();
const file = path('absent.csv');

test.each([
  ['readPanel', [file], 'nextreturn', 'nextReturn'],
  ['readTable', [file], 'dateorder', 'dateOrder'],
  ['priceFeatures', [file], 'volumes', 'volume'],
  ['writeFeatures', [file, path('out.csv')], 'prices', 'price'],
  ['writeMarket', [path('out.csv')], 'month', 'months'],
  ['writeTable', [path('out.csv'), ['a'], [[1]]], 'signals', 'signal'],
  ['readLimits', [], 'bound', 'bounds'],
  ['readLimits', [{}], 'decimals', 'decimal'],
  ['readMoments', [], 'means', 'mean'],
  ['readMoments', [{ covariance: file }], 'unit', 'units'],
  ['readScenarios', [file], 'dropbadticks', 'dropBadTicks'],
  ['readOrderBook', [file], 'level', 'levels'],
  ['readPredictors', [file], 'laged', 'lagged'],
  ['readPriceSeries', [file], 'histories', 'history'],
])('%s refuses a misspelt option (%#)', async (name, args, wrong, right) => {
  expect(await refusal(data[name](...args, { [wrong]: 1 }))).toContain(`Did you mean "${right}"?`);
});

test('an option of the wrong shape is refused', async () => {
  expect(await refusal(data.readPriceSeries(file, { history: 'a.csv' }))).toMatch(/`history`.*array/);
  expect(await refusal(data.readMoments({ mean: file }))).toMatch(/`covariance`/);
});

test('writeTable refuses rows that do not match the names', async () => {
  const write = (rows) => refusal(data.writeTable(path('out.csv'), ['a', 'b'], rows));
  expect(await write([[1, 2], [3]])).toMatch(/Row 2 must be an array of 2 cells.*\[3\]/);
  expect(await write([1, 2])).toMatch(/Row 1 must be an array/);
});

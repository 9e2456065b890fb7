import { tableFromArrays, tableFromIPC, tableToIPC } from 'apache-arrow';
import { expect, test } from 'vitest';
import { distributionFromArrow, distributionToArrow, returnsToArrow, weightsToArrow } from '../src/arrow.js';
import { fromScenarios } from '../src/index.js';

const rowsOf = (table) =>
  tableFromIPC(tableToIPC(table))
    .toArray()
    .map((row) => row.toJSON());
const [january, february] = [Date.UTC(2020, 0, 31), Date.UTC(2020, 1, 29)];

test('a distribution comes back in the order of its ids', () => {
  const drawn = fromScenarios(['B', '20', '10'], Float64Array.of(1, 2, 4, 3, 1, 0, 2, 2, 9));
  const { scenarios, ...moments } = distributionToArrow(drawn);
  expect([...scenarios.getChild('20')]).toEqual([2, 1, 2]);
  expect(distributionFromArrow({ scenarios })).toEqual(drawn);
  expect(distributionFromArrow(moments)).toEqual({ ...drawn, scenarios: undefined });
});

test('a mean and a covariance are matched by id', () => {
  const mean = tableFromArrays({ id: ['A', 'B'], mean: [0.01, 0.02] });
  const covariance = { id: ['B', 'A'], B: [4, 0.5], A: [0.5, 1] };
  const read = (change) =>
    distributionFromArrow({ mean, covariance: tableFromArrays({ ...covariance, ...change }) });
  expect([...read({}).covariance]).toEqual([1, 0.5, 0.5, 4]);
  expect(() => read({ id: ['B', 'C'] })).toThrow(/"A", "C"/);
  expect(() => read({ A: [0.5, null] })).toThrow(/Row 2 of column "A"/);
});

test('weights and returns are long tables in date order', () => {
  expect(rowsOf(weightsToArrow({ ids: ['A'], weights: [1] }))).toEqual([{ id: 'A', weight: 1 }]);
  expect(rowsOf(weightsToArrow([{ formed: '2020-01-31', weights: { A: 0.25, B: 0.75 } }]))).toEqual([
    { date: january, id: 'A', weight: 0.25 },
    { date: january, id: 'B', weight: 0.75 },
  ]);
  expect(rowsOf(returnsToArrow(['2020-01-31', '2020-02-29'], { a: [1, 2], b: [3, 4] }))).toEqual([
    { date: january, strategy: 'a', return: 1 },
    { date: january, strategy: 'b', return: 3 },
    { date: february, strategy: 'a', return: 2 },
    { date: february, strategy: 'b', return: 4 },
  ]);
  expect(() => returnsToArrow(['2020-01-31'], { a: [] })).toThrow(/"a"/);
});

import {
  compareSharpe,
  factorAlpha,
  performance,
  portfolioMoments,
  ridge,
  scoreScenarios,
} from '@factorlab/core';
import { expect, test } from 'vitest';
import * as library from '../src/index.js';
import { characteristicPanel } from './panels.js';

const { baselines, estimators, InputError } = library;
const panel = characteristicPanel(1, 4, 12, false);
const sample = library.recentReturns(panel);
const moments = library.sampleMoments(sample);
const equal = baselines['equal-weight']();
const refusal = async (call: () => unknown) => {
  const error = await (async () => call())().catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  return (error as Error).message;
};

type Call = (given: never) => unknown;
const optimisers = [
  'meanVariance',
  'minVariance',
  'maxSharpe',
  'efficientFrontier',
  'meanCvar',
  'minCvar',
  'optimise',
] as const;

test.each<[string, string, Call]>([
  ...optimisers.map((name): [string, string, Call] => [
    name,
    'maxWeight',
    (options) => library[name](moments, options),
  ]),
  ...Object.entries(baselines).map(([name, make]): [string, string, Call] => [name, 'maxWeight', make]),
  ...Object.entries(estimators).map(([name, make]): [string, string, Call] => [name, 'minHistory', make]),
  ['optimised', 'buyCost', (options) => library.optimised(() => moments, options)],
  ['shrinkage', 'intensity', (options) => library.shrinkage(sample, options)],
  ['exponential', 'halfLife', (options) => library.exponential(sample, options)],
  ['recentReturns', 'window', (options) => library.recentReturns(panel, options)],
  ['backtest', 'sellCost', (options) => library.backtest(panel, equal, options)],
  ['formationDates', 'from', (options) => library.formationDates(panel, options)],
  ['latestWeights', 'buyCost', (options) => library.latestWeights(panel, equal, undefined, options)],
  ['compareSharpe', 'blockLength', (options) => compareSharpe([1, 2], [2, 1], 12, options)],
  [
    'groups',
    'max',
    (options) => library.minVariance(moments, { groups: [{ ids: [], ...(options as object) }] }),
  ],
])('%s suggests %s for a misspelling', async (_, name, call) => {
  expect(await refusal(() => call({ [name.toUpperCase()]: 1 } as never))).toContain(
    `Did you mean "${name}"?`,
  );
});

const nested = [
  [1, 0],
  [0, 1],
] as never;
const two = { ids: ['A', 'B'], mean: [0, 0] };
const ragged = { ...panel, returns: panel.returns.with(11, new Float64Array(3)) };

test.each<[string, () => unknown]>([
  [
    'flat array of 4 numbers, but got Array(2) of arrays',
    () => library.meanVariance({ ...two, covariance: nested }),
  ],
  ['but got undefined', () => library.meanVariance(two as never)],
  ['but got Array(2) of arrays', () => library.ledoitWolf({ ...two, scenarios: nested })],
  ['but got Array(2) of arrays', () => library.minCvar({ ...two, scenarios: nested })],
  ['holdings need `ids`', () => library.minVariance(moments, { held: { A: 1 } as never })],
  ['weights need `ids`', () => library.backtest(panel, () => [0.5, 0.5] as never)],
  ['returns[11]', () => library.backtest(ragged, equal)],
  ['returns[11]', () => library.latestWeights(ragged, equal)],
  ['returns[11]', () => estimators['factor-model']()(ragged)],
  ['returns[11]', () => library.recentReturns(ragged)],
  ['but got Array(2) of arrays', () => performance(nested, 12)],
  ['Factor 1', () => factorAlpha([1, 2, 3], [1, 2, 3] as never)],
  ['4 numbers, but got Array(2)', () => portfolioMoments(moments, [0.5, 0.5] as never)],
  ['multiple of 2 numbers, but got 3', () => ridge(new Float64Array(3), new Float64Array(2))],
  ['multiple of 2 numbers, but got 3', () => scoreScenarios(new Float64Array(3), new Float64Array(2))],
])('a wrong shape is refused: %s', async (message, call) => {
  expect(await refusal(call)).toContain(message);
});

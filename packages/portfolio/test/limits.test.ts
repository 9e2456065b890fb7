// Limits on every strategy, and markets that are closed.
import { Random, sum } from '@factorlab/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { backtest, baselines, meanVariance, panelOfReturns, recentReturns, summarise } from '../src/index.js';
import { nearestPortfolio as project } from '../src/objectives/projection.js';
import { baselineNames, optionSchemas } from '../src/settings.js';
import { characteristicPanel, smallPanel } from './panels.js';

const nearestPortfolio = (target: Parameters<typeof project>[0], limits: object) =>
  project(target, optionSchemas.minVariance.parse(limits));

describe('the nearest portfolio', () => {
  const target = { ids: ['A', 'B', 'C', 'D'], weights: [0.7, 0.2, 0.1, 0] };

  test('shares out what a limit takes away, in equal parts', () => {
    const closeTo = (values) => values.map((value) => expect.closeTo(value, 12));
    expect([...nearestPortfolio(target, { maxWeight: 0.4 }).weights]).toEqual(closeTo([0.4, 0.3, 0.2, 0.1]));
    const groups = [{ ids: ['A', 'B'], max: 0.7 }];
    expect([...nearestPortfolio(target, { groups }).weights]).toEqual(closeTo([0.6, 0.1, 0.2, 0.1]));
  });

  test('under bounds alone is what the quadratic solver finds', () => {
    fc.assert(
      fc.property(fc.nat(), fc.double({ min: 0.13, max: 0.6, noNaN: true }), (seed, maxWeight) => {
        const sizes = new Random(seed).normals(8).map((z) => Math.exp(2 * z));
        const [ids, weights] = [[...'ABCDEFGH'], sizes.map((size) => size / sum(sizes))];
        const covariance = Array.from({ length: 64 }, (_, at) => Number(at % 9 === 0));
        const limits = { maxWeight, minWeight: 0.01 };
        const solved = meanVariance({ ids, mean: weights, covariance }, { ...limits, gamma: 1 });
        expect([...nearestPortfolio({ ids, weights }, limits).weights]).toEqual(
          [...solved.weights].map((weight) => expect.closeTo(weight, 12)),
        );
      }),
      { seed: 1 },
    );
  });
});

test.each(baselineNames)('%s obeys every limit', async (name) => {
  const panel = characteristicPanel(1, 12, 40, false);
  const group = panel.assets.slice(8);
  const limits = {
    maxWeight: 0.12,
    maxTurnover: 0.1,
    groups: [{ ids: group, max: 0.25 }],
    bounds: [{ ids: [panel.assets[0]], min: 0.1 }],
  };
  const { periods } = await backtest(panel, baselines[name](limits), { from: '2002' });
  periods.forEach(({ weights, turnover }, t) => {
    expect(Math.max(...Object.values(weights))).toBeLessThan(0.12 + 1e-9);
    expect(weights[panel.assets[0]]).toBeGreaterThan(0.1 - 1e-9);
    expect(sum(group.map((id) => weights[id] ?? 0))).toBeLessThan(0.25 + 1e-9);
    if (t > 0) expect(turnover).toBeLessThan(0.1 + 1e-9);
  });
});

test('equal weight meets a floor on its sample mean', () => {
  const panel = smallPanel(
    ['A', 'B'],
    [
      [0.03, 0.01],
      [0.01, -0.01],
    ],
  );
  const { weights } = baselines['equal-weight']({ targetReturn: 0.015 })(panel, { ids: [], weights: [] });
  expect([...weights]).toEqual([expect.closeTo(0.75, 12), expect.closeTo(0.25, 12)]);
});

test.each([
  [{ maxWeight: 10 }, /`maxWeight` is 10.*0.1 or 10%/],
  [{ maxTurnover: 20 }, /`maxTurnover` is 20/],
  [{ bounds: [{ ids: ['a'], max: 5 }] }, /`bounds` on "a" is 5/],
  [{ groups: [{ name: 'tech', ids: ['a'], max: 30 }] }, /group "tech" is 30/],
  [{ minWeight: -50, maxWeight: 50 }, /`minWeight` is -50/],
])('%j is refused as percent', (limits, message) => {
  const moments = { ids: ['a', 'b'], mean: [0, 0], covariance: [1, 0, 0, 1] };
  expect(() => meanVariance(moments, limits)).toThrow(message);
});

describe('a closed market', () => {
  const dates = Array.from({ length: 40 }, (_, t) => new Date(Date.UTC(2021, 2, 1 + t)))
    .filter((day) => day.getUTCDay() % 6)
    .map((day) => day.toISOString().slice(0, 10));
  const random = new Random(1);
  const draws = dates.map(() => [...random.normals(3)].map((z) => 0.01 * z));
  const closed = (from, to) =>
    panelOfReturns({
      dates,
      ids: ['A', 'B', 'C'],
      returns: draws.map((row, t) => (t >= from && t < to ? row.with(2, null) : row)),
    });
  const options = { from: dates[8], delistingReturn: -0.3 };

  test.each(['equal-weight', 'ledoit-wolf'])(
    'is neither traded by %s nor charged a delisting',
    async (name) => {
      const result = await backtest(
        closed(12, 14),
        baselines[name]({ maxWeight: 0.45, minWeight: 0.1 }),
        options,
      );
      const [before, first, second] = result.periods.slice(4, 7);
      expect(first.weights.C).toBeCloseTo(before.weights.C / (1 + before.return), 14);
      expect(second.weights.C).toBeCloseTo(first.weights.C / (1 + first.return), 14);
      expect(second.return).toBeCloseTo(
        sum(['A', 'B', 'C'].map((id, i) => second.weights[id] * draws[14][i])),
        14,
      );
      expect(summarise(result).missingReturns).toBe(0);
    },
  );

  test('becomes a delisting after two weeks, and is charged once', async () => {
    const { periods } = await backtest(closed(12, 99), baselines['equal-weight'](), options);
    expect(periods.filter(({ missingReturns }) => missingReturns).map(({ earned }) => earned)).toEqual([
      dates[21],
    ]);
    expect(periods.at(-1).weights).toEqual({ A: 0.5, B: 0.5 });
  });

  test('earns 0 in an estimate, as its next return spans the holiday', () => {
    expect(recentReturns(closed(12, 14)).scenarios[3 * 12 + 2]).toBe(0);
  });
});

test("the first row's return is earned if `from` asks for it", async () => {
  const result = await backtest(smallPanel(['A'], [[-0.5], [-0.5], [0.1]]), baselines['equal-weight'](), {
    from: '2000-01-31',
  });
  expect(summarise(result)).toMatchObject({ periods: 3, maxDrawdown: expect.closeTo(0.75, 14) });
  expect(result.periods[0].formed).toBe('1999-12-31');
});

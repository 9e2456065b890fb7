import { knownAt, largestAssets, sum } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import {
  backtest,
  baselines,
  estimators,
  InputError,
  latestWeights,
  optimised,
  panelOfReturns,
  summarise,
} from '../src/index.js';
import { characteristicPanel, smallPanel } from './panels.js';

const equal = baselines['equal-weight']();
const costs = { buyCost: 7.5, sellCost: 12.5 };
// prettier-ignore
const drifting = smallPanel(['A', 'B'], [[0, 0], [0.2, 0], [0, 0]]);

describe('accounting', () => {
  test('holdings drift to 6/11 and 5/11, and rebalancing buys and sells 1/22', async () => {
    const seen = [];
    const { periods } = await backtest(drifting, (past, held) => (seen.push(held), equal(past, held)), costs);
    expect(seen[0].ids).toEqual([]);
    expect(seen[1]).toEqual({
      ids: ['A', 'B'],
      weights: [expect.closeTo(6 / 11, 15), expect.closeTo(5 / 11, 15)],
    });
    expect(periods[0]).toMatchObject({
      formed: '2000-01-31',
      earned: '2000-02-29',
      turnover: 1,
      effectiveHoldings: 2,
    });
    expect(periods[0].return).toBeCloseTo(0.1 - 7.5e-4, 15);
    expect(periods[1].turnover).toBeCloseTo(2 / 22, 15);
    expect(periods[1].return).toBeCloseTo(-20e-4 / 22, 15);
  });

  test('a held asset with no return earns the delisting return, is counted, and is sold', async () => {
    // prettier-ignore
    const panel = smallPanel(['A', 'B'], [[0, 0], [0.1, null], [0.1, null]]);
    const result = await backtest(panel, equal, { delistingReturn: -0.3 });
    expect(result.periods[0].return).toBeCloseTo(-0.1, 15);
    expect(result.periods[1].weights).toEqual({ A: 1 });
    expect(summarise(result)).toMatchObject({ missingReturns: 1, turnover: expect.closeTo(0.7 / 0.9, 14) });
    expect((await backtest(panel, equal)).periods[0].return).toBeCloseTo(0.05, 15);
  });

  test('a crash out of the universe counts', async () => {
    // prettier-ignore
    const [panel, sizes] = [smallPanel(['A', 'B'], [[0, 0], [-0.9, 0], [0, 0]]), [[10, 5], [1, 5], [1, 5]]];
    const sections = panel.sections.map((section, t) => ({ ...section, size: Float64Array.from(sizes[t]) }));
    const { periods } = await backtest(largestAssets({ ...panel, sections }, 1), equal);
    expect(periods).toMatchObject([{ weights: { A: 1 }, return: -0.9 }, { weights: { B: 1 } }]);
    const weighted = await backtest({ ...panel, sections }, baselines['value-weight']());
    expect(weighted.periods[0].return).toBeCloseTo(-0.6, 15);
    await expect(backtest(panel, baselines['value-weight']())).rejects.toThrow('need sizes');
  });

  test('a date with nothing on offer is held through', async () => {
    const sections = drifting.sections.with(1, { members: new Int32Array(), values: new Float32Array() });
    const { periods } = await backtest({ ...drifting, sections }, equal);
    expect(periods[1]).toMatchObject({ turnover: 0, weights: { A: expect.closeTo(6 / 11, 15) } });
  });

  test.each([
    [1, 252],
    [7, 52],
    [30, 12],
  ])('dates %i days apart are annualised by %i', async (days, periodsPerYear) => {
    const dates = [0, 1, 2].map((t) => new Date(Date.UTC(2020, 0, 1 + t * days)).toISOString().slice(0, 10));
    const result = await backtest(
      panelOfReturns({ dates, ids: ['A'], returns: [[0], [0.01], [0.03]] }),
      equal,
    );
    expect(result.frequency.periodsPerYear).toBe(periodsPerYear);
    expect(summarise(result).sharpe).toBeCloseTo(Math.sqrt(2 * periodsPerYear), 12);
  });

  test('the result is plain data, whatever the assets are called', async () => {
    const result = await backtest({ ...drifting, assets: ['__proto__', 'constructor'] }, equal);
    expect(Object.keys(result.periods[0].weights)).toEqual(['__proto__', 'constructor']);
    expect(JSON.parse(JSON.stringify(result))).toEqual(result);
  });
});

describe.each(Object.keys(baselines))('%s', (name) => {
  const panel = characteristicPanel(1, 20, 48);
  const options = { from: '2000-06', ...costs };
  const strategy = (more = {}) => baselines[name]({ window: 24, ...more });
  const run = async (data, more = {}) => (await backtest(data, strategy(more), options)).periods;

  test('is invested and long-only while assets come and go, even with a window longer than the history', async () => {
    const periods = await run(panel, { window: 600 });
    expect(periods).toHaveLength(43);
    for (const period of periods) {
      expect(sum(Object.values(period.weights))).toBeCloseTo(1, 12);
      expect(Math.min(...Object.values(period.weights))).toBeGreaterThan(0);
      expect(Math.abs(period.return)).toBeLessThan(0.25);
    }
  });

  test('does not change when later months are cut off or replaced, or a later asset joins', async () => {
    const [whole, other] = [await run(panel), characteristicPanel(2, 20, 48)];
    expect(await run(knownAt(panel, 30))).toEqual(whole.slice(0, 26));

    const splice = (key) => panel[key].map((item, t) => (t > 30 ? other[key][t] : item));
    const sections = splice('sections').map(({ members, values, size }, t) => ({
      members: Int32Array.of(...(t > 30 ? [0] : []), ...members.map((asset) => asset + 1)),
      values: Float32Array.of(...(t > 30 ? [1, 1] : []), ...values),
      size: Float64Array.of(...(t > 30 ? [50] : []), ...size),
    }));
    const returns = splice('returns').map((row, t) => Float64Array.of(t > 30 ? 0.01 : NaN, ...row));
    const changed = await run({ ...panel, assets: ['A newcomer', ...panel.assets], sections, returns });
    expect(changed.slice(0, 26)).toEqual(whole.slice(0, 26));
    expect(changed[26].weights).toEqual(whole[26].weights);
    expect(changed[27].weights).not.toEqual(whole[27].weights);
  });

  test('gives as its latest weights those that a longer backtest forms on that date', async () => {
    const { held } = await backtest(knownAt(panel, 30), strategy(), options);
    const { date, ids, weights } = await latestWeights(knownAt(panel, 30), strategy(), held, costs);
    const nonZero = ids.map((id, i) => [id, weights[i]]).filter(([, weight]) => weight !== 0);
    expect((await run(panel))[26]).toMatchObject({ formed: date, weights: Object.fromEntries(nonZero) });
  });
});

describe('optimised strategies', () => {
  const panel = characteristicPanel(3, 12, 40, false);
  const run = (options, data = panel) =>
    backtest(
      data,
      optimised(async (past) => estimators.shrinkage({ window: 12 })(past), options),
      { from: '2001' },
    );

  test('trade less when told of costs, and within a turnover limit after the first purchase', async () => {
    const [free, charged] = [await run({}), await run({ buyCost: 200, sellCost: 200 })];
    expect(summarise(charged).turnover).toBeLessThan(0.6 * summarise(free).turnover);
    const { periods } = await run({ maxTurnover: 0.05 });
    expect(Math.max(...periods.slice(1).map(({ turnover }) => turnover))).toBeCloseTo(0.05, 12);
  });

  test('keep a group limit while its members come and go, and refuse an id that never exists', async () => {
    const ids = panel.assets.slice(0, 6);
    const { periods } = await run({ groups: [{ ids, max: 0.2 }] }, characteristicPanel(3, 12, 40));
    expect(Math.max(...periods.map(({ weights }) => sum(ids.map((id) => weights[id] ?? 0))))).toBeCloseTo(
      0.2,
      12,
    );
    await expect(run({ groups: [{ ids: ['typo'], max: 0.2 }] })).rejects.toThrow('no asset "typo"');
  });

  test('stop on the date of a failure', async () => {
    await expect(run({ maxWeight: 0.05 })).rejects.toThrow(/^On 2000-12-31: The upper bounds/);
    await expect(run({ maxWeight: 0.05 })).rejects.toThrow(InputError);
  });
});

describe('guards', () => {
  test.each([
    [{ ids: ['A', 'B'], weights: [NaN, 1] }, 'no finite number for "A"'],
    [{ ids: ['A', 'B'], weights: [0.5, 0.4] }, 'sum to 0.9'],
    [{ ids: ['A', 'C'], weights: [0.5, 0.5] }, '"C", which cannot be held'],
    [{ ids: ['A', 'B'], weights: [-5, 6] }, 'on 2000-02-29, so no wealth is left'],
  ])('a wrong portfolio stops the run (%#)', async (weights, message) => {
    await expect(backtest(drifting, () => weights)).rejects.toThrow(message);
  });

  test('from and to are the dates on which returns are earned', async () => {
    const panel = characteristicPanel(1, 3, 30, false);
    const { periods } = await backtest(panel, equal, { from: '2001', to: '2001-03' });
    expect(periods.map(({ earned }) => earned)).toEqual(['2001-01-31', '2001-02-28', '2001-03-31']);
    await expect(backtest(panel, equal, { from: '2030' })).rejects.toThrow('from 2000-02-29 to 2002-06-30');
  });

  test('a last date with no returns yet is not scored', async () => {
    const returns = drifting.returns.with(2, Float64Array.of(NaN, NaN));
    expect((await backtest({ ...drifting, returns }, equal)).periods).toHaveLength(1);
  });

  test('reports progress and can be stopped', async () => {
    const controller = new AbortController();
    const seen = [];
    const onProgress = (progress) => (seen.push(progress), controller.abort());
    await expect(backtest(drifting, equal, { onProgress, signal: controller.signal })).rejects.toThrow(
      'aborted',
    );
    expect(seen).toEqual([{ stage: 'backtest', done: 1, total: 2 }]);
  });

  test('a table of returns is sorted by id, and checked', () => {
    expect(smallPanel(['B', 'A'], [[1, 2]])).toMatchObject({
      assets: ['A', 'B'],
      returns: [Float64Array.of(2, 1)],
    });
    expect(() => smallPanel(['A', 'A'], [[1, 2]])).toThrow('"A" more than once');
    expect(() => smallPanel(['A', 'B'], [[1]])).toThrow('1 rows of 2');
    const twice = { dates: ['2020-01-31', '2020-01-31'], ids: ['A'], returns: [[0], [0]] };
    expect(() => panelOfReturns(twice)).toThrow('must ascend');
  });
});

import {
  fourierAngles,
  pickSettings,
  Random,
  selectCharacteristics,
  selectRows,
  slicePanel,
} from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fitSdf, managedFactors, sdfCurve, sdfDraw, sdfWeights } from '../src/index.js';
import { rankCharacteristics } from '../src/features/ranks.js';
import { factorSettings, fitSettings, weightSettings } from '../src/settings.js';
import { expectClose, expectSeriesClose, inner, l1, tableOf } from './oracles.js';

const { panel } = simulateMarket({ assets: 90, months: 36, characteristics: 10, relevant: 5 });
const small = {
  window: 12,
  complexity: [0.5, 1, 4, 50],
  draws: 2,
  threads: 1,
  ridge: [0.1],
  components: [2],
};
const find = (curve, name) => curve.strategies.find((strategy) => strategy.name === name);

function slowRanks(column) {
  const known = column.filter((value) => !Number.isNaN(value));
  return column.map((value) => {
    if (Number.isNaN(value) || known.length === 1) return 0;
    const [below, tied] = [known.filter((x) => x < value).length, known.filter((x) => x === value).length];
    return (below + (tied - 1) / 2) / (known.length - 1) - 0.5;
  });
}

test('ranks run from -0.5 to 0.5, share ties and put missing values at 0', () => {
  const value = fc.oneof(fc.float(), fc.constantFrom(NaN, 0, -0, 1, -1));
  fc.assert(
    fc.property(fc.array(value, { minLength: 1, maxLength: 40 }), (column) => {
      const section = { members: Int32Array.from(column.keys()), values: Float32Array.from(column) };
      expect([...rankCharacteristics(section)]).toEqual(
        slowRanks(column).map((rank) => expect.closeTo(rank, 6)),
      );
    }),
    { seed: 1 },
  );
});

describe.each(['cosine', 'pairs', 'product'])('%s features', (featureMap) => {
  // Some dates have a few assets and others hundreds, so the engine's shapes change.
  const wide = simulateMarket({ assets: 700, months: 5, characteristics: 6 }).panel;
  const counts = [3, 700, 300, 64, 65, 0];
  const sections = wide.sections.map((section, t) => selectRows(section, [...Array(counts[t]).keys()]));
  const changing = { ...wide, sections };
  const options = { featureMap, window: 2, maxMissing: 1, threads: 1, seed: 4, draw: 3 };

  test('match their formula in float64', async () => {
    const { returns } = await managedFactors(changing, { ...options, features: 4200 });
    const bandwidths = [0.5, 0.6, 0.7, 0.8, 0.9, 1];
    const [random, turn] = [new Random(4, 'features', 3), new Random(4, 'bandwidth', 3).integer(6)];
    const tile = (k) => fourierAngles(random, 128, 6, [bandwidths[(turn + k) % 6] * Math.SQRT1_2]);
    const angles =
      featureMap === 'product'
        ? Float64Array.of(...tile(0), ...tile(1))
        : fourierAngles(random, 4200, 6, bandwidths);
    const angle = (row, z, phase = 1) => inner([...z, phase], angles.subarray(7 * row));
    const feature = {
      cosine: (p, z) => Math.cos(angle(p, z)),
      pairs: (p, z) => (p % 2 ? Math.sin : Math.cos)(angle(p >> 1, z, 0)),
      product(p, z) {
        const [from, n] = [128 * (p >> 12), p % 4096];
        return Math.cos(angle(from + (n % 64), z) + angle(from + 64 + ((n + (n >> 6)) % 64), z));
      },
    }[featureMap];
    const sampled = [0, 1, 2, 63, 64, 511, 512, 1023, 1024, 1025, 4095, 4096, 4199];
    returns.forEach((row, t) => {
      const ranks = rankCharacteristics(sections[t]);
      const expected = sampled.map((p) => {
        const terms = Array.from(sections[t].members, (_, i) =>
          feature(
            p,
            [0, 1, 2, 3, 4, 5].map((j) => ranks[j * counts[t] + i]),
          ),
        );
        return (
          inner(
            terms,
            Array.from(sections[t].members, (asset) => wide.returns[t + 1][asset]),
          ) / Math.sqrt(counts[t])
        );
      });
      expectSeriesClose(
        sampled.map((p) => row[p]),
        expected,
        3e-5,
      );
    });
  });

  test('are nested, and the same to the bit on two threads', async () => {
    const many = await managedFactors(changing, { ...options, features: 8200 });
    const few = await managedFactors(changing, { ...options, features: 7 });
    few.returns.forEach((row, t) => expectSeriesClose(row, many.returns[t].subarray(0, 7)));
    expect(await managedFactors(changing, { ...options, features: 8200, threads: 2 })).toEqual(many);
  });

  test("give stock weights that earn the SDF's return", async () => {
    const curve = await sdfCurve(panel, { ...small, featureMap, complexity: [400] });
    for (const { name, weights } of curve.holdings) {
      const earned = weights.map(({ date, ids, weights }) => {
        const next = panel.returns[panel.dates.indexOf(date) + 1];
        return inner(
          weights,
          ids.map((id) => next[panel.assets.indexOf(id)]),
        );
      });
      expectSeriesClose(earned, find(curve, name).returns, 1e-4);
    }
  });
});

test('a draw is the fit of its own managed factors', async () => {
  const { tracks } = await sdfDraw(panel, { ...small, draw: 2 });
  const all = await managedFactors(panel, { ...pickSettings(factorSettings, small), draw: 2, features: 600 });
  for (const features of [6, 48, 600]) {
    const table = tableOf(all.returns.map((row) => row.subarray(0, features)));
    for (const strategy of (
      await fitSdf(table, { ...pickSettings(fitSettings, small), components: features === 600 ? [2] : [] })
    ).strategies) {
      const track = tracks.find((other) => other.features === features && other.estimator === strategy.name);
      expectSeriesClose(track.returns, strategy.returns, 1e-8);
      expectClose(track.pricingError, strategy.pricingError);
      if (strategy.meanGap) expectClose(track.meanGap.alignment, strategy.meanGap.alignment);
    }
  }
});

test('in every window the l1 norm never rises with more features, and support never exceeds the window', async () => {
  let before;
  for (const complexity of [1.5, 3, 20, 300]) {
    const { loadings } = await sdfDraw(panel, { ...small, complexity: [complexity] });
    const norms = loadings.map(({ values }) => l1(values));
    before?.forEach((norm, t) => expect(norms[t]).toBeLessThanOrEqual(norm * (1 + 1e-6)));
    for (const { indices } of loadings) expect(indices.length).toBeLessThanOrEqual(12);
    before = norms;
  }
});

test('features of one characteristic are not fitted to their rounding errors', async () => {
  const { tracks } = await sdfDraw(panel, { ...small, maxCharacteristics: 1, complexity: [20] });
  expect(tracks[0].certificates.leastSquaresWindows).toBe(24);
  expect(tracks[0].selection.support).toBeLessThan(8);
});

describe('nothing sees the future', () => {
  const options = { ...small, maxCharacteristics: 6, maxMissing: 0.1, sizeGroup: 'large' };
  const cut = 13;

  test('scrambling later returns, characteristics, sizes and members changes nothing earlier', async () => {
    const random = new Random(1, 'scramble');
    const sections = panel.sections.map((section, t) => {
      if (t <= cut) return section;
      const { members, values, size } = selectRows(
        section,
        [...section.members.keys()].filter((i) => i % 3),
      );
      // The columns chosen from the past now have the most missing values.
      const patchy = values.map((_, at) => (at % 10 < 6 && random.uniform() < 0.1 ? NaN : random.normal()));
      return { members, values: patchy, size: size.map(() => random.uniform()) };
    });
    const returns = panel.returns.map((row, t) =>
      t <= cut ? row : row.map(() => (random.uniform() < 0.1 ? NaN : random.normal() / 10)),
    );
    const [real, scrambled] = [
      await sdfCurve(panel, options),
      await sdfCurve({ ...panel, sections, returns }, options),
    ];
    expect(real.dates[0]).toBe(panel.dates[cut]);
    expect(scrambled.characteristics).toEqual(real.characteristics);
    real.strategies.forEach(({ returns }, k) => {
      expect(scrambled.strategies[k].returns[0]).toBe(returns[0]);
      expect(scrambled.strategies[k].returns[1]).not.toBe(returns[1]);
    });
    real.holdings.forEach(({ weights }, k) =>
      expect(scrambled.holdings[k].weights.slice(0, 2)).toEqual(weights.slice(0, 2)),
    );
  });

  test('cutting the panel off changes nothing earlier, and the latest weights need no next return', async () => {
    const [whole, part] = [await sdfCurve(panel, options), await sdfCurve(slicePanel(panel, 0, 25), options)];
    whole.strategies.forEach(({ returns }, k) =>
      expect(part.strategies[k].returns).toEqual(returns.slice(0, 12)),
    );
    expect(part.holdings[0].weights).toEqual(whole.holdings[0].weights.slice(0, 13));

    const highest = { ...pickSettings(weightSettings, options), complexity: 50 };
    const latest = await sdfWeights(slicePanel(panel, 0, 25), highest);
    expect(await sdfWeights(panel, { ...highest, date: '2002-01' })).toEqual(latest);
    latest.forEach(({ name, date, ids, weights }, k) => {
      expect({ name: whole.holdings[k].name, ...whole.holdings[k].weights[12] }).toMatchObject({
        name,
        date,
        ids,
      });
      expectSeriesClose(weights, whole.holdings[k].weights[12].weights);
    });
  });
});

test('the characteristics with the fewest missing values are kept, then rows that lack too many are dropped', async () => {
  const sections = panel.sections.map((section) => ({
    ...section,
    values: section.values.map((value, at) =>
      at % 10 === 2 || at < 4 || (at >= 10 && at < 13) ? NaN : value || 0,
    ),
  }));
  const curve = await sdfCurve({ ...panel, sections }, { ...small, maxCharacteristics: 9 });
  expect(curve.characteristics).toEqual(panel.characteristics.toSpliced(2, 1));
  // The first row lacks 3 of 9, and the second 2 of 9.
  expect(curve.assets).toBe(89);
});

test('an asset with no next return earns the delisting return, and is counted', async () => {
  const withReturn = (value) => ({
    ...panel,
    returns: panel.returns.with(20, panel.returns[20].with(panel.sections[19].members[5], value)),
  });
  const gone = await sdfCurve(withReturn(NaN), { ...small, delistingReturn: -0.3 });
  const crashed = await sdfCurve(withReturn(-0.3), small);
  expect([gone.missingReturns, crashed.missingReturns]).toEqual([1, 0]);
  expect(gone.strategies).toEqual(crashed.strategies);
});

test('the curve averages its draws both ways, and finds the crossover', async () => {
  const draws = [await sdfDraw(panel, { ...small, draw: 1 }), await sdfDraw(panel, { ...small, draw: 2 })];
  const series = draws.map(({ tracks }) =>
    tracks.find((track) => track.estimator === 'ridgeless' && track.complexity === 4),
  );
  const strategy = find(await sdfCurve(panel, small), 'ridgeless-c4');
  expectSeriesClose(
    strategy.returns,
    series[0].returns.map((value, t) => (value + series[1].returns[t]) / 2),
    1e-12,
  );
  expectClose(
    strategy.overDraws.pricingError.mean,
    (series[0].pricingError + series[1].pricingError) / 2,
    1e-12,
  );

  const crossoverIf = async (aheadAt) => {
    const bonus = ({ estimator, complexity }) =>
      estimator === 'basis-pursuit' && aheadAt.includes(complexity) ? 1 : 0;
    const tracks = draws[0].tracks.map((track) => ({
      ...track,
      returns: series[0].returns.map((r) => r + bonus(track)),
    }));
    return (await sdfCurve(panel, { ...small, runDraws: async () => [{ ...draws[0], tracks }] })).crossover;
  };
  expect(await crossoverIf([0.5, 4, 50])).toEqual({ overDraws: 4, meanPortfolio: 4 });
  expect(await crossoverIf([4])).toEqual({ overDraws: null, meanPortfolio: null });
});

test('costs are charged on trades from drifted positions, and size groups add up', async () => {
  const curve = await sdfCurve(panel, { ...small, buyCost: 10, sellCost: 30 });
  const [{ name, weights, net, turnover, sizeGroups }] = curve.holdings;
  let drifted = new Map();
  const periods = weights.map(({ date, ids, weights }) => {
    const wanted = new Map(ids.map((id, i) => [id, weights[i]]));
    const trades = panel.assets.map((id) => (wanted.get(id) ?? 0) - (drifted.get(id) ?? 0));
    const next = panel.returns[panel.dates.indexOf(date) + 1];
    drifted = new Map(ids.map((id, i) => [id, weights[i] * (1 + next[panel.assets.indexOf(id)])]));
    return {
      cost: l1(trades.map((trade) => trade * (trade > 0 ? 0.001 : 0.003))),
      share: l1(trades) / l1(weights),
    };
  });
  const { mean } = find(curve, name);
  expect(net.mean).toBeCloseTo(mean - l1(periods.map(({ cost }) => cost)) / 24, 4);
  expectClose(turnover, l1(periods.slice(1).map(({ share }) => share)) / 23, 1e-10);
  expect(sizeGroups.reduce((total, group) => total + group.mean, 0)).toBeCloseTo(mean, 4);
});

test('wrong input is refused before any work, and a signal stops the work', async () => {
  await expect(sdfCurve(panel, { ...small, complexity: [1e6] })).rejects.toThrow(/limit is 1000000/);
  await expect(sdfCurve(panel, { ...small, complexity: [8e4], drawsAtOnce: 1e5 })).rejects.toThrow(
    /GB.*Lower `threads`/,
  );
  await expect(sdfCurve(selectCharacteristics(panel, []), small)).rejects.toThrow(/no characteristics/);
  await expect(sdfWeights(panel, { window: 12, complexity: 2, date: '2000-05' })).rejects.toThrow(
    /No weights/,
  );
  const hole = {
    ...panel,
    returns: panel.returns.with(
      20,
      panel.returns[20].map(() => NaN),
    ),
  };
  await expect(sdfCurve(hole, small)).rejects.toThrow(/has a return on 2001-09-30/);
  const controller = new AbortController();
  const onProgress = ({ done }) => done > 0.5 && controller.abort();
  await expect(sdfCurve(panel, { ...small, signal: controller.signal, onProgress })).rejects.toThrow(
    /aborted/,
  );
});

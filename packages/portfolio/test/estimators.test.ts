import { correlation, knownAt, mean, Random, standardDeviation, standardise, sum } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import {
  estimators,
  exponential,
  jamesStein,
  recentReturns,
  sampleMoments,
  shrinkage,
} from '../src/index.js';
import { characteristicPanel, smallPanel } from './panels.js';
import { farthest, marketScenarios, names } from './problems.js';

const sample = { ids: ['A', 'B'], scenarios: [0.1, 0, -0.1, 0.2, 0.3, 0.1] };

describe('moments of a sample', () => {
  test("the sample moments and the paper's shrinkage, by hand", () => {
    expect(farthest(sampleMoments(sample).covariance, [0.04, -0.01, -0.01, 0.01])).toBeLessThan(1e-16);
    const shrunk = shrinkage(sample);
    expect(farthest(shrunk.covariance, [0.0385, -0.009, -0.009, 0.0115])).toBeLessThan(1e-16);
    expect(farthest(shrunk.mean, [0.1, 0.1])).toBeLessThan(1e-16);
  });

  test('exponential weights of 1, 2 and 4, by hand, and even weights in the limit', () => {
    const { mean: means, covariance } = exponential(sample, { halfLife: 1 });
    expect(means[0]).toBeCloseTo(1.1 / 7, 15);
    expect(covariance[0]).toBeCloseTo((0.39 / 7 - (1.1 / 7) ** 2) / (1 - 21 / 49), 15);
    const even = exponential(sample, { halfLife: 1e15 });
    expect(farthest(even.covariance, sampleMoments(sample).covariance)).toBeLessThan(1e-14);
  });

  test('James-Stein shrinks by about the share of the spread that is noise, and beats the sample mean', () => {
    const random = new Random(1);
    const truth = random.normals(400).map((value) => 0.01 * value);
    const common = random.normals(64);
    const scenarios = random
      .normals(64 * 400)
      .map((e, at) => truth[at % 400] + 0.1 * common[Math.floor(at / 400)] + 0.08 * e);
    const [shrunk, plain] = [jamesStein, sampleMoments].map((estimate) =>
      estimate({ ids: names(400), scenarios }),
    );
    const error = ({ mean: means }) => standardDeviation(means.map((value, i) => value - truth[i]));
    expect(Math.abs(shrunk.intensity - 0.5)).toBeLessThan(0.08);
    expect(error(shrunk) / error(plain)).toBeLessThan(0.78);
    expect(mean(shrunk.mean)).toBeCloseTo(mean(plain.mean), 15);
  });

  test('the James-Stein intensity stays within 0 and 1', () => {
    const alike = [0.1, -0.1, 0.2, -0.2, 0.3, -0.1, 0.1, -0.2, 0.2, -0.299];
    expect(jamesStein({ ids: names(5), scenarios: alike }).intensity).toBe(1);
    expect(jamesStein(sample).intensity).toBe(0);
  });

  test('a gap or a single row is refused', () => {
    for (const estimate of [sampleMoments, shrinkage, jamesStein, exponential]) {
      expect(() => estimate({ ...sample, scenarios: [0.1, 0, NaN, 0.2] })).toThrow(/Scenario 2 .* "A"/);
      expect(() => estimate({ ...sample, scenarios: [0.1, 0] })).toThrow('two or more');
    }
  });
});

describe('the window of returns', () => {
  const rows = Array.from({ length: 12 }, (_, t) => [t / 100, t < 8 ? null : 0.05 - t / 200]);
  const panel = smallPanel(['old', 'young'], rows);
  const ofOld = (options) => [
    ...recentReturns(
      smallPanel(
        ['old'],
        rows.map(([old]) => [old]),
      ),
      options,
    ).scenarios,
  ];

  test('rolls or expands, and may be longer than the history', () => {
    expect(ofOld({ window: 3 })).toEqual([0.09, 0.1, 0.11]);
    expect(ofOld({ window: 3, expanding: true })).toHaveLength(12);
    expect(ofOld({ window: 600 })).toHaveLength(12);
  });

  test('leaves an asset out until it has enough history', () => {
    expect(recentReturns(knownAt(panel, 10), { window: 8 }).ids).toEqual(['old']);
    expect(recentReturns(panel, { window: 8 }).ids).toEqual(['old', 'young']);
    expect(recentReturns(panel, { window: 8, minHistory: 8 }).ids).toEqual(['old']);
    expect(() => recentReturns(knownAt(panel, 0))).toThrow('Start later with `from`');
    expect(() => recentReturns(panel, { window: 8, minHistory: 9 })).toThrow('cannot exceed');
  });

  test('a gap is neither a zero nor shifted across', () => {
    const market = [0.05, -0.03, 0.02, -0.06, 0.01, 0.04];
    const twin = market.map((value, t) => [value, t === 2 ? null : 0.1 + value]);
    const { mean: means, covariance } = sampleMoments(recentReturns(smallPanel(['A', 'B'], twin)));
    expect(means[1]).toBeCloseTo(0.1 + (sum(market) - 0.02) / 5, 15);
    expect(covariance[1] / Math.sqrt(covariance[0] * covariance[3])).toBeGreaterThan(0.97);
  });

  test('a short history makes an asset look neither calmer nor less correlated', () => {
    const [assets, months] = [200, 600];
    const returns = marketScenarios(new Random(2), assets, months);
    const estimate = (isGap) => {
      const table = Array.from({ length: months }, (_, t) =>
        names(assets).map((_, i) => (isGap(t, i) ? null : returns[t * assets + i])),
      );
      const { covariance } = estimators.empirical({ window: months })(smallPanel(names(assets), table));
      const young = [...Array(50).keys()];
      const withOld = young.map((i) => mean(covariance.subarray(i * assets + 50, (i + 1) * assets)));
      return [mean(young.map((i) => covariance[i * assets + i])), mean(withOld)];
    };
    const [whole, halved] = [estimate(() => false), estimate((t, i) => i < 50 && t < months / 2)];
    for (const k of [0, 1]) expect(Math.abs(halved[k] / whole[k] - 1)).toBeLessThan(0.06);
  });
});

describe('the factor model', () => {
  test('recovers the premium, the common risks and the specific risk', () => {
    const panel = characteristicPanel(1, 150, 240, false);
    const { mean: means, covariance } = estimators['factor-model']({ window: 240 })(panel);
    const scores = standardise(panel.sections[239]);
    const [premium, style] = [0, 1].map((k) => scores.filter((_, at) => at % 2 === k));
    expect(correlation(means, premium)).toBeGreaterThan(0.95);
    expect(standardDeviation(means)).toBeCloseTo(0.01, 2.7);
    const truth = covariance.map((_, at) => {
      const [i, j] = [Math.floor(at / 150), at % 150];
      return 0.04 ** 2 + 0.02 ** 2 * style[i] * style[j] + (i === j ? 0.05 ** 2 : 0);
    });
    expect(correlation(covariance, truth)).toBeGreaterThan(0.98);
    expect(Math.abs(mean(means.map((_, i) => covariance[151 * i] / truth[151 * i])) - 1)).toBeLessThan(0.1);
  });

  test('keeps the level of risk with more characteristics than assets', () => {
    const panel = characteristicPanel(1, 40, 120, false);
    const random = new Random(3);
    const sections = panel.sections.map((section) => ({
      ...section,
      values: Float32Array.from(random.normals(40 * 80)),
    }));
    const noisy = { ...panel, characteristics: names(80), sections };
    const { mean: means, covariance } = estimators['factor-model']({ window: 120 })(noisy);
    const variance = mean(means.map((_, i) => covariance[41 * i]));
    expect(
      Math.abs(variance / standardDeviation(panel.returns.flatMap((row) => [...row])) ** 2 - 1),
    ).toBeLessThan(0.1);
    expect(standardDeviation(means)).toBeLessThan(0.001);
  });

  test('gives the same forecast whatever it was asked before, and needs characteristics', () => {
    const [first, second] = [characteristicPanel(1, 20, 30), characteristicPanel(2, 20, 30)];
    const changed = { ...first, returns: second.returns };
    const reused = estimators['factor-model']();
    reused(first);
    expect(reused(changed)).toEqual(estimators['factor-model']()(changed));
    expect(() => reused(smallPanel(['A'], [[0], [0]]))).toThrow('needs characteristics');
  });
});

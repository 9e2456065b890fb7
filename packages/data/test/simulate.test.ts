import { correlation, dot, mean, memberIds, matVec, nextReturns, standardDeviation } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import { simulateMarket } from '../src/index.js';

const column = (panel, t, name) => {
  const width = panel.characteristics.length;
  const j = panel.characteristics.indexOf(name);
  return Array.from(panel.sections[t].members, (_, i) => panel.sections[t].values[i * width + j]);
};
const correlationOfKnown = (x, y) => {
  const known = (_, i) => !Number.isNaN(x[i] + y[i]);
  return correlation(x.filter(known), y.filter(known));
};

describe('the true moments', () => {
  const portfolios = {
    'one stock': (n) => new Float64Array(n).fill(1, 0, 1),
    'equal weight': (n) => new Float64Array(n).fill(1 / n),
    'long and short': (n) => Float64Array.from({ length: n }, (_, i) => (i % 2 ? 1 : -1)),
    'weighted by mean': (n, truth) => truth.mean.map((value) => value - 0.006),
  };
  const scores = Object.fromEntries(Object.keys(portfolios).map((name) => [name, []]));
  for (let seed = 0; seed < 30; seed++) {
    const { panel, truth } = simulateMarket({ assets: 10, months: 1200, characteristics: 0, seed });
    for (let t = 0; t < 1200; t++) {
      const moments = truth(t);
      for (const [name, weigh] of Object.entries(portfolios)) {
        const w = weigh(10, moments);
        const surprise = dot(w, nextReturns(panel, t)) - dot(w, moments.mean);
        scores[name].push(surprise / Math.sqrt(dot(w, matVec(moments.covariance, w))));
      }
    }
  }

  // Over 36,000 months the standard errors are 0.005 for the mean and about 0.006 for the deviation.
  test.each(Object.keys(portfolios))('standardise the returns of %s', (name) => {
    expect(Math.abs(mean(scores[name]))).toBeLessThan(0.018);
    expect(Math.abs(standardDeviation(scores[name]) - 1)).toBeLessThan(0.02);
  });

  test('have fat tails', () => {
    expect(mean(scores['equal weight'].map((z) => z ** 4))).toBeGreaterThan(4);
  });
});

describe('the market', () => {
  const { panel, truth, relevant } = simulateMarket({ months: 120, characteristics: 40 });

  test('has realistic levels', () => {
    const months = Array.from({ length: 120 }, (_, t) => truth(t));
    expect(mean(months.map((month) => standardDeviation(month.mean)))).toBeCloseTo(0.005, 3);
    const utility = mean(months.map((month) => mean(month.mean) - 50 * mean(month.covariance)));
    expect(utility).toBeGreaterThan(-0.1);
    expect(utility).toBeLessThan(-0.08);
    expect(panel.returns.some((returns) => returns.some((value) => value <= -1))).toBe(false);
  });

  test('lists a stock for each that leaves, and pays every member', () => {
    expect(panel.assets.length).toBeGreaterThan(300);
    expect(panel.assets).toEqual(panel.assets.toSorted());
    for (let t = 0; t < 120; t++) {
      expect(truth(t).ids).toEqual(memberIds(panel, t));
      expect(nextReturns(panel, t).filter(Number.isFinite)).toHaveLength(200);
    }
    expect(panel.sections[120].members).toHaveLength(0);
    expect(() => truth(120)).toThrow(/months 0 to 119/);
  });

  test('puts the relevant characteristics first, and noise in clusters', () => {
    expect(relevant).toEqual(panel.characteristics.slice(0, 9));
    const pooled = (name) => [0, 40, 80, 119].flatMap((t) => column(panel, t, name));
    const means = [0, 40, 80, 119].flatMap((t) => [...truth(t).mean]);
    expect(correlationOfKnown(pooled('signal_1'), means)).toBeGreaterThan(0.55);
    expect(Math.abs(correlationOfKnown(pooled('noise_1'), means))).toBeLessThan(0.12);
    expect(correlationOfKnown(pooled('noise_1'), pooled('noise_14'))).toBeGreaterThan(0.18);
    expect(pooled('beta').some(Number.isNaN)).toBe(true);
  });

  test('has the same returns whatever the number of characteristics, and others for another seed', () => {
    expect(simulateMarket({ months: 120, characteristics: 3 }).panel.returns).toEqual(panel.returns);
    expect(simulateMarket({ months: 1, seed: 2 }).panel.returns[1][0]).not.toBe(panel.returns[1][0]);
  });

  test('refuses a size past its limit', () => {
    expect(() => simulateMarket({ assets: 10_000, months: 1200, characteristics: 400 })).toThrow(/billion/);
  });
});

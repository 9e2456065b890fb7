// What it takes to hold an SDF's portfolio.
import { checkFlat, driftWeights, mean, performance, sum, tradingCost } from '@factorlab/core';
import type { Costs, Performance } from '@factorlab/core';
import { HELD_ESTIMATORS } from '../estimation/rolling.js';
import { SIZE_GROUPS, sizeGroups, type Universe } from '../panel/universe.js';
import { averageOf, l1Norm } from '../vectors.js';

/** Positions formed on one date, on the SDF's own scale: they earn its return. */
export interface StockWeights {
  date: string;
  ids: string[];
  weights: Float64Array;
}

export interface Holding {
  /** The mean sum of the weights' absolute values, and of the weights. */
  grossExposure: number;
  netExposure: number;
  /** Purchases plus sales in a period, as a share of the gross exposure. The opening purchase is left out. */
  turnover: number;
  /** After the costs of all trades, the opening purchase included. */
  net: Performance;
  /** What each third of the assets, by size, contributes. Their means add up to the SDF's. */
  sizeGroups?: (Pick<Performance, 'mean' | 'sharpe' | 'sharpeStandardError'> & {
    group: string;
    shareOfExposure: number;
  })[];
}

/** `weights` start on the date before the first score. */
export function describeHolding(
  universe: Universe,
  weights: StockWeights[],
  costs: Costs,
  periodsPerYear: number,
) {
  const trades = new Float64Array(universe.panel.assets.length);
  const periods = weights.slice(0, universe.last - universe.first + 1).map(({ weights }, k) => {
    const section = universe.section(universe.first - 1 + k);
    const { returns } = universe.nextReturns(universe.first - 1 + k, section);
    section.members.forEach((asset, i) => (trades[asset] += weights[i]));
    const { bought, sold, cost } = tradingCost(trades, costs);
    trades.fill(0);
    driftWeights(weights, returns).forEach((weight, i) => (trades[section.members[i]] = -weight));

    const earned = weights.map((weight, i) => weight * returns[i]);
    const gross = l1Norm(weights);
    const groups = sizeGroups(section)?.map((rows) => ({
      earned: sum(rows.map((i) => earned[i])),
      share: sum(rows.map((i) => Math.abs(weights[i]))) / gross,
    }));
    return {
      gross,
      net: sum(weights),
      turnover: (bought + sold) / gross,
      afterCosts: sum(earned) - cost,
      groups,
    };
  });

  const byGroup = periods.map(({ groups }) => groups).filter((groups) => groups !== undefined);
  const describeGroup = (group: string, g: number) => {
    const earned = byGroup.map((groups) => groups[g].earned);
    const { mean: average, sharpe, sharpeStandardError } = performance(earned, periodsPerYear);
    const shareOfExposure = mean(byGroup.map((groups) => groups[g].share));
    return { group, shareOfExposure, mean: average, sharpe, sharpeStandardError };
  };
  const netReturns = periods.map(({ afterCosts }) => afterCosts);
  return {
    grossExposure: mean(periods.map(({ gross }) => gross)),
    netExposure: mean(periods.map(({ net }) => net)),
    turnover: mean(periods.slice(1).map(({ turnover }) => turnover)),
    net: performance(netReturns, periodsPerYear),
    ...(byGroup.length === periods.length && { sizeGroups: SIZE_GROUPS.map(describeGroup) }),
  } satisfies Holding;
}

/** Each held estimator's mean weights over draws, on each date from position `first` on. */
export function meanWeights(
  universe: Universe,
  first: number,
  draws: Float32Array[][][],
  complexity: number,
) {
  const { dates, assets } = universe.panel;
  return HELD_ESTIMATORS.map((estimator, k) => ({
    name: `${estimator}-c${complexity}`,
    weights: draws[0].map((_, t): StockWeights => {
      const ids = Array.from(universe.section(first + t).members, (asset) => assets[asset]);
      const drawn = draws.map((draw) => draw[t][k]);
      for (const weights of drawn) checkFlat(weights, `A draw's weights on ${dates[first + t]}`, ids.length);
      return { date: dates[first + t], ids, weights: averageOf(drawn) };
    }),
  }));
}

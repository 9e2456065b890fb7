// What it takes to hold an SDF's portfolio.
import { mean, performance, sum, type Performance } from '@factorlab/core';
import { averageOf } from '../estimation/factor-history.js';
import { SIZE_GROUPS, sizeGroups, type Universe } from '../panel/universe.js';

/** Positions formed on one date, on the SDF's own scale: they earn its return. */
export interface Weights {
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

const l1Norm = (values: Float64Array) => sum(values.map(Math.abs));

/** `weights` start on the date before the first score. */
export function describeHolding(
  universe: Universe,
  weights: readonly Weights[],
  { buyCost, sellCost }: { buyCost: number; sellCost: number },
  periodsPerYear: number,
): Holding {
  const trades = new Float64Array(universe.panel.assets.length);
  const periods = weights.slice(0, universe.last - universe.first + 1).map(({ weights }, k) => {
    const section = universe.section(universe.first - 1 + k);
    const { returns } = universe.nextReturns(universe.first - 1 + k, section);
    section.members.forEach((asset, i) => (trades[asset] += weights[i]));
    const [traded, netPurchases] = [l1Norm(trades), sum(trades)];
    const cost = (buyCost * (traded + netPurchases) + sellCost * (traded - netPurchases)) / 2 / 10_000;
    // Positions drift with their returns. They are not shares of wealth, so they are not rescaled to it.
    trades.fill(0);
    section.members.forEach((asset, i) => (trades[asset] = -weights[i] * (1 + returns[i])));

    const earned = weights.map((weight, i) => weight * returns[i]);
    const gross = l1Norm(weights);
    const groups = sizeGroups(section)?.map((rows) => ({
      earned: sum(rows.map((i) => earned[i])),
      share: sum(rows.map((i) => Math.abs(weights[i]))) / gross,
    }));
    return { gross, net: sum(weights), turnover: traded / gross, afterCosts: sum(earned) - cost, groups };
  });

  const byGroup = periods.map(({ groups }) => groups).filter((groups) => groups !== undefined);
  const describeGroup = (group: string, g: number) => {
    const earned = byGroup.map((groups) => groups[g].earned);
    const { mean: average, sharpe, sharpeStandardError } = performance(earned, periodsPerYear);
    const shareOfExposure = mean(byGroup.map((groups) => groups[g].share));
    return { group, shareOfExposure, mean: average, sharpe, sharpeStandardError };
  };
  return {
    grossExposure: mean(periods.map(({ gross }) => gross)),
    netExposure: mean(periods.map(({ net }) => net)),
    turnover: mean(periods.slice(1).map(({ turnover }) => turnover)),
    net: performance(
      periods.map(({ afterCosts }) => afterCosts),
      periodsPerYear,
    ),
    ...(byGroup.length === periods.length && { sizeGroups: SIZE_GROUPS.map(describeGroup) }),
  };
}

/** The mean over draws of the weights formed on the date at position `t`. */
export function averageWeights(universe: Universe, t: number, draws: readonly ArrayLike<number>[]): Weights {
  const { dates, assets } = universe.panel;
  return {
    date: dates[t],
    ids: Array.from(universe.section(t).members, (asset) => assets[asset]),
    weights: averageOf(draws),
  };
}

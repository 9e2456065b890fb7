export const BASIS_POINT = 1e-4;

/** Proportional transaction costs, in basis points of the amount traded. */
export interface Costs {
  buyCost: number;
  sellCost: number;
}

/** The amounts bought and sold by these changes of weight, and their cost. Turnover is `bought + sold`. */
export function tradingCost(changes: Iterable<number>, { buyCost, sellCost }: Costs) {
  let bought = 0;
  let sold = 0;
  for (const change of changes) {
    if (change > 0) bought += change;
    else sold -= change;
  }
  return { bought, sold, cost: (buyCost * bought + sellCost * sold) * BASIS_POINT };
}

/**
 * Weights after a period's returns: w (1 + r) / (1 + `portfolioReturn`). Give w'r to keep them shares of wealth, and
 * leave it out for positions on a fixed scale, such as an SDF's.
 */
export function driftWeights(weights: ArrayLike<number>, returns: ArrayLike<number>, portfolioReturn = 0) {
  const drifted = new Float64Array(weights);
  for (let i = 0; i < drifted.length; i++)
    drifted[i] = (drifted[i] * (1 + returns[i])) / (1 + portfolioReturn);
  return drifted;
}

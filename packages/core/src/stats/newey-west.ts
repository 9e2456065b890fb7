/** Newey and West's rule for the number of lags: 4 (n / 100)^(2/9). */
export function neweyWestLags(periods: number): number {
  return Math.floor(4 * (periods / 100) ** (2 / 9));
}

/**
 * Newey and West's standard error of an estimate whose error is the sum of `influence`. Bartlett's weights are those
 * of a squared moving sum, so the cost does not grow with `lags` times the periods.
 */
export function neweyWest(influence: Float64Array, lags: number): number {
  let movingSum = 0;
  let squares = 0;
  for (let t = 0; t < influence.length + lags; t++) {
    movingSum += (influence[t] ?? 0) - (influence[t - lags - 1] ?? 0);
    squares += movingSum ** 2;
  }
  return Math.sqrt(squares / (lags + 1));
}

import { mean, standardDeviation } from '@factorlab/core';

// Statistics over a stock's past months. Each series ends with the current month, so none can see a later one.

/** The known values among the last `months`, or none if they are fewer than half, or than 12 in a long window. */
export function recent(series: Float64Array, months: number): number[] {
  const known: number[] = [];
  for (let t = Math.max(0, series.length - months); t < series.length; t++) {
    if (Number.isFinite(series[t])) known.push(series[t]);
  }
  return known.length >= Math.min(12, months / 2) ? known : [];
}

export function lagged(series: Float64Array, months: number): number {
  return months < series.length ? series[series.length - 1 - months] : NaN;
}

/** The return from `from` months ago to `to` months ago. It is missing if any month in between is. */
export function compound(returns: Float64Array, from: number, to: number): number {
  let gross = 1;
  for (let lag = to; lag < from; lag++) gross *= 1 + lagged(returns, lag);
  return gross - 1;
}

/** The last `months` month-end prices as multiples of the current one, latest first. */
export function relativePrices(returns: Float64Array, months: number): number[] {
  const prices = [1];
  for (let lag = 0; lag < months - 1; lag++) prices.push(prices[lag] / (1 + lagged(returns, lag)));
  return prices;
}

/** The largest fall from a peak, for prices given latest first. */
export function maxDrawdown(prices: number[]): number {
  let lowest = Infinity;
  return Math.max(...prices.map((price) => 1 - (lowest = Math.min(lowest, price)) / price));
}

export function std(values: number[]): number {
  return values.length > 1 ? standardDeviation(values) : NaN;
}

/** With the correction for sample size that pandas and spreadsheets make. */
export function skewness(values: number[]): number {
  const n = values.length;
  return n > 2 ? (standardMoment(values, 3) * Math.sqrt(n * (n - 1))) / (n - 2) : NaN;
}

export function kurtosis(values: number[]): number {
  return standardMoment(values, 4);
}

function standardMoment(values: number[], power: 3 | 4): number {
  const average = mean(values);
  let [squares, powers] = [0, 0];
  for (const value of values) {
    const square = (value - average) * (value - average);
    squares += square;
    powers += square * (power === 3 ? value - average : square);
  }
  return powers / values.length / (squares / values.length) ** (power / 2);
}

export interface MarketFit {
  beta: number;
  correlation: number;
  /** The residuals and the market's distance from its mean, in the months that have both returns. */
  residuals: number[];
  market: number[];
}

/** Least squares of returns on the market's, over the last `months`, or those in which it was below `ceiling`. */
export function fitMarket(
  returns: Float64Array,
  market: Float64Array,
  months: number,
  ceiling = Infinity,
): MarketFit {
  const [x, y]: number[][] = [[], []];
  for (let t = Math.max(0, returns.length - months); t < returns.length; t++) {
    if (!(market[t] < ceiling) || Number.isNaN(returns[t])) continue;
    x.push(market[t]);
    y.push(returns[t]);
  }
  if (x.length < 12) return { beta: NaN, correlation: NaN, residuals: [], market: [] };
  const [meanX, meanY] = [mean(x), mean(y)];
  let [xx, xy, yy] = [0, 0, 0];
  for (let i = 0; i < x.length; i++) {
    x[i] -= meanX;
    y[i] -= meanY;
    xx += x[i] * x[i];
    xy += x[i] * y[i];
    yy += y[i] * y[i];
  }
  const beta = xy / xx;
  for (let i = 0; i < x.length; i++) y[i] -= beta * x[i];
  return { beta, correlation: xy / Math.sqrt(xx * yy), residuals: y, market: x };
}

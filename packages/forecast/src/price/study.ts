// The benchmarks for a price forecast: the random walk, its drift, and small autoregressions of log returns.
import { mean, parseOptions, type Job, type Options } from '@factorlab/core';
import { ascending, checkPrices, refits, scoredRows, type PriceData, type Series } from '../series.js';
import { priceSettings } from '../settings.js';
import { compareAll, squaredErrors, type LossComparison } from '../stats/diebold-mariano.js';
import { leastSquares, predictRow } from '../stats/regression.js';

/** Until it has this many rows for each coefficient, a model forecasts no change. A judgement against overfitting. */
const ROWS_PER_COEFFICIENT = 20;

export interface PriceResult {
  dates: string[];
  actual: number[];
  models: { name: string; forecasts: number[] }[];
  /** Each model, then each of the caller's forecasts, against the random walk. Losses are squared errors. */
  comparisons: (LossComparison & {
    rmse: number;
    smallRmse: number;
    /** The share of price changes whose sign was forecast. A forecast of no change earns half. */
    hitRate: number | null;
  })[];
  /** Each of the caller's forecasts against the largest autoregression. */
  againstAutoregression: LossComparison[];
}

function autoregression(prices: Float64Array, order: number, { signal }: Job): Series {
  const returns = prices.map((price, t) => Math.log(price / prices[t - 1]));
  const lagged = Array.from({ length: order }, (_, k) => ({
    name: `lag ${k + 1}`,
    values: returns.map((_, t) => returns[t - k - 1]),
  }));
  const values = prices.map((_, t) => prices[t - 1]);
  const rows = [...prices.keys()];
  for (const [start, end] of refits((order + 1) * (ROWS_PER_COEFFICIENT + 1), prices.length)) {
    signal?.throwIfAborted();
    const coefficients = leastSquares(returns, lagged, rows.slice(order + 1, start));
    for (let t = start; t < end; t++) values[t] *= Math.exp(predictRow(coefficients, lagged, t));
  }
  return { name: order === 0 ? 'drift' : `ar-${order}`, values };
}

/**
 * Forecasts each price from the prices before it. A caller's forecast belongs on the row whose price it forecasts.
 * Rows before `start` are fitted on, but not scored.
 */
export function priceForecasts(
  data: PriceData & { start?: number },
  options: Options<typeof priceSettings> = {},
): PriceResult {
  const settings = parseOptions(priceSettings, options);
  const prices = checkPrices(data);
  const rows = scoredRows(data.dates, Math.max(1, data.start ?? 0), settings);
  const walk = { name: 'random-walk', values: prices.map((_, t) => prices[t - 1]) };
  const own = ascending([0, ...settings.lags]).map((order) => autoregression(prices, order, options));
  const models = [...own, ...(data.forecasts ?? [])];

  function hitRate({ values }: Series): number | null {
    const moved = rows.filter((t) => prices[t] !== prices[t - 1] && Number.isFinite(values[t]));
    const agreement = (t: number) => Math.sign((values[t] - prices[t - 1]) * (prices[t] - prices[t - 1]));
    return moved.length > 0 ? mean(moved.map((t) => (agreement(t) + 1) / 2)) : null;
  }
  return {
    dates: rows.map((t) => data.dates[t]),
    actual: rows.map((t) => prices[t]),
    models: [walk, ...own].map(({ name, values }) => ({ name, forecasts: rows.map((t) => values[t]) })),
    comparisons: compareAll(models, walk, rows, squaredErrors(prices)).map((comparison, m) => ({
      ...comparison,
      rmse: Math.sqrt(comparison.loss),
      smallRmse: Math.sqrt(comparison.smallLoss),
      hitRate: hitRate(models[m]),
    })),
    againstAutoregression: compareAll(data.forecasts ?? [], own[own.length - 1], rows, squaredErrors(prices)),
  };
}

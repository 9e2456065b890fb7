import { mean } from '@factorlab/core';
import type { Field } from './bars.js';
import {
  compound,
  maxDrawdown,
  fitMarket,
  kurtosis,
  lagged,
  recent,
  relativePrices,
  skewness,
  type MarketFit,
  std,
} from './rolling.js';

/** `size` is market value if the file has it, or else dollar volume. `market` is the mean return of all stocks. */
export type Need = Field | 'size' | 'market';

/** A stock's series, up to and including the current month, and its fit to the market over 60 months. */
export type Past = Record<Need, Float64Array> & { fit: MarketFit };

export interface Feature {
  name: string;
  /** What it is made from, beside returns. */
  needs: Need[];
  compute: (past: Past) => number;
}

const feature = (name: string, compute: Feature['compute'], ...needs: Need[]): Feature => ({
  name,
  compute,
  needs,
});
const momentum = (from: number, to: number) =>
  feature(`ret_${from}_${to}`, (past) => compound(past.return, from, to));
const volatility = (months: number) => feature(`vol_${months}m`, (past) => std(recent(past.return, months)));
const average = (name: string, field: Field, months: number) =>
  feature(name, (past) => mean(recent(past[field], months)), field);
const trend = (months: number) =>
  feature(`price_to_mean_${months}m`, (past) => 1 / mean(relativePrices(past.return, months)));
const seasonal = (name: string, lags: number[]) =>
  feature(name, (past) => mean(lags.map((lag) => lagged(past.return, lag))));
const rootMeanSquare = (values: number[]) => Math.sqrt(mean(values.map((value) => value * value)));
const meanOverStd = (values: number[]) => mean(values) / std(values);

function priceToHigh({ return: returns, peak }: Past): number {
  const highs = relativePrices(returns, 12).map((price, lag) => price * ((peak && lagged(peak, lag)) || 1));
  return 1 / Math.max(...highs);
}

function coskewness({ residuals, market }: MarketFit): number {
  return (
    mean(residuals.map((residual, i) => residual * market[i] * market[i])) /
    rootMeanSquare(residuals) /
    rootMeanSquare(market) ** 2
  );
}

/** The best-known come first, because an ablation takes the first k. */
export const FEATURES: Feature[] = [
  feature('log_size', ({ size }) => Math.log(lagged(size, 0)), 'size'),
  feature('beta_60m', ({ fit }) => fit.beta, 'market'),
  volatility(12),
  momentum(12, 1),
  momentum(1, 0),
  feature('ivol_60m', ({ fit }) => std(fit.residuals), 'market'),
  average('daily_vol_3m', 'dailyStd', 3),
  feature('price_to_high_12m', priceToHigh),
  feature('log_amihud_6m', ({ illiquidity }) => Math.log(mean(recent(illiquidity, 6))), 'illiquidity'),
  feature('div_yield_12m', ({ dividendYield }) => 12 * mean(recent(dividendYield, 12)), 'dividendYield'),
  average('daily_max_1m', 'dailyMax', 1),
  momentum(60, 12),
  momentum(6, 1),
  feature(
    'turnover_6m',
    (past) => mean(recent(past.dollarVolume, 6)) / lagged(past.marketValue, 0),
    'dollarVolume',
    'marketValue',
  ),
  seasonal('seasonal_1y', [11]),
  feature('residual_momentum_12_1', ({ fit }) => meanOverStd(fit.residuals.slice(-12, -1)), 'market'),
  feature('downside_beta_60m', (past) => fitMarket(past.return, past.market, 60, 0).beta, 'market'),
  momentum(12, 7),
  feature('skew_36m', (past) => skewness(recent(past.return, 36))),
  average('daily_vol_1m', 'dailyStd', 1),
  feature(
    'dollar_volume_cv_12m',
    ({ dollarVolume }) => 1 / meanOverStd(recent(dollarVolume, 12)),
    'dollarVolume',
  ),
  feature(
    'log_dollar_volume_12m',
    ({ dollarVolume }) => Math.log(mean(recent(dollarVolume, 12))),
    'dollarVolume',
  ),
  feature('correlation_60m', ({ fit }) => fit.correlation, 'market'),
  feature('coskew_60m', ({ fit }) => coskewness(fit), 'market'),
  feature('beta_12m', (past) => fitMarket(past.return, past.market, 12).beta, 'market'),
  momentum(3, 1),
  momentum(9, 1),
  momentum(36, 12),
  seasonal('seasonal_2_5y', [23, 35, 47, 59]),
  trend(12),
  feature(
    'abnormal_volume_1m',
    ({ dollarVolume }) => Math.log(lagged(dollarVolume, 0) / mean(recent(dollarVolume, 12))),
    'dollarVolume',
  ),
  average('daily_skew_1m', 'dailySkew', 1),
  average('daily_min_1m', 'dailyMin', 1),
  average('range_1m', 'range', 1),
  average('daily_vol_12m', 'dailyStd', 12),
  volatility(36),
  feature('downside_vol_24m', (past) =>
    rootMeanSquare(recent(past.return, 24).map((value) => Math.min(0, value))),
  ),
  feature('drawdown_12m', (past) => maxDrawdown(relativePrices(past.return, 13))),
  feature('max_12m', (past) => Math.max(...recent(past.return, 12))),
  feature('min_12m', (past) => Math.min(...recent(past.return, 12))),
  feature('kurtosis_36m', (past) => kurtosis(recent(past.return, 36))),
  feature('sharpe_12m', (past) => meanOverStd(recent(past.return, 12))),
  feature('up_share_12m', (past) => mean(recent(past.return, 12).map((value) => Number(value > 0)))),
  feature('price_to_low_12m', (past) => 1 / Math.min(...relativePrices(past.return, 12))),
  trend(3),
  trend(6),
  volatility(6),
  volatility(60),
  momentum(18, 1),
  momentum(24, 12),
  feature('log_age', (past) => Math.log(past.return.length)),
];

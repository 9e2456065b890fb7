import {
  checkPanel,
  closedOn,
  dot,
  InputError,
  mean,
  memberIds,
  parseOptions,
  type Panel,
} from '@factorlab/core';
import type { z } from 'zod';
import { checkAssetCount } from '../problem/check-moments.js';
import { estimatorSettings } from '../settings.js';

export type EstimatorOptions = z.input<typeof estimatorSettings>;

/** Returns, none of them missing. */
export interface Sample {
  ids: readonly string[];
  /** Periods or draws x assets, row-major. Periods run from the oldest to the latest. */
  scenarios: ArrayLike<number>;
}

/** The position of the first date in the estimation window. */
export function windowStart(
  past: Panel,
  { window, expanding }: { window: number; expanding: boolean },
): number {
  return expanding ? 0 : Math.max(0, past.dates.length - window);
}

export function tooLittleHistory(needed: number): InputError {
  return new InputError(
    `No asset has the ${needed} past returns that an estimate needs. Start later with \`from\`${needed > 2 ? ', or lower `minHistory`' : ''}.`,
  );
}

/**
 * The window of returns of the assets that can be held on the last date. An asset with fewer than `minHistory` returns
 * in it is left out. Other missing returns are imputed so as to keep each asset's mean, beta and residual risk.
 */
export function recentReturns(past: Panel, options: EstimatorOptions = {}): Sample {
  const settings = parseOptions(estimatorSettings, options);
  if (!settings.expanding && (settings.minHistory ?? 0) > settings.window) {
    throw new InputError(
      `\`minHistory\` of ${settings.minHistory} cannot exceed \`window\` of ${settings.window}.`,
    );
  }
  checkPanel(past, settings.expanding ? Infinity : settings.window);
  const last = past.dates.length - 1;
  const { members } = past.sections[last];
  checkAssetCount(members.length);
  const start = windowStart(past, settings);
  const datesWithReturns = (assets: Int32Array) =>
    Array.from({ length: last + 1 - start }, (_, k) => start + k).filter((t) =>
      assets.some((i) => !Number.isNaN(past.returns[t][i])),
    );

  const history = datesWithReturns(members).map((t) => past.returns[t]);
  const needed = settings.minHistory ?? Math.max(2, Math.ceil(Math.min(history.length, settings.window) / 2));
  const hasEnough = (asset: number) => history.filter((row) => !Number.isNaN(row[asset])).length >= needed;
  const enough = Array.from(members, hasEnough);
  const assets = members.filter((_, i) => enough[i]);
  if (assets.length === 0) throw tooLittleHistory(needed);

  // A closed market earns 0, since its next return spans the holiday.
  const rows = datesWithReturns(assets).map((t) => {
    const row = new Float64Array(assets).map((asset) => past.returns[t][asset]);
    if (!row.some(Number.isNaN)) return row;
    const isClosed = closedOn(past, t);
    return row.map((value, i) => (isClosed(assets[i]) ? 0 : value));
  });
  const market = Float64Array.from(rows, (row) => mean(row.filter((value) => !Number.isNaN(value))));
  const scenarios = new Float64Array(rows.length * assets.length);
  for (let i = 0; i < assets.length; i++) {
    const series = new Float64Array(rows.map((row) => row[i]));
    const imputed = series.some(Number.isNaN) ? imputeByMarketBeta(series, market) : series;
    imputed.forEach((value, t) => (scenarios[t * assets.length + i] = value));
  }
  return { ids: memberIds(past, last).filter((_, i) => enough[i]), scenarios };
}

/**
 * Lets an asset move with the market, at its own beta, on the dates where it has no return. Its residuals are scaled
 * up to stand for the missing ones. Filling with the mean would make a new listing look calm and uncorrelated, and
 * pairwise covariances need not be semidefinite.
 */
function imputeByMarketBeta(series: Float64Array, market: Float64Array): Float64Array {
  const isMissing = (_: number, t: number) => Number.isNaN(series[t]);
  const isKnown = (_: number, t: number) => !Number.isNaN(series[t]);
  const [own, knownMarket] = [series.filter(isKnown), market.filter(isKnown)];
  const [ownMean, knownMean, missingMean] = [mean(own), mean(knownMarket), mean(market.filter(isMissing))];
  const marketDeviations = knownMarket.map((value) => value - knownMean);
  const deviations = own.map((value) => value - ownMean);
  const beta = dot(deviations, marketDeviations) / dot(marketDeviations, marketDeviations) || 0;
  const inflation = Math.sqrt((series.length - 1) / (own.length - 1));
  return series.map((value, t) => {
    if (Number.isNaN(value)) return ownMean + beta * (market[t] - missingMean);
    const common = ownMean + beta * (market[t] - knownMean);
    return common + inflation * (value - common);
  });
}

// Fair value: three filters, fitted on the early bars, and traded against their deviations with costs.
import {
  compareSharpe,
  inferFrequency,
  InputError,
  mean,
  parseOptions,
  performance,
  standardDeviation,
  type Options,
  type Performance,
  type SharpeComparison,
} from '@factorlab/core';
import { checkPrices, type PriceData, type Series } from '../series.js';
import { fairValueSettings } from '../settings.js';
import { compareAll, type LossComparison } from '../stats/diebold-mariano.js';
import {
  BATCH_SIZE,
  lafoLosses,
  linearDeviation,
  movingAverageDeviation,
  networkDeviation,
  reachOf,
} from './lafo.js';

/** The usual measures are after costs. */
export interface Trading extends Performance {
  grossSharpe: number | null;
  /** The mean change of position in a bar. */
  turnover: number;
  /** The mean LAFO loss, in squared basis points. */
  loss: number;
}

export interface FairValueResult {
  periodsPerYear: number;
  /** The test bars. */
  dates: string[];
  prices: number[];
  /** Scored on the test bars. A caller's model has no `inSample` unless it covers the training bars too. */
  strategies: (Trading & {
    name: string;
    inSample: Trading | null;
    fairValues: number[];
    returns: number[];
  })[];
  /** The network, the moving average, then the caller's models, against the linear filter. Losses are LAFO. */
  comparisons: (LossComparison & { sharpe: SharpeComparison })[];
}

/** Sells above the band and buys below it, and holds until the deviation changes sign or is missing. */
export function positionsOf(deviation: Float64Array, band: number): Float64Array {
  let held = 0;
  return deviation.map((value) => {
    if (Math.abs(value) > band) held = -Math.sign(value);
    else if (!(held * value < 0)) held = 0;
    return held;
  });
}

/** A caller's forecasts are fair values, each on the bar at whose close it was known. */
export async function fairValue(
  data: PriceData,
  options: Options<typeof fairValueSettings> = {},
): Promise<FairValueResult> {
  const settings = parseOptions(fairValueSettings, options);
  const prices = checkPrices(data);
  const split = Math.floor(settings.trainShare * prices.length);
  const first = settings.lookback + reachOf(settings);
  if (split < first + BATCH_SIZE) {
    throw new InputError(
      `The filters need ${first + BATCH_SIZE} bars to fit on, but have ${split}. Give more bars, or lower \`lookback\` and \`average\`.`,
    );
  }
  if (prices.subarray(0, split).every((price) => price === prices[0])) {
    throw new InputError('The price never changes in the training bars. Check `price`.');
  }
  const periodsPerYear = settings.periodsPerYear ?? inferFrequency(data.dates).periodsPerYear;
  const inPoints = (values: ArrayLike<number>) =>
    Float64Array.from(values, (value) => 1e4 * Math.log(value / prices[0]));
  const logPrices = inPoints(prices);
  const bars = [...prices.keys()];
  const [train, test] = [bars.slice(first, split), bars.slice(split)];

  const linear = { name: 'linear-lafo', values: linearDeviation(logPrices, split, settings) };
  const others = [
    { name: 'network', values: await networkDeviation(logPrices, linear.values, split, settings, options) },
    { name: 'moving-average', values: movingAverageDeviation(logPrices, settings.lookback) },
    ...(data.forecasts ?? []).map(({ name, values }) => ({
      name,
      values: inPoints(values).map((fair, t) => (Number.isFinite(fair) ? logPrices[t] - fair : NaN)),
    })),
  ];
  const lossesOf = (deviation: ArrayLike<number>) =>
    lafoLosses(logPrices, Float64Array.from(deviation), settings);
  const comparisons = compareAll(others, linear, test, lossesOf, 2 * (first - 1));

  function trade({ name, values }: Series) {
    const [deviation, losses] = [Float64Array.from(values), lossesOf(values)];
    const covered = (rows: number[]) => rows.filter((t) => Number.isFinite(losses[t]));
    const hasTraining = covered(train).length === train.length;
    // A model that was given only for the test bars borrows the linear filter's band.
    const band =
      settings.entry * standardDeviation((hasTraining ? deviation : linear.values).subarray(first, split));
    const held = positionsOf(deviation, band);
    const traded = held.map((_, t) => Math.abs(held[t - 1] - held[t - 2]));
    const gross = prices.map((price, t) => held[t - 1] * (price / prices[t - 1] - 1));
    const net = gross.map((value, t) => value - (traded[t] * settings.cost) / 1e4);
    const score = (rows: number[]): Trading => {
      const pick = (all: Float64Array) => rows.map((t) => all[t]);
      return {
        ...performance(pick(net), periodsPerYear),
        grossSharpe: performance(pick(gross), periodsPerYear).sharpe,
        turnover: mean(pick(traded)),
        loss: mean(pick(losses)),
      };
    };
    const rows = covered(test);
    const strategy = {
      name,
      ...score(rows),
      inSample: hasTraining ? score(train) : null,
      fairValues: test.map((t) => prices[t] * Math.exp(-deviation[t] / 1e4)),
      returns: test.map((t) => net[t]),
    };
    return { strategy, net, rows };
  }

  const [small, ...rest] = [linear, ...others].map(trade);
  return {
    periodsPerYear,
    dates: data.dates.slice(split),
    prices: [...prices.subarray(split)],
    strategies: [small, ...rest].map(({ strategy }) => strategy),
    comparisons: rest.map(({ net, rows }, m) => {
      const [own, benchmark] = [net, small.net].map((all) => rows.map((t) => all[t]));
      // Bars are many, so the bootstrap takes fewer resamples than usual.
      const sharpe = compareSharpe(own, benchmark, periodsPerYear, { resamples: 499, seed: settings.seed });
      return { ...comparisons[m], sharpe };
    }),
  };
}

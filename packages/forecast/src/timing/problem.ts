// A market-timing study before any model is fitted: its settings, its scaled data and its grid.
import {
  dot,
  inferFrequency,
  InputError,
  parseOptions,
  parseSettings,
  standardDeviation,
} from '@factorlab/core';
import type { z } from 'zod';
import { ascending, completeRows, scoredRows, tabulate, type PredictionData } from '../series.js';
import { timingSettings } from '../settings.js';
import { runningMoments } from '../stats/scaling.js';
import type { Variant } from './walk-forward.js';

export type TimingOptions = z.input<typeof timingSettings>;
type Settings = z.output<typeof timingSettings> & { features: number; shrinkage: number };

/** Kelly, Malamud and Zhou's scaling: rows that only serve to scale the later ones, and the volatility's window. */
const WARM_UP = 36;
const VOLATILITY_WINDOW = 12;
/** Judgements that bound the time of a study. */
const MAX_EXPANDING_FEATURES = 500;
const MAX_ROWS = 30_000;

export interface TimingProblem {
  settings: Settings;
  dates: string[];
  periodsPerYear: number;
  /** Rows x (predictors + 1): the scaled predictors, the last return and the constant 1. */
  x: Float64Array;
  /** The return over `volatility`, which is the root mean square of the 12 before it. */
  target: Float64Array;
  volatility: Float64Array;
  /** Nagel's weighted average of the last 12 returns, over the predictors' mean variance in those periods. */
  momentum: Float64Array;
  /** The rows that are scored, which are the last ones. */
  rows: number[];
  variants: Variant[];
  /** The position of the variant that the settings name. */
  headline: number;
  /** Other models' forecasts, scaled like the target. */
  forecasts: { name: string; values: Float64Array }[];
}

function presetOf({ preset, model, expanding }: TimingOptions): TimingOptions {
  if (preset !== 'paper') return {};
  const shared = { from: '1940-01', to: '2020-12', draws: 100 };
  if (model !== 'linear') return { ...shared, intercept: false };
  return expanding ? { ...shared, window: 120, shrinkage: 0.4 } : { ...shared, shrinkage: 1000 };
}

function resolve(options: TimingOptions, predictors: number): Settings {
  parseOptions(timingSettings, options);
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const settings = parseSettings(timingSettings, { ...presetOf(options), ...given });
  const { model, expanding, features = expanding ? 200 : 12_000, featureGrid = [] } = settings;
  if (model === 'linear')
    return { ...settings, features: predictors, shrinkage: settings.shrinkage ?? 1, draws: 1 };
  if (expanding && Math.max(features, ...featureGrid) > MAX_EXPANDING_FEATURES) {
    throw new InputError(
      `An expanding window takes up to ${MAX_EXPANDING_FEATURES} random features. Lower \`features\` and \`featureGrid\`, or let the window roll.`,
    );
  }
  return { ...settings, features, shrinkage: settings.shrinkage ?? 1000 };
}

function gridOf({ model, features, featureGrid, window, shrinkage, shrinkageGrid }: Settings): Variant[] {
  const defaults = [...[1 / 6, 0.5, 1, 2].map((c) => 2 * Math.ceil((c * window) / 2)), 60, 200, 2000];
  const others = model === 'linear' ? [] : (featureGrid ?? defaults.filter((count) => count < features));
  return ascending([...others, features]).flatMap((features) =>
    ascending([...shrinkageGrid, shrinkage]).flatMap((shrinkage) =>
      [true, false].map((intercept) => ({ features, shrinkage, intercept })),
    ),
  );
}

/** Each value over the std of the values so far. A constant becomes 0. */
function overExpandingStd(values: Float64Array): Float64Array {
  const add = runningMoments();
  return values.map((value) => {
    if (Number.isNaN(value)) return value;
    const { std } = add(value);
    return std > 0 ? value / std : 0;
  });
}

/** Checks and scales the data. The result can be cloned to other processes, each of which takes some draws. */
export function timingProblem(data: PredictionData, options: TimingOptions = {}): TimingProblem {
  const settings = resolve(options, data.predictors.length + 1);
  const { dates, target: returns, predictors, forecasts } = completeRows(data, settings.to);
  const length = dates.length - WARM_UP;
  if (length <= settings.window || dates.length > MAX_ROWS) {
    throw new InputError(
      `Timing takes more than ${WARM_UP} rows to scale the data plus ${settings.window} for the \`window\`, and at most ${MAX_ROWS} in all, but there are ${dates.length}.`,
    );
  }
  const columns = [...predictors, returns.map((_, t) => returns[t - 1] ?? NaN)].map(overExpandingStd);
  const width = columns.length + 1;
  const yearBefore = (t: number, values = returns) =>
    values.subarray(WARM_UP + t - VOLATILITY_WINDOW, WARM_UP + t);
  const volatility = tabulate(length, (t) => {
    const square = dot(yearBefore(t), yearBefore(t)) / VOLATILITY_WINDOW;
    if (square > 0) return Math.sqrt(square);
    throw new InputError(
      `The 12 returns before ${dates[WARM_UP + t]} are all 0, so it cannot be scaled. Check \`target\`.`,
    );
  });
  const scale = (values: ArrayLike<number>) => volatility.map((std, t) => values[WARM_UP + t] / std);

  // Nagel's weights rise linearly, and 78 is their sum.
  const recency = tabulate(VOLATILITY_WINDOW, (k) => (k + 1) / 78);
  const momentum = tabulate(length, (t) => {
    const stds = Float64Array.from(columns, (column) => standardDeviation(yearBefore(t, column)));
    return (dot(recency, yearBefore(t)) * columns.length) / dot(stds, stds) || 0;
  });

  const variants = gridOf(settings);
  const kept = dates.slice(WARM_UP);
  return {
    settings,
    dates: kept,
    periodsPerYear: settings.periodsPerYear ?? inferFrequency(kept).periodsPerYear,
    x: tabulate(length * width, (i) => columns[i % width]?.[WARM_UP + Math.floor(i / width)] ?? 1),
    target: scale(returns),
    volatility,
    momentum,
    rows: scoredRows(kept, settings.window, settings),
    variants,
    headline: variants.findIndex((variant) =>
      (['features', 'shrinkage', 'intercept'] as const).every((key) => variant[key] === settings[key]),
    ),
    forecasts: forecasts.map(({ name, values }) => ({ name, values: scale(values) })),
  };
}

// Least squares, ridge and lasso against the zero forecast, walking forward on a growing window.
import { setImmediate } from 'node:timers/promises';
import { dot, mean, parseOptions, type Options } from '@factorlab/core';
import { completeRows, refits, scoredRows, tabulate, type PredictionData } from '../series.js';
import { weakSignalSettings } from '../settings.js';
import { compareAll, squaredErrors, type LossComparison } from '../stats/diebold-mariano.js';
import { rescale, scalingOf } from '../stats/scaling.js';
import { lassoPath, leastSquaresPath, ridgePath, type PenaltyPath } from './estimators.js';

interface TrainingSet {
  rows: Float64Array[];
  y: number[];
}

/** Standardises a training set, and gives for each penalty a function that forecasts any row. */
function fit(estimator: PenaltyPath, { rows, y }: TrainingSet) {
  const { means, scales } = scalingOf(rows, rows[0].length);
  const intercept = mean(y);
  const centred = Float64Array.from(y, (value) => value - intercept);
  const path = estimator(rescale(rows, means, scales), centred);
  return (penalty: number) => {
    const coefficients = path(penalty);
    return (row: Float64Array) => intercept + dot(coefficients, rescale([row], means, scales));
  };
}

/** Early stopping: the search ends after this many penalties fail to lower the error. A judgement, to save time. */
const PATIENCE = 5;

/** The penalty, of a falling list, with the least squared error on held-out blocks of consecutive rows. */
function crossValidate(
  estimator: PenaltyPath,
  { rows, y }: TrainingSet,
  penalties: Float64Array,
  folds: number,
) {
  const count = Math.min(folds, rows.length);
  const blocks = Array.from({ length: count }, (_, k) => {
    const [start, end] = [k, k + 1].map((edge) => Math.floor((edge * rows.length) / count));
    const rest = { rows: rows.toSpliced(start, end - start), y: y.toSpliced(start, end - start) };
    return { start, end, at: fit(estimator, rest) };
  });
  let [best, least] = [0, Infinity];
  for (let i = 0; i < penalties.length && i <= best + PATIENCE; i++) {
    let loss = 0;
    for (const { start, end, at } of blocks) {
      const predict = at(penalties[i]);
      for (let t = start; t < end; t++) loss += (y[t] - predict(rows[t])) ** 2;
    }
    if (loss < least * (1 - 1e-12)) [best, least] = [i, loss];
  }
  return penalties[best];
}

/** Log-spaced grids, whose ends are judgements. No lasso coefficient survives a penalty of the target's std. */
const MODELS: { name: string; estimator: PenaltyPath; penalties?: (std: number) => Float64Array }[] = [
  { name: 'least-squares', estimator: leastSquaresPath },
  { name: 'ridge', estimator: ridgePath, penalties: () => tabulate(29, (i) => 10 ** (3 - i / 4)) },
  { name: 'lasso', estimator: lassoPath, penalties: (std) => tabulate(25, (i) => std * 10 ** (-i / 8)) },
];

export interface WeakSignalResult {
  dates: string[];
  actual: number[];
  /** `zero` has no slopes, so it forecasts the mean so far. R-squared is against that. */
  models: { name: string; rSquared: number; forecasts: number[] }[];
  /** Each model, and each of the caller's forecasts, against `zero`. Losses are squared errors. */
  againstZero: LossComparison[];
  /** The lasso, least squares and each of the caller's forecasts, against ridge. */
  comparisons: LossComparison[];
}

export async function weakSignals(
  data: PredictionData,
  options: Options<typeof weakSignalSettings> = {},
): Promise<WeakSignalResult> {
  const settings = parseOptions(weakSignalSettings, options);
  const { dates, target, predictors, forecasts } = completeRows(data, settings.to);
  // Shen and Xiu's first window is 17 years.
  const { window = Math.max(17, predictors.length + 1), folds } = settings;
  const scored = scoredRows(dates, window, settings);
  const rows = dates.map((_, t) => Float64Array.from(predictors, (column) => column[t]));

  const blank = (name: string) => ({ name, values: target.map(() => NaN) });
  const [zero, ...models] = ['zero', ...MODELS.map(({ name }) => name)].map(blank);
  for (const [start, end] of refits(window, dates.length)) {
    if (end <= scored[0]) continue;
    await setImmediate();
    options.signal?.throwIfAborted();
    const sample = { rows: rows.slice(0, start), y: [...target.subarray(0, start)] };
    const intercept = mean(sample.y);
    const std = Math.sqrt(mean(sample.y.map((value) => (value - intercept) ** 2)));
    zero.values.fill(intercept, start, end);
    MODELS.forEach(({ estimator, penalties }, m) => {
      const penalty = penalties ? crossValidate(estimator, sample, penalties(std), folds) : 0;
      const predict = fit(estimator, sample)(penalty);
      for (let t = start; t < end; t++) models[m].values[t] = predict(rows[t]);
    });
    options.onProgress?.({ stage: 'fitting', done: end, total: dates.length });
  }

  const [plain, shrunk, sparse] = models;
  const againstZero = compareAll([...models, ...forecasts], zero, scored, squaredErrors(target));
  return {
    dates: scored.map((t) => dates[t]),
    actual: scored.map((t) => target[t]),
    models: [...models, zero].map(({ name, values }, m) => ({
      name,
      rSquared: m < models.length ? 1 - againstZero[m].loss / againstZero[m].smallLoss : 0,
      forecasts: scored.map((t) => values[t]),
    })),
    againstZero,
    comparisons: compareAll([sparse, plain, ...forecasts], shrunk, scored, squaredErrors(target)),
  };
}

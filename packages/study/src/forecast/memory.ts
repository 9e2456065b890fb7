// What forecast studies need at their peak. The constants come from measured runs.
import { availableParallelism } from 'node:os';
import type { PredictionData, TimingProblem } from '@factorlab/forecast';
import { PROCESS_BYTES, requireBytes } from '../memory.js';
import { drawRanges } from './timing.js';

export function requireTimingMemory(problem: TimingProblem, threads = availableParallelism()): void {
  const { x, target, variants, settings } = problem;
  const cells = drawRanges(settings.draws).length;
  const rows = target.length;
  const window = settings.expanding ? rows : settings.window;
  const { features } = variants[variants.length - 1];
  const forecasts = (variants.length + settings.placebos) * rows;
  // A draw holds its angles, a window of features in float64, and the inner products of a few hundred windows.
  const products = features >= 4 * window ? 4400 * window ** 2 : 0;
  const draw = features * ((12 * x.length) / rows + 16 * window) + products + 24 * forecasts;
  const workers = Math.min(cells, threads);
  requireBytes(
    { buffers: workers * (draw + (workers > 1 ? PROCESS_BYTES : 0)), heap: forecasts * (24 + 10 * cells) },
    `Timing ${rows} rows with ${features} features`,
    `Lower \`window\`, \`features\`, \`placebos\`${workers > 1 ? ', `threads`' : ''} or \`draws\`.`,
  );
}

/** Each fold of the cross-validation has its own copies of the sample. */
export function requireWeakMemory(
  { dates, predictors }: PredictionData,
  settings: Record<'folds' | 'simulatedRows' | 'simulatedPredictors', number>,
): void {
  const [rows, width] = [dates.length, predictors.length];
  const sample = 8 * width * (2 * rows + width) * (settings.folds + 5);
  const simulation =
    32 * settings.simulatedPredictors * (settings.simulatedRows + settings.simulatedPredictors);
  requireBytes(
    { buffers: Math.max(sample, simulation), heap: 500 * rows },
    `Fitting ${width} predictors on ${rows} rows`,
    'Lower `folds`, or name fewer `predictors`.',
  );
}

/** A check on the rows of a file, to be made before their times are parsed. */
type RowCheck = (rows: number) => void;

const perRow =
  (buffers: number, heap: number, setting: string): RowCheck =>
  (rows) =>
    requireBytes(
      { buffers: buffers * rows, heap: heap * rows },
      `A study of ${rows} rows`,
      `Give fewer rows, or lower \`${setting}\`.`,
    );

export const priceRowCheck = (lags: number[]) => perRow(24 * Math.max(...lags), 320, 'lags');
export const fairRowCheck = (lookback: number) => perRow(16 * lookback, 320, 'lookback');
export const bookRowCheck = (levels: number) => perRow(80 * levels, 500, 'levels');

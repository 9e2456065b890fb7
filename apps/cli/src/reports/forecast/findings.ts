// What the forecasting reports share: verdicts in words, the table of tests, and figures of lines.
import type { SharpeComparison } from '@factorlab/core';
import type { LossComparison, Series } from '@factorlab/forecast';
import type { Outcome } from '../../shell/command.js';
import { runningSum, type Point } from '../charts.js';
import { fixed, percent, tableText, withError, type TextTable } from '../table.js';

const LEVEL = 0.05;

export const figures = (value: number | null | undefined, digits = 4) =>
  value == null ? 'n/a' : String(Number(value.toPrecision(digits)));
export const pText = (p: number | null) => (p !== null && p < 0.001 ? '<0.001' : fixed(p, 3));
const pClause = (p: number) => (p < 0.001 ? 'p < 0.001' : `p = ${fixed(p, 3)}`);

function standing(gain: number, pValue: number | null, model: string, small: string): string {
  if (pValue !== null && pValue < LEVEL)
    return `${model} ${gain > 0 ? 'beat' : 'lost to'} ${small} out of sample`;
  if (gain > 0) return `${model} was ahead of ${small} out of sample, but by no more than chance can explain`;
  return `${model} did not beat ${small} out of sample, though chance could explain that`;
}

/** Whether a model's loss was below the small model's, and how surely. */
export function lossVerdict(test: LossComparison, loss: string, model: string, small: string): string {
  const { difference, smallLoss, interval, pValue, rows } = test;
  const [low, high] = interval.map((edge) => percent(edge / smallLoss, 1));
  return (
    `By ${loss}, ${standing(-difference, pValue, model, small)}: ${figures(test.loss)} against ${figures(smallLoss)} on ${rows} rows. ` +
    `The 95% interval for the change in loss is ${low} to ${high} (Diebold-Mariano ${pClause(pValue)}).`
  );
}

export function sharpeVerdict(test: SharpeComparison, measure: string, model: string, small: string): string {
  const { difference, interval, pValue } = test;
  if (difference === null)
    return `By ${measure}, ${model} cannot be set against ${small}: one of them never traded.`;
  const doubt =
    interval && pValue !== null
      ? `, with a 95% interval of ${fixed(interval[0])} to ${fixed(interval[1])} (${pClause(pValue)})`
      : ', on too few rows for an interval';
  return `By ${measure}, ${standing(difference, pValue, model, small)}: the difference is ${fixed(difference)}${doubt}.`;
}

export const yours = ({ name }: LossComparison) => `your model ${JSON.stringify(name)}`;

export function comparisonTable(comparisons: readonly LossComparison[], loss: string): TextTable {
  return {
    head: ['Model', 'Against', 'Rows', loss, 'Small model', 'Difference', 'p'],
    rows: comparisons.map((test) => [
      test.name,
      test.against,
      String(test.rows),
      figures(test.loss),
      figures(test.smallLoss),
      withError(test.difference, test.standardError, (value) => figures(value, 3)),
      pText(test.pValue),
    ]),
  };
}

export const outcome = (summary: { verdict: string[] }, ...tables: TextTable[]): Outcome => ({
  summary,
  text: [...summary.verdict, ...tables.map(tableText)].join('\n\n'),
});

const MAX_POINTS = 600;

/** Running sums of some series, thinned for drawing. */
export function runningSums(dates: readonly string[], series: readonly Series[]): Point[] {
  const stride = Math.ceil(dates.length / MAX_POINTS);
  return series.flatMap(({ name, values }) =>
    runningSum(dates.map((date, t) => ({ date, model: name, value: values[t] }))).filter(
      (_, t) => (dates.length - 1 - t) % stride === 0,
    ),
  );
}

/** How much less squared error each model has made than the small one, so far. */
export function errorSaved(
  dates: string[],
  actual: number[],
  small: number[],
  models: readonly Series[],
): Point[] {
  const saved = ({ name, values }: Series) => ({
    name,
    values: actual.map((value, t) => (value - small[t]) ** 2 - (value - values[t]) ** 2),
  });
  return runningSums(dates, models.map(saved));
}

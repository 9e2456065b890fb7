// The paper's measures of one series of SDF returns, and of the sparse SDF against the dense one.
import {
  volatilityTarget,
  certaintyEquivalent,
  compareSharpe,
  dominance,
  expectedShortfall,
  performance,
  quantile,
  upperTailMean,
  type Dominance,
  type Performance,
  type SharpeComparison,
} from '@factorlab/core';
import type { FitSettings } from '../settings.js';

/** Percentiles, and relative risk aversions. */
const LOWER = [1, 5, 10, 25] as const;
const UPPER = [75, 90, 95, 99] as const;
const RISK_AVERSIONS = [1, 2, 5] as const;

type Family<Name extends string, At extends readonly number[], Value> = Record<`${Name}${At[number]}`, Value>;

/**
 * Percentiles, and the mean return beyond each. Certainty equivalents are `null` if a return is -100% or worse.
 * The scaled ones are at `targetVolatility`, set from past returns, and are `null` if those are too few.
 */
export type Measures = Performance &
  Family<'quantile', [...typeof LOWER, 50, ...typeof UPPER], number> &
  Family<'tailMean', [...typeof LOWER, ...typeof UPPER], number> &
  Family<'certaintyEquivalent' | 'scaledCertaintyEquivalent', typeof RISK_AVERSIONS, number | null>;

export interface Scoring extends Pick<FitSettings, 'targetVolatility' | 'seed'> {
  periodsPerYear: number;
}

function family<Name extends string, const At extends readonly number[], Value>(
  name: Name,
  at: At,
  value: (point: number) => Value,
) {
  return Object.fromEntries(at.map((point) => [`${name}${point}`, value(point)])) as Family<Name, At, Value>;
}

function scaled(returns: readonly number[], { targetVolatility, periodsPerYear }: Scoring) {
  const series = volatilityTarget(returns, targetVolatility / Math.sqrt(periodsPerYear));
  return series.length > 0 ? series : undefined;
}

export function measure(returns: readonly number[], scoring: Scoring): Measures {
  const targeted = scaled(returns, scoring);
  return {
    ...performance(returns, scoring.periodsPerYear),
    ...family('quantile', [...LOWER, 50, ...UPPER], (percent) => quantile(returns, percent / 100)),
    ...family('tailMean', LOWER, (percent) => -expectedShortfall(returns, 1 - percent / 100)),
    ...family('tailMean', UPPER, (percent) => upperTailMean(returns, percent / 100)),
    ...family('certaintyEquivalent', RISK_AVERSIONS, (gamma) => certaintyEquivalent(returns, gamma)),
    ...family('scaledCertaintyEquivalent', RISK_AVERSIONS, (gamma) =>
      targeted ? certaintyEquivalent(targeted, gamma) : null,
    ),
  };
}

/** Basis pursuit against ridgeless. */
export interface SdfComparison {
  /** By a paired block bootstrap over time. */
  sharpe: SharpeComparison;
  dominance: Dominance;
  /** With both at `targetVolatility`. */
  scaledDominance: Dominance | null;
}

export function compare(
  sparse: readonly number[],
  dense: readonly number[],
  scoring: Scoring,
): SdfComparison {
  const [a, b] = [scaled(sparse, scoring), scaled(dense, scoring)];
  return {
    sharpe: compareSharpe(sparse, dense, scoring.periodsPerYear, { seed: scoring.seed }),
    dominance: dominance(sparse, dense),
    scaledDominance: a && b ? dominance(a, b) : null,
  };
}

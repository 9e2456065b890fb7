// The virtue-of-complexity curve: every draw, then the measures over draws and of their average.
import {
  checkFlat,
  frequencyOf,
  mean,
  parseOptions,
  parseSettings,
  quantile,
  sum,
  type Frequency,
  type Job,
  type Options,
  type Panel,
} from '@factorlab/core';
import { sdfDraw, type Draw } from './draw.js';
import { checkMemory, featureCount } from './estimation/walk-forward.js';
import { worstOf, type Certificates, type Selection } from './metrics/estimator-result.js';
import { describeHolding, meanWeights, type Holding, type StockWeights } from './metrics/holdings.js';
import type { MeanGap } from './metrics/mean-gap.js';
import { compare, measure, type Measures, type Scoring, type SdfComparison } from './metrics/measures.js';
import { makeEvaluators, type Evaluators, type NamedAlpha, type References } from './metrics/references.js';
import { Universe } from './panel/universe.js';
import { eachDraw } from './progress.js';
import { curveSettings, DENSE, SPARSE } from './settings.js';
import { averageOf } from './vectors.js';

/** A measure's mean over draws, and its 10th and 90th percentiles. It shows the noise of the features alone. */
export interface Band {
  mean: number;
  low: number;
  high: number;
}

export type DrawMeasure = keyof (Measures & Selection & MeanGap) | 'pricingError';

/** The measures are those of the mean portfolio over draws, which is the one that a person could hold. */
export interface CurveStrategy extends Measures {
  name: string;
  estimator: string;
  complexity: number;
  features: number;
  returns: number[];
  /** The paper's way: each draw is measured alone. A measure that is undefined in any draw is left out. */
  overDraws: Partial<Record<DrawMeasure, Band>>;
  /** Only against given test assets, since each draw has its own. */
  pricingError?: number;
  alpha?: NamedAlpha;
  certificates?: Certificates;
}

export interface Curve {
  /** The dates scored. */
  dates: string[];
  frequency: Frequency;
  characteristics: string[];
  /** The mean number held on a date. */
  assets: number;
  /** How often, in training and scoring, an asset had no next return and earned `delistingReturn`. */
  missingReturns: number;
  strategies: CurveStrategy[];
  /** Basis pursuit against ridgeless, as mean portfolios, at each complexity. */
  comparisons: (SdfComparison & { complexity: number })[];
  /** The complexity from which basis pursuit's Sharpe ratio stays above that of ridgeless, or `null`. */
  crossover: { overDraws: number | null; meanPortfolio: number | null };
  /** Basis pursuit and ridgeless at the highest complexity. */
  holdings: (Holding & { name: string; weights: StockWeights[] })[];
}

export interface CurveOptions extends Options<typeof curveSettings>, References {
  /** Supplies `sdfDraw`'s results for draws 1 to `count`, for callers that spread them over processes or save them. */
  runDraws?: (count: number) => Promise<Draw[]>;
  /** How many draws `runDraws` works on at once on this machine, so that their memory can be checked. */
  drawsAtOnce?: number;
}

function bands(draws: readonly Partial<Record<DrawMeasure, number | null>>[]): CurveStrategy['overDraws'] {
  const entries = (Object.keys(draws[0]) as DrawMeasure[]).flatMap((name) => {
    const values = draws.map((measures) => measures[name]).filter((value) => typeof value === 'number');
    if (values.length < draws.length || name === 'periods' || name.endsWith('StandardError')) return [];
    return [[name, { mean: mean(values), low: quantile(values, 0.1), high: quantile(values, 0.9) }] as const];
  });
  return Object.fromEntries(entries);
}

function combine(tracks: Draw['tracks'], scoring: Scoring, evaluators: Evaluators): CurveStrategy {
  const [{ estimator, complexity, features }] = tracks;
  const returns = [...averageOf(tracks.map((result) => result.returns))];
  const certificates = tracks.flatMap((result) => result.certificates ?? []);
  const measured = tracks.map((result) => ({
    ...measure(result.returns, scoring),
    pricingError: evaluators.pricingError?.(result.returns) ?? result.pricingError,
    ...result.selection,
    ...result.meanGap,
  }));
  return {
    name: `${estimator}-c${complexity}`,
    estimator,
    complexity,
    features,
    ...measure(returns, scoring),
    pricingError: evaluators.pricingError?.(returns),
    alpha: evaluators.alpha?.(returns),
    ...(certificates.length > 0 && { certificates: worstOf(certificates) }),
    overDraws: bands(measured),
    returns,
  };
}

type Pair = readonly [sparse: CurveStrategy, dense: CurveStrategy];

function crossover(pairs: Pair[], sharpe: (strategy: CurveStrategy) => number | null | undefined) {
  // Up to a complexity of 1 the two are the same estimator, and differ only by rounding.
  const ahead = ([sparse, dense]: Pair) => (sharpe(sparse) ?? NaN) > (sharpe(dense) ?? NaN) + 1e-6;
  return pairs[pairs.findLastIndex((pair) => !ahead(pair)) + 1]?.[0].complexity ?? null;
}

/** Checks a curve's data, settings and memory before any draw is made. The function that it returns combines the draws. */
export function prepareCurve(panel: Panel, options: CurveOptions = {}): (draws: Draw[]) => Curve {
  const others = ['benchmarks', 'testAssets', 'runDraws', 'drawsAtOnce'];
  const settings = parseOptions(curveSettings, options, others);
  const top = Math.max(...settings.complexity);
  const features = featureCount(top, settings.window);
  const universe = new Universe(panel, settings, 2);
  const dates = panel.dates.slice(universe.first, universe.last + 1);
  checkMemory(universe, features, dates.length, settings, options.drawsAtOnce);
  const evaluators = makeEvaluators(dates, options);
  const periods: ReturnType<Universe['nextReturns']>[] = [];
  for (let t = universe.first - 1 - settings.window; t < universe.last; t++)
    periods.push(universe.nextReturns(t));

  return (draws) => {
    for (const { tracks } of draws) checkFlat(tracks[0].returns, "A draw's returns", dates.length);
    const frequency = frequencyOf(panel);
    const scoring = { ...settings, ...frequency };
    const strategies = draws[0].tracks
      .map((_, k) => draws.map(({ tracks }) => tracks[k]))
      .map((tracks) => combine(tracks, scoring, evaluators));
    const named = (name: string) => strategies.filter(({ estimator }) => estimator === name);
    const pairs = named(SPARSE).map((sparse, i): Pair => [sparse, named(DENSE)[i]]);
    const drawnWeights = draws.map(({ weights }) => weights);
    const holdings = meanWeights(universe, universe.first - 1, drawnWeights, top).map(
      ({ name, weights }) => ({
        name,
        ...describeHolding(universe, weights, settings, frequency.periodsPerYear),
        weights,
      }),
    );
    return {
      dates,
      frequency,
      characteristics: universe.characteristics,
      assets: mean(periods.map(({ returns }) => returns.length)),
      missingReturns: sum(periods.map(({ missing }) => missing)),
      strategies,
      comparisons: pairs.map(([a, b]) => ({
        complexity: a.complexity,
        ...compare(a.returns, b.returns, scoring),
      })),
      crossover: {
        overDraws: crossover(pairs, ({ overDraws }) => overDraws.sharpe?.mean),
        meanPortfolio: crossover(pairs, ({ sharpe }) => sharpe),
      },
      holdings,
    };
  };
}

/** Sparse and dense SDFs out of sample, as the number of random features grows. */
export async function sdfCurve(panel: Panel, options: CurveOptions = {}): Promise<Curve> {
  const combineDraws = prepareCurve(panel, options);
  const settings = parseSettings(curveSettings, options);
  const makeDraw = (draw: number, job: Job) => sdfDraw(panel, { ...settings, draw, ...job });
  return combineDraws(
    await (options.runDraws?.(settings.draws) ?? eachDraw(settings.draws, options, makeDraw)),
  );
}

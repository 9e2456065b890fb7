import {
  checkPanel,
  describeValue,
  InputError,
  memberIds,
  parseOptions,
  pickSettings,
  quoteNames,
  sum,
  type Distribution,
  type Panel,
} from '@factorlab/core';
import { checkChoice, type NamedStrategy, type Strategy, type StrategyContext } from './backtest.js';
import { leaveClosed, pinClosed } from './closures.js';
import { exponential, jamesStein, ledoitWolf, sampleMoments, shrinkage } from '../estimators/moments.js';
import { factorModel } from '../estimators/factor-model.js';
import { recentReturns, type EstimatorOptions, type Sample } from '../estimators/sample-window.js';
import { nearestPortfolio } from '../objectives/projection.js';
import { checkSolver, optimise } from '../objectives/optimise.js';
import {
  optionSchemas,
  type OptionsOf,
  type SettingsOf,
  type baselineNames,
  type estimatorNames,
} from '../settings.js';
import { byId, type Weights } from '../problem/weights.js';

/** Forecasts next period's returns for some or all members of the last section of `past`. */
export type Estimator = (past: Panel) => Distribution | Promise<Distribution>;

export interface NamedEstimator {
  name: string;
  estimate: Estimator;
}

export type StrategyOptions = OptionsOf<'optimised'>;
export type BaselineOptions = OptionsOf<'baselines'>;
export type EstimatorName = (typeof estimatorNames)[number];
export type BaselineName = (typeof baselineNames)[number];

/**
 * The strategy that optimises an estimator's forecast against its drifted holdings: mean-variance, unless `objective`
 * says otherwise. A cost that `options` leave out is the backtest's. `maxTurnover` spares the first purchase.
 */
export function optimised(estimator: Estimator | NamedEstimator, options: StrategyOptions = {}): Strategy {
  const settings = parseOptions(optionSchemas.optimised, options);
  checkSolver(settings);
  const estimate = typeof estimator === 'function' ? estimator : estimator?.estimate?.bind?.(estimator);
  if (!estimate) {
    throw new InputError(
      `An estimator must be a function, or an object { name, estimate(past) }, but got ${describeValue(estimator)}.`,
    );
  }
  return async (past, held, context) => {
    checkPanel(past, 1);
    const distribution = await estimate(past);
    return optimise(distribution, constraintsOn(past, held, distribution, settings, context));
  };
}

/** The options as they apply on the last date of `past` to the assets on offer. */
function constraintsOn(
  past: Panel,
  held: Weights,
  offer: Pick<Distribution, 'ids' | 'mean'>,
  options: SettingsOf<'optimised'>,
  context?: StrategyContext,
) {
  // A limit applies to those of its assets that are on offer. An id that the panel never has is left to be refused.
  const absent = new Set(past.assets);
  for (const id of offer.ids) absent.delete(id);
  const onOffer = (limits: typeof options.groups) =>
    limits.map((limit) => ({ ...limit, ids: limit.ids.filter((id) => !absent.has(id)) }));
  return pinClosed(past, offer, {
    ...options,
    held,
    buyCost: options.buyCost ?? context?.buyCost ?? 0,
    sellCost: options.sellCost ?? context?.sellCost ?? 0,
    bounds: onOffer(options.bounds),
    groups: onOffer(options.groups),
    maxTurnover: held.ids.length > 0 ? options.maxTurnover : undefined,
  });
}

/** The strategy that holds the portfolio nearest to a rule's that meets the limits. `targetReturn` is judged by sample means. */
function nearest(rule: Strategy, options: BaselineOptions = {}, mayShort = false): Strategy {
  const settings = parseOptions(optionSchemas.baselines, options);
  checkSolver(settings);
  const { minWeight, maxWeight, maxTurnover, targetReturn, bounds, groups } = settings;
  const hasLimits =
    (mayShort ? options.minWeight !== undefined : minWeight > 0) ||
    bounds.length + groups.length > 0 ||
    (maxWeight ?? maxTurnover ?? targetReturn) !== undefined;
  const project = (past: Panel, held: Weights, chosen: Weights, context?: StrategyContext) => {
    const target = leaveClosed(past, held, chosen);
    const members = memberIds(past, past.dates.length - 1);
    const { ids, mean } =
      targetReturn === undefined
        ? { ids: members, mean: new Float64Array(members.length) }
        : sampleMoments(recentReturns(past, pickSettings(optionSchemas.recentReturns, settings)));
    const wanted = byId(target);
    const total = sum(ids.map((id) => wanted.get(id) ?? 0));
    const weights = ids.map((id) => (wanted.get(id) ?? 0) / total);
    return nearestPortfolio(
      { ids, weights },
      constraintsOn(past, held, { ids, mean }, settings, context),
      mean,
    );
  };
  return (past, held, context) => {
    checkPanel(past, 1);
    const chosen = rule(past, held, context);
    if (!hasLimits) return chosen;
    const finish = (weights: Weights) => project(past, held, checkChoice(past, weights), context);
    return 'then' in chosen ? chosen.then(finish) : finish(chosen);
  };
}

/** Holds the portfolio nearest to a strategy's that meets the limits. With none given, it is the strategy itself. */
export function withinLimits(strategy: NamedStrategy, options: BaselineOptions = {}): Strategy {
  const rule: Strategy = async (past, held, context = { buyCost: 0, sellCost: 0 }) =>
    strategy.weights(past, held, context);
  return nearest(rule, options, true);
}

function equalWeight(past: Panel): Weights {
  const ids = memberIds(past, past.dates.length - 1);
  return { ids, weights: ids.map(() => 1 / ids.length) };
}

/** Weights in proportion to size. An asset whose size is unknown is left out. */
function valueWeight(past: Panel): Weights {
  const last = past.dates.length - 1;
  const ids = memberIds(past, last);
  const sizes = Array.from(past.sections[last].size ?? [], (size) => size || 0);
  const negative = ids.filter((_, i) => sizes[i] < 0);
  if (negative.length > 0) {
    throw new InputError(
      `The size of ${quoteNames(negative)} is negative. Set \`size\` to a column of market values.`,
    );
  }
  const total = sum(sizes);
  if (total === 0) throw new InputError('Value weights need sizes. Set `size` to a column of market values.');
  return { ids, weights: sizes.map((size) => size / total) };
}

/** The estimator that applies `moments` to the window of returns. */
function windowed(moments: (sample: Sample, settings: SettingsOf<'estimators'>) => Distribution) {
  return (options: EstimatorOptions = {}) => {
    const settings = parseOptions(optionSchemas.estimators, options);
    return (past: Panel) => moments(recentReturns(past, settings), settings);
  };
}

export const estimators: Record<EstimatorName, ReturnType<typeof windowed>> = {
  empirical: windowed(sampleMoments),
  shrinkage: windowed((sample, { intensity }) => shrinkage(sample, { intensity })),
  'ledoit-wolf': windowed(ledoitWolf),
  'james-stein': windowed(jamesStein),
  exponential: windowed((sample, { halfLife }) => exponential(sample, { halfLife })),
  'factor-model': factorModel,
};

function optimising(name: EstimatorName) {
  return (options: BaselineOptions = {}) => {
    const settings = parseOptions(optionSchemas.baselines, options);
    const estimator = estimators[name](pickSettings(optionSchemas.estimators, settings));
    return optimised(estimator, pickSettings(optionSchemas.optimised, settings));
  };
}

/** The built-in strategies. Equal and value weights move as little as the limits allow; the others optimise an estimator. */
export const baselines: Record<BaselineName, (options?: BaselineOptions) => Strategy> = {
  'equal-weight': (options) => nearest(equalWeight, options),
  'value-weight': (options) => nearest(valueWeight, options),
  empirical: optimising('empirical'),
  shrinkage: optimising('shrinkage'),
  'ledoit-wolf': optimising('ledoit-wolf'),
  'james-stein': optimising('james-stein'),
  exponential: optimising('exponential'),
  'factor-model': optimising('factor-model'),
};

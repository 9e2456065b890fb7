import { yieldToEventLoop } from '#platform';
import {
  checkPanel,
  closedOn,
  describeValue,
  driftWeights,
  comparePeriod,
  frequencyOf,
  InputError,
  knownAt,
  latestSection,
  mean,
  memberIds,
  parseOptions,
  performance,
  precedingDate,
  quoteNames,
  sum,
  type Costs,
  type Frequency,
  type Job,
  type Panel,
  type Performance,
} from '@factorlab/core';
import { leaveClosed } from './closures.js';
import { backtestSettings, costSettings, type OptionsOf } from '../settings.js';
import { byId, checkByAsset, effectiveHoldings, trade, type Weights } from '../problem/weights.js';

/**
 * Chooses weights that sum to 1 among the members of the last section of `past`, which ends on the day of the choice.
 * `held` is the last portfolio after drift. It is empty at first, and may hold assets that are no longer members.
 * A backtest always gives `context`, and a strategy that wraps another should pass it on.
 */
export type Strategy = (past: Panel, held: Weights, context?: StrategyContext) => Weights | Promise<Weights>;

/** The costs that the strategy's trades will be charged. */
export type StrategyContext = Costs;

export interface NamedStrategy {
  name: string;
  weights: (...given: Required<Parameters<Strategy>>) => ReturnType<Strategy>;
}

type StrategyFunction = NamedStrategy['weights'];

export type BacktestOptions = OptionsOf<'backtest'> & Job;

export interface Period {
  /** The date on which the weights were chosen. */
  formed: string;
  /** The date on which their return was known. */
  earned: string;
  /** By id. Zero weights are left out. */
  weights: Record<string, number>;
  /** Net of `cost`. */
  return: number;
  cost: number;
  /** Purchases plus sales, as a share of wealth. The first period buys the whole portfolio. */
  turnover: number;
  effectiveHoldings: number;
  /** How many held assets had no return and no holiday, and earned `delistingReturn`. */
  missingReturns: number;
}

/** Plain data, which survives JSON. */
export interface Backtest {
  frequency: Frequency;
  periods: Period[];
  /** The last portfolio after drift. */
  held: { ids: string[]; weights: number[] };
}

export interface BacktestSummary extends Performance {
  /** The mean per period, leaving out the first purchase. */
  turnover: number | null;
  /** The mean per period. */
  cost: number;
  /** The mean over the periods. */
  effectiveHoldings: number;
  /** The total over the periods. */
  missingReturns: number;
}

/** Walks forward through the panel, showing the strategy only the past and charging it for its trades. */
export async function backtest(
  given: Panel,
  strategy: StrategyFunction | NamedStrategy,
  options: BacktestOptions = {},
): Promise<Backtest> {
  const settings = parseOptions(backtestSettings, options);
  checkPanel(given);
  const choose = asFunction(strategy);
  const isBare = given.characteristics.length === 0 && !given.sections.some(({ size }) => size);
  const panel = isBare ? withOpeningDate(given, settings.from) : given;
  const formations = formationDates(panel, settings);
  const position = new Map(panel.assets.map((id, asset) => [id, asset]));
  const periods: Period[] = [];
  let held: Backtest['held'] = { ids: [], weights: [] };
  for (const t of formations) {
    // Lets a signal or a progress bar have its turn.
    await yieldToEventLoop();
    options.signal?.throwIfAborted();
    const canTrade = panel.sections[t].members.length > 0;
    const chosen = byId(canTrade ? await weightsAt(panel, t, choose, held, settings) : held);
    const [ids, weights] = [[...chosen.keys()], [...chosen.values()]];
    const { bought, sold, cost } = trade(held, { ids, weights }, settings);
    const isClosed = closedOn(panel, t + 1);
    const recorded = ids
      .map((id) => position.get(id) ?? -1)
      .map((asset) => (isClosed(asset) ? 0 : panel.returns[t + 1][asset]));
    const returns = recorded.map((value) => (Number.isNaN(value) ? settings.delistingReturn : value));
    const gross = sum(weights.map((weight, i) => weight * returns[i]));
    if (!(gross > -1 && gross < Infinity)) {
      throw new InputError(
        `The portfolio returned ${gross} on ${panel.dates[t + 1]}, so no wealth is left to measure. ` +
          `Check that returns are decimals, allow less leverage, or stop earlier with \`to\`.`,
      );
    }
    periods.push({
      formed: panel.dates[t],
      earned: panel.dates[t + 1],
      weights: Object.fromEntries(chosen),
      return: gross - cost,
      cost,
      turnover: bought + sold,
      effectiveHoldings: effectiveHoldings(weights),
      missingReturns: recorded.filter(Number.isNaN).length,
    });
    held = { ids, weights: Array.from(driftWeights(weights, returns, gross)) };
    options.onProgress?.({ stage: 'backtest', done: periods.length, total: formations.length });
  }
  return { frequency: frequencyOf(panel), periods, held };
}

/** The weights for the last date on which a portfolio can be formed. `options` are the costs to tell the strategy. */
export async function latestWeights(
  panel: Panel,
  strategy: StrategyFunction | NamedStrategy,
  held: Weights = { ids: [], weights: [] },
  options: OptionsOf<'latestWeights'> = {},
): Promise<Weights & { date: string }> {
  const costs = parseOptions(costSettings, options);
  checkPanel(panel);
  checkByAsset(held?.ids, held?.weights, 'holdings');
  const t = latestSection(panel);
  if (t < 0) throw new InputError('The panel has no date with an asset to hold.');
  const { ids, weights } = await weightsAt(panel, t, asFunction(strategy), held, costs);
  return { date: panel.dates[t], ids, weights };
}

export function summarise({ frequency, periods }: Backtest): BacktestSummary {
  const column = (name: Exclude<keyof Period, 'formed' | 'earned' | 'weights'>) =>
    periods.map((period) => period[name]);
  return {
    ...performance(column('return'), frequency.periodsPerYear),
    turnover: periods.length > 1 ? mean(column('turnover').slice(1)) : null,
    cost: mean(column('cost')),
    effectiveHoldings: mean(column('effectiveHoldings')),
    missingReturns: sum(column('missingReturns')),
  };
}

/**
 * If `from` asks for the panel's first returns, adds the date before them, on which the assets that earned them can be
 * bought. Nothing is known on that date, so it serves only a strategy that needs no history, size or characteristic.
 */
export function withOpeningDate(panel: Panel, from?: string): Panel {
  checkPanel(panel);
  const { dates, sections, returns, characteristics } = panel;
  if (from === undefined || comparePeriod(dates[0], from) < 0 || returns[0].every(Number.isNaN)) return panel;
  const members = Int32Array.from(returns[0].keys()).filter(
    (asset) => !Number.isNaN(returns[0][asset]) && sections[0].members.includes(asset),
  );
  const values = new Float32Array(members.length * characteristics.length).fill(NaN);
  return {
    ...panel,
    dates: [precedingDate(dates), ...dates],
    sections: [{ members, values }, ...sections],
    returns: [returns[0].map(() => NaN), ...returns],
  };
}

/** The positions of the dates on which portfolios are formed: from the first with members to the last with an outcome. */
export function formationDates(panel: Panel, options: OptionsOf<'formationDates'> = {}): number[] {
  const { from, to } = parseOptions(backtestSettings, options);
  checkPanel(panel);
  const { dates, sections, returns } = panel;
  const end = Math.min(
    latestSection(panel) + 1,
    returns.findLastIndex((row) => !row.every(Number.isNaN)),
  );
  const isScored = (date: string) =>
    (from === undefined || comparePeriod(date, from) >= 0) &&
    (to === undefined || comparePeriod(date, to) <= 0);
  const scored = [...dates.keys()].filter((t) => t < end && isScored(dates[t + 1]));
  const first = scored.findIndex((t) => sections[t].members.length > 0);
  if (first >= 0) return scored.slice(first);
  if (end < 1)
    throw new InputError('A backtest needs a date with assets to hold, and a later one with returns.');
  throw new InputError(
    `No return falls between \`from\` and \`to\`. The panel can be scored from ${dates[1]} to ${dates[end]}.`,
  );
}

function asFunction(strategy: StrategyFunction | NamedStrategy): StrategyFunction {
  if (typeof strategy === 'function') return strategy;
  if (typeof strategy?.weights === 'function') return strategy.weights.bind(strategy);
  throw new InputError(
    `A strategy must be a function, or an object { name, weights(past, held, context) }, but got ${describeValue(strategy)}.`,
  );
}

/** A strategy's weights must sum to 1 over assets that can be held. */
export function checkChoice(past: Panel, chosen: Weights): Weights {
  checkByAsset(chosen?.ids, chosen?.weights, "strategy's weights");
  const members = new Set(memberIds(past, past.dates.length - 1));
  const outside = [...byId(chosen).keys()].filter((id) => !members.has(id));
  if (outside.length > 0) {
    throw new InputError(`The strategy chose ${quoteNames(outside)}, which cannot be held on that date.`);
  }
  if (Math.abs(sum(chosen.weights) - 1) > 1e-6) {
    throw new InputError(`The strategy's weights sum to ${sum(chosen.weights)}, not 1.`);
  }
  return chosen;
}

/** Asks the strategy and checks its answer. Any failure stops the run and names the date. */
async function weightsAt(
  panel: Panel,
  t: number,
  strategy: StrategyFunction,
  held: Weights,
  { buyCost, sellCost }: Costs,
): Promise<Weights> {
  try {
    const past = knownAt(panel, t);
    const copy = { ids: [...held.ids], weights: Array.from(held.weights) };
    const chosen = await strategy(past, copy, { buyCost, sellCost });
    return leaveClosed(past, held, checkChoice(past, chosen));
  } catch (cause) {
    if (!(cause instanceof Error) || cause.name === 'AbortError') throw cause;
    const Failure = cause instanceof InputError ? InputError : Error;
    throw new Failure(`On ${panel.dates[t]}: ${cause.message}`, { cause });
  }
}

// The strategies that a study backtests besides its diffusion models: the baselines, and the user's own.
import { InputError, pickSettings } from '@factorlab/core';
import type { BaselineName, BaselineOptions, Strategy } from '@factorlab/portfolio';
import { baselines, optimised, withinLimits } from '@factorlab/portfolio';
import { estimatorSettings, optimiserSettings } from '@factorlab/portfolio/settings';
import { loadPlugin, recordOf, slugOf, type Plugin, type PluginKinds } from '../plugins.js';
import { omit, unusedIf, usedSettings, type Unused } from '../runs/unused.js';
import { unusedByObjective } from './objective.js';

type OneOrMany<Kind extends keyof PluginKinds> = string | PluginKinds[Kind] | (string | PluginKinds[Kind])[];

export interface PluginOptions {
  strategy?: OneOrMany<'strategy'>;
  estimator?: OneOrMany<'estimator'>;
}

export type OwnContender = Plugin<'strategy'> | Plugin<'estimator'>;

/** A cell's account of a contender. `strategy` is a baseline's name, or a plug-in's key. */
export interface Contender {
  strategy: string;
  options: BaselineOptions;
}

/** Loads the user's own, and says how to record them. */
export async function loadContenders({ strategy = [], estimator = [] }: PluginOptions) {
  const strategies = await Promise.all([strategy].flat().map((given) => loadPlugin('strategy', given)));
  const estimators = await Promise.all([estimator].flat().map((given) => loadPlugin('estimator', given)));
  const recorded = (plugins: OwnContender[]) => (plugins.length > 0 ? plugins.map(recordOf) : undefined);
  return {
    plugins: [...strategies, ...estimators] as OwnContender[],
    recorded: { strategy: recorded(strategies), estimator: recorded(estimators) },
  };
}

/** Names become those of files, which may not differ by letter case alone. */
export function checkNames(names: readonly string[]): void {
  const slugs = names.map((name) => slugOf(name).toLowerCase());
  const repeated = names.find((_, i) => slugs.indexOf(slugs[i]) < i);
  if (repeated)
    throw new InputError(`Two strategies are named like ${JSON.stringify(repeated)}. Rename yours.`);
}

const isOptimised = (name: string) => !name.endsWith('-weight') && name !== 'strategy';

/** Whether it needs a window of returns. One that is not optimised needs them only to judge a target return. */
export const needsHistory = (name: string, { targetReturn }: BaselineOptions) =>
  !isOptimised(name) ? targetReturn !== undefined : Object.hasOwn(baselines, name);

/** The settings that none of these uses. Each is a baseline's name, `diffusion`, or a kind of plug-in. */
export function unusedBy(names: readonly string[], settings: BaselineOptions, when: string): Unused {
  return {
    ...unusedIf(!names.includes('shrinkage'), ['intensity'], when),
    ...unusedIf(!names.includes('exponential'), ['halfLife'], when),
    ...unusedIf(
      !names.some((name) => needsHistory(name, settings)),
      ['expanding', 'minHistory', 'window'],
      when,
    ),
    ...unusedIf(!names.some(isOptimised), ['objective', 'solver'], when),
    ...unusedByObjective({ objective: settings.objective ?? 'mean-variance' }),
  };
}

/** The options on which one contender depends. The backtest gives it the costs. */
export function optionsFor(name: string, settings: BaselineOptions): BaselineOptions {
  const options = {
    ...pickSettings(estimatorSettings, settings),
    ...pickSettings(optimiserSettings, settings),
  };
  return omit(usedSettings(options, unusedBy([name], settings, '')), ['buyCost', 'sellCost']);
}

export const baselineCell = (name: BaselineName, settings: BaselineOptions) => ({
  name,
  label: name,
  settings: { strategy: name, options: optionsFor(name, settings) },
});

export const pluginCell = ({ name, kind, key, volatile }: OwnContender, settings: BaselineOptions) => ({
  name,
  label: slugOf(name),
  settings: { strategy: key, options: optionsFor(kind, settings) },
  inline: true,
  volatile,
});

export function strategyOf(
  { strategy, options }: Contender,
  plugins: OwnContender[],
  limits: BaselineOptions = {},
): Strategy {
  const plugin = plugins.find(({ key }) => key === strategy);
  const all = { ...options, ...limits };
  if (!plugin) return baselines[strategy as BaselineName](all);
  return plugin.kind === 'strategy' ? withinLimits(plugin.value, all) : optimised(plugin.value, all);
}

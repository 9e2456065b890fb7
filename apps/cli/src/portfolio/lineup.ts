// The strategies of a backtest, and the flags that none of them would use.
import { basename } from 'node:path';
import { InputError } from '@factorlab/core';
import { resolveSampling } from '@factorlab/diffusion/settings';
import type { BaselineName } from '@factorlab/portfolio';
import type { Call } from '../shell/command.js';
import type { readingFor } from '../diffusion/models.js';
import { refuseUnused } from '../shell/unused.js';
import type { CellData, CellSettings } from './cell.js';
import { refuseOtherObjectives } from './objective.js';
import type { BacktestFlags } from '../commands/portfolio/settings.js';

export interface Lineup {
  strategies: { label: string; strategy: CellSettings['strategy'] }[];
  models: CellData['models'];
  /** Whether any strategy needs a window of past returns. */
  estimates: boolean;
  /** What the models need of the panel. */
  reading?: ReturnType<typeof readingFor>;
}

function refuseUnusedFlags(call: Call<BacktestFlags>, names: string[], estimates: boolean): void {
  const { model, device } = call.settings;
  const when = 'on these `strategies`';
  if (!model) {
    refuseUnused(call, ['draws', 'sampler', 'samplingSteps', 'noise', 'engine'], 'without `model`');
    if (device !== 'cpu') refuseUnused(call, ['device'], 'without `model`');
  }
  if (!names.includes('shrinkage')) refuseUnused(call, ['intensity'], when);
  if (!names.includes('exponential')) refuseUnused(call, ['halfLife'], when);
  if (!estimates) refuseUnused(call, ['expanding', 'minHistory'], when);
  if (names.every((name) => name.endsWith('-weight'))) refuseUnused(call, ['objective'], when);
  refuseOtherObjectives(call);
}

/** A model is named by its k, and by its path too where another has the same. */
function labelsOf(paths: string[], models: Lineup['models']): string[] {
  const plain = models.map(({ model }) => `diffusion-k${model.architecture.factors}`);
  const withPath = plain.map((label, m) => `${label}-${basename(paths[m]).replace(/[^A-Za-z\d]+/g, '-')}`);
  const isShared = (labels: string[], m: number) => labels.filter((label) => label === labels[m]).length > 1;
  return plain.map((label, m) =>
    !isShared(plain, m) ? label : isShared(withPath, m) ? `${label}-${m + 1}` : withPath[m],
  );
}

export async function chooseLineup(call: Call<BacktestFlags>): Promise<Lineup> {
  const { strategies: given, model = [], objective, targetReturn } = call.settings;
  const paths = [...new Set([model].flat())];
  if (paths.length === 0 && given?.includes('diffusion'))
    throw new InputError('The diffusion strategy needs `model`.');
  // Shrinkage gives moments but no scenarios.
  const shrunk = objective.endsWith('cvar') ? [] : (['shrinkage', 'ledoit-wolf'] as const);
  const chosen = given ?? (['equal-weight', 'empirical', ...shrunk] as const);
  const names = [
    ...new Set<BaselineName | 'diffusion'>([
      ...chosen,
      ...(paths.length > 0 ? (['diffusion'] as const) : []),
    ]),
  ];
  const estimates = names.some((name) =>
    name.endsWith('-weight') ? targetReturn !== undefined : name !== 'diffusion',
  );
  refuseUnusedFlags(call, names, estimates);

  const library = paths.length > 0 ? await import('../diffusion/models.js') : undefined;
  const opened = await Promise.all(paths.map((path) => library!.openModel(path)));
  const models = opened.map((model) => ({
    model,
    sampling: resolveSampling({ preset: model.settings.preset, ...call.given }),
  }));
  const strategies = names.flatMap((name): Lineup['strategies'] =>
    name === 'diffusion'
      ? labelsOf(paths, models).map((label, strategy) => ({ label, strategy }))
      : [{ label: name, strategy: name }],
  );
  return { strategies, models, estimates, reading: library?.readingFor(call, opened) };
}

/** A risk-free rate moves every mean alike, which matters only to a Sharpe ratio or to a floor on the return. */
export function checkReturnsMatch(
  { settings }: Call<BacktestFlags>,
  models: Lineup['models'],
  returns: string,
): void {
  const other = models.find(({ model }) => (model.training.returns ?? returns) !== returns)?.model.training
    .returns;
  if (!other || (settings.objective !== 'max-sharpe' && settings.targetReturn === undefined)) return;
  throw new InputError(
    `The model forecasts ${other} returns, and the panel has ${returns} ones. Give training and the backtest the same \`riskFree\`.`,
  );
}

// Trained diffusion models, as strategies of a backtest.
import { InputError, pickSettings } from '@factorlab/core';
import type { DiffusionModel } from '@factorlab/diffusion';
import { resolveSampling, sampleSettings } from '@factorlab/diffusion/settings';
import { slugOf } from '../plugins.js';
import { hashOf } from '../store/hash.js';
import { optionsFor } from './contenders.js';
import type { BacktestStudySettings } from './settings.js';

/** `label` tells it from another model with as many factors. */
export interface LabelledModel {
  model: DiffusionModel;
  label?: string;
}

/** A model is named by its k, and by its label too where another has the same. */
function namesOf(models: LabelledModel[]): string[] {
  const plain = models.map(({ model }) => `diffusion-k${model.architecture.factors}`);
  const labelled = plain.map((name, m) => `${name}-${slugOf(models[m].label ?? String(m + 1))}`);
  const isShared = (names: string[], m: number) => names.filter((name) => name === names[m]).length > 1;
  return plain.map((name, m) =>
    !isShared(plain, m) ? name : isShared(labelled, m) ? `${name}-${m + 1}` : labelled[m],
  );
}

/** A cell for each model. Sampling settings that are not in `given` come from the model's own preset. */
export function modelCells(models: LabelledModel[], settings: BacktestStudySettings, given: object) {
  return namesOf(models).map((name, m) => {
    const { model } = models[m];
    const isOwn = model.denoiser !== undefined;
    return {
      name,
      label: name,
      settings: {
        strategy: hashOf(model.weights, model.architecture),
        options: optionsFor('diffusion', settings),
        sampling: resolveSampling({ preset: model.settings.preset, ...pickSettings(sampleSettings, given) }),
      },
      inline: isOwn,
      volatile: isOwn && model.denoiser?.version === undefined,
    };
  });
}

/** A risk-free rate moves every mean alike, which matters only to a Sharpe ratio or to a floor on the return. */
export function checkReturnsMatch(
  models: LabelledModel[],
  returns: string,
  settings: BacktestStudySettings,
): void {
  const other = models.map(({ model }) => model.training.returns ?? returns).find((kind) => kind !== returns);
  if (!other || (settings.objective !== 'max-sharpe' && settings.targetReturn === undefined)) return;
  throw new InputError(
    `The model forecasts ${other} returns, and the panel has ${returns} ones. Give training and the backtest the same \`riskFree\`.`,
  );
}

// Diffusion models in run folders.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, type Panel } from '@factorlab/core';
import {
  loadModel,
  saveModel,
  trainDiffusion,
  type DiffusionModel,
  type TrainOptions,
  type TrainSettings,
} from '@factorlab/diffusion';
import type { Call } from '../shell/command.js';
import { hashOf } from '../hash.js';

export const MODEL_FILE = 'model.safetensors';
const SECONDS_BETWEEN_SAVES = 5;

/** Opens a finished model, given its file or the folder that `diffusion train` wrote. */
export async function openModel(path: string): Promise<DiffusionModel> {
  const model = await loadModel(
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, MODEL_FILE) : path,
  );
  if (!model.optimiser) return model;
  throw new InputError(
    `Training of ${JSON.stringify(path)} stopped at step ${model.stepsRun}. Run its command again to finish it.`,
  );
}

/** How to read a panel for these models: with their characteristics, and as many assets as they were trained on. */
export function readingFor(call: Call<{ characteristics?: string[] }>, models: DiffusionModel[]) {
  const characteristics = [...new Set(models.flatMap((model) => model.characteristics))];
  const usualAssets = Math.max(...models.map(({ training }) => training.assets));
  const derive = characteristics.length > 0;
  return { usualAssets, derive, characteristics: call.settings.characteristics ?? characteristics };
}

/** Trains a model into a file, saving as it goes, and carrying on from whatever the file already holds. */
export async function trainInto(path: string, panel: Panel, options: TrainOptions): Promise<DiffusionModel> {
  const resume = existsSync(path) ? await loadModel(path) : undefined;
  if (resume && !resume.optimiser) return resume;
  let savedAt = performance.now();
  const save = async (model: DiffusionModel) => {
    await saveModel(path, model);
    savedAt = performance.now();
  };
  const onCheckpoint = (model: DiffusionModel) =>
    performance.now() - savedAt > 1000 * SECONDS_BETWEEN_SAVES ? save(model) : undefined;
  const model = await trainDiffusion(panel, { ...options, resume, onCheckpoint });
  await save(model);
  return model;
}

/** Models that ranked their factors on held-out months too must not be resumed, so such runs have a hash of their own. */
export function trainingHash(
  dataHash: string,
  { order, holdout }: Pick<TrainSettings, 'order' | 'holdout'>,
): string {
  return order === 'ranked' && holdout > 0 ? hashOf(dataHash, 'ranked on fitted months') : dataHash;
}

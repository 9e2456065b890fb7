// Diffusion models in run folders. The engine is loaded only once a model is needed.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, type Panel } from '@factorlab/core';
import type { Denoiser, DiffusionModel, TrainOptions, TrainSettings } from '@factorlab/diffusion';
import { unusedIf, type Unused } from '../runs/unused.js';
import { hashOf } from './hash.js';

export const MODEL_FILE = 'model.safetensors';
/** A judgement: an interruption loses little, and saving stays a small part of training. */
const SECONDS_BETWEEN_SAVES = 5;

/** Opens a finished model, given its file or the folder that `diffusion train` wrote. */
export async function openModel(path: string, denoiser?: Denoiser): Promise<DiffusionModel> {
  const { loadModel } = await import('@factorlab/diffusion');
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, MODEL_FILE) : path;
  const model = await loadModel(file, { denoiser });
  if (!model.optimiser) return model;
  throw new InputError(
    `Training of ${JSON.stringify(path)} stopped at step ${model.stepsRun}. Run its command again to finish it.`,
  );
}

/** Trains a model into a file, saving as it goes. It carries on from the file, unless its denoiser is a user's with no version. */
export async function trainInto(path: string, panel: Panel, options: TrainOptions): Promise<DiffusionModel> {
  const { loadModel, saveModel, trainDiffusion } = await import('@factorlab/diffusion');
  const denoiser = typeof options.denoiser === 'object' ? options.denoiser : undefined;
  const isResumable = existsSync(path) && (!denoiser || denoiser.version !== undefined);
  const resume = isResumable ? await loadModel(path, { denoiser }) : undefined;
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

export function unusedInTraining({ denoiser, holdout }: TrainSettings): Unused {
  return {
    ...unusedIf(
      denoiser === 'implicit',
      ['order', 'depth', 'heads', 'slotEmbedding', 'sparsity'],
      'on the implicit denoiser',
    ),
    ...unusedIf(holdout === 0, ['patience'], 'without `holdout`'),
  };
}

/** Models that ranked their factors on held-out months too must not be resumed, so such runs have a hash of their own. */
export function trainingHash(dataHash: string, { order, holdout }: TrainSettings): string {
  return order === 'ranked' && holdout > 0 ? hashOf(dataHash, 'ranked on fitted months') : dataHash;
}

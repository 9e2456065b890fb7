// Models on disk, finished or not. docs/formats.md describes the file.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { InputError, parseOptions } from '@factorlab/core';
import { writeFileAtomic } from '@factorlab/core/node';
import { z } from 'zod';
import { OPTIMISER_PARTS, type DiffusionModel, type OptimiserState } from '../model.js';
import type { Denoiser } from '../models/denoiser.js';
import { isBuiltIn, networkOf, resolveDenoiser } from '../models/network.js';
import { joinWeights, splitWeights } from '../models/parameters.js';
import { decodeTensors, encodeTensors, type TensorFile } from './safetensors.js';

const FORMAT = 'factorlab-diffusion';
const VERSION = 1;

function checksumOf(description: string, tensors: TensorFile['tensors']): string {
  const hash = createHash('sha256').update(description);
  for (const name of Object.keys(tensors).sort()) hash.update(name).update(tensors[name].values);
  return hash.digest('hex');
}

/** Writes a model as a safetensors file. If that fails, any file already there is left whole. */
export async function saveModel(path: string, model: DiffusionModel): Promise<void> {
  const { weights, optimiser, denoiser, ...rest } = model;
  const { layout } = networkOf({ architecture: rest.architecture, denoiser });
  const parts = splitWeights(layout, weights);
  const tensors = Object.fromEntries(layout.map(({ name, shape }) => [name, { shape, values: parts[name] }]));
  if (optimiser) {
    for (const part of OPTIMISER_PARTS)
      tensors[`optimiser.${part}`] = { shape: [weights.length], values: optimiser[part] };
  }
  const json = JSON.stringify(rest);
  const metadata = {
    format: FORMAT,
    version: String(VERSION),
    model: json,
    checksum: checksumOf(json, tensors),
  };
  await writeFileAtomic(path, encodeTensors({ metadata, tensors }));
}

/** Reads a model. One that was trained with a denoiser of your own needs that `denoiser` again. */
export async function loadModel(
  path: string,
  options: { denoiser?: Denoiser | string } = {},
): Promise<DiffusionModel> {
  parseOptions(z.object({}), options, ['denoiser']);
  const denoiser = options.denoiser === undefined ? undefined : resolveDenoiser(options.denoiser);
  const refuse = (problem: string, cause?: unknown) =>
    new InputError(`${JSON.stringify(path)} ${problem}`, { cause });
  const damaged =
    'is cut short or damaged, or is not a factorlab model. Restore it from a copy, or train again.';
  const bytes = await readFile(path).catch((cause: NodeJS.ErrnoException) => {
    throw refuse(`cannot be read (${cause.code}). Give the path of a trained model.`, cause);
  });
  let file: TensorFile;
  try {
    file = decodeTensors(bytes);
  } catch (cause) {
    throw refuse(damaged, cause);
  }
  const { metadata, tensors } = file;
  if (metadata.format !== FORMAT) throw refuse(damaged);
  if (metadata.version !== String(VERSION)) {
    throw refuse(
      `has format version ${metadata.version}, and this release reads version ${VERSION}. Upgrade factorlab.`,
    );
  }
  if (metadata.checksum !== checksumOf(metadata.model ?? '', tensors)) throw refuse(damaged);

  const described = JSON.parse(metadata.model) as Omit<DiffusionModel, 'weights' | 'optimiser'>;
  const { layout } = networkOf({ ...described, denoiser });
  const declared = new Map(layout.map(({ name, shape }) => [name, JSON.stringify(shape)]));
  for (const name of [...declared.keys(), ...Object.keys(tensors)]) {
    const [stored, wanted] = [JSON.stringify(tensors[name]?.shape), declared.get(name)];
    if (stored === wanted || name.startsWith('optimiser.')) continue;
    throw refuse(
      `holds "${name}" as ${stored ?? 'nothing'}, but the denoiser declares ${wanted ?? 'nothing'}. ` +
        'Pass the denoiser as it was in training.',
    );
  }
  const weights = joinWeights(
    layout,
    Object.fromEntries(layout.map(({ name }) => [name, tensors[name].values])),
  );
  const model = { ...described, weights, ...(denoiser && !isBuiltIn(denoiser) && { denoiser }) };
  if (!('optimiser.weights' in tensors)) return model;
  const parts = OPTIMISER_PARTS.map((part) => [part, tensors[`optimiser.${part}`].values]);
  return { ...model, optimiser: Object.fromEntries(parts) as OptimiserState };
}

// Models on disk, finished or not. docs/formats.md describes the file.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { InputError } from '@factorlab/core';
import { writeFileAtomic } from '@factorlab/core/node';

import type { DiffusionModel } from '../model.js';
import { networkOf } from '../models/network.js';
import type { OptimiserState } from '../training/optimiser.js';
import { joinWeights, splitWeights } from '../models/parameters.js';
import { decodeTensors, encodeTensors, type TensorFile } from './safetensors.js';

const FORMAT = 'factorlab-diffusion';
const VERSION = 1;
const OPTIMISER_PARTS = ['weights', 'momentum', 'variance', 'average'] as const;

function checksumOf(description: string, tensors: TensorFile['tensors']): string {
  const hash = createHash('sha256').update(description);
  for (const name of Object.keys(tensors).sort()) hash.update(name).update(tensors[name].values);
  return hash.digest('hex');
}

/** Writes a model as a safetensors file. If that fails, any file already there is left whole. */
export async function saveModel(
  path: string,
  { weights, optimiser, ...rest }: DiffusionModel,
): Promise<void> {
  const { parameters } = networkOf(rest.architecture);
  const parts = splitWeights(parameters, weights);
  const tensors = Object.fromEntries(
    parameters.map(({ name, shape }) => [name, { shape, values: parts[name] }]),
  );
  if (optimiser) {
    for (const part of OPTIMISER_PARTS)
      tensors[`optimiser.${part}`] = { shape: [weights.length], values: optimiser[part] };
  }
  const model = JSON.stringify(rest);
  const metadata = { format: FORMAT, version: String(VERSION), model, checksum: checksumOf(model, tensors) };
  await writeFileAtomic(path, encodeTensors({ metadata, tensors }));
}

export async function loadModel(path: string): Promise<DiffusionModel> {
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
  const { parameters } = networkOf(described.architecture);
  const weights = joinWeights(
    parameters,
    Object.fromEntries(parameters.map(({ name }) => [name, tensors[name].values])),
  );
  if (!('optimiser.weights' in tensors)) return { ...described, weights };
  const parts = OPTIMISER_PARTS.map((part) => [part, tensors[`optimiser.${part}`].values]);
  return { ...described, weights, optimiser: Object.fromEntries(parts) as OptimiserState };
}

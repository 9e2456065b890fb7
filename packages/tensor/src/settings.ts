import { z } from 'zod';

/** Where a computation runs. Packages above this one pass these settings on without looking at them. */
export const engineSettings = z.object({
  engine: z.enum(['onnx', 'tensorflow']).default('onnx').describe('What runs the model'),
  device: z
    .enum(['auto', 'cpu', 'cuda', 'webgpu'])
    .default('auto')
    .describe('Where the model runs; auto takes an NVIDIA GPU if one works'),
  threads: z
    .int()
    .min(1)
    .max(256)
    .optional()
    .describe('Cores to use; results do not depend on it (default: all)'),
});

const shape = z.array(z.int().min(0));
const inputShapes = z.record(z.string(), z.union([shape, z.strictObject({ indices: shape })])).optional();

/** The first argument of `compile` and `stage`, which the type `Signature` describes. */
export const signatureSchema = z.object({
  inputs: inputShapes,
  rows: inputShapes,
  count: z.int().min(1).optional(),
  combine: z.enum(['stack', 'sum']).optional(),
});

/** The second argument of `repeat`. */
export const loopSchema = z.object({ carry: z.array(z.string()), report: z.array(z.string()).default([]) });

export type EngineOptions = z.input<typeof engineSettings>;

export interface Placement {
  engine: z.output<typeof engineSettings>['engine'];
  device: Exclude<z.output<typeof engineSettings>['device'], 'auto'>;
}

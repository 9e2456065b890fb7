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

export type EngineOptions = z.input<typeof engineSettings>;

export interface Placement {
  engine: z.output<typeof engineSettings>['engine'];
  device: Exclude<z.output<typeof engineSettings>['device'], 'auto'>;
}

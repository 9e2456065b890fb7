import { z } from 'zod';

/** Where a computation runs. Packages above this one pass these settings on without looking at them. */
export const engineSettings = z.object({
  engine: z.enum(['onnx']).default('onnx').describe('What runs the model'),
  device: z.enum(['auto', 'cpu']).default('auto').describe('Where the model runs'),
  threads: z
    .int()
    .min(1)
    .max(256)
    .optional()
    .describe('Cores to use; results do not depend on it (default: all)'),
});

export type EngineOptions = z.input<typeof engineSettings>;

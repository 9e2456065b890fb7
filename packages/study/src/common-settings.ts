import { z } from 'zod';

/** The size of the diffusion paper's universe. */
export const DEFAULT_ASSETS = 200;

export const assetsSchema = z
  .int()
  .min(1)
  .optional()
  .describe(`Keep the largest N assets on each date (default: ${DEFAULT_ASSETS}, if the panel has sizes)`);

const path = z.string().min(1);
export const pathsSchema = z.union([path, z.array(path).min(1)]).optional();

/** In the library, each may also be an object in place of a path. */
export const pluginSettings = z.object({
  strategy: pathsSchema.describe('Module of your own strategy, to run too. Repeat the flag for several'),
  estimator: pathsSchema.describe(
    'Module of your own estimator, to optimise and run too. Repeat the flag for several',
  ),
});

export const denoiserSchema = path.default('transformer');

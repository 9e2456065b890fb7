// Flags that several commands share.
import { folderSettings } from '@factorlab/study/settings';
import { engineSettings } from '@factorlab/tensor/settings';
import { z } from 'zod';

export const runFlags = { ...folderSettings.shape, ...engineSettings.shape };

export const modelDenoiser = z
  .string()
  .min(1)
  .optional()
  .describe("The module of the model's denoiser, if it is your own");

/** Marks a shared flag that changes nothing in one command. Help leaves it out, and stored runs still hold it. */
export const UNLISTED = { unlisted: true };

export const unlistedThreads = engineSettings.shape.threads.meta(UNLISTED);

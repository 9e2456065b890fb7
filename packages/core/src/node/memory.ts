import { totalmem } from 'node:os';
import { InputError } from '../errors.js';

const gigabytes = (bytes: number) => `${Number((bytes / 1e9).toPrecision(3))} GB`;

/**
 * Refuses a job that needs more bytes than the machine has, or than its container allows. What other programs happen
 * to be using is not counted, so that a job gets the same answer each time. `job` starts the message, and `remedy`
 * ends it: `requireMemory(bytes, 'Sampling', 'Lower `draws`.')`.
 */
export function requireMemory(bytes: number, job: string, remedy: string): void {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (bytes <= memory) return;
  throw new InputError(
    `${job} needs about ${gigabytes(bytes)} of memory, and there is ${gigabytes(memory)}. ${remedy}`,
  );
}

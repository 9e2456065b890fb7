import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Matches the name of a file that `writeFileAtomic` had not finished when its process was killed. */
export const PARTIAL_FILE = /\.[\da-f-]{36}\.partial$/;

const NO_SPACE: Record<string, string> = {
  ENOSPC: 'The disk is full',
  EDQUOT: 'The disk quota is used up',
  EFBIG: 'A limit on the size of files is reached',
};

/**
 * Makes a file appear whole or not at all. `content` may be a function that writes to the path it is given.
 * The write-file-atomic package will not do: it takes the short write of a filling disk for a whole one.
 */
export async function writeFileAtomic(
  path: string,
  content: string | Uint8Array | ((partial: string) => Promise<void>),
): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await (typeof content === 'function' ? content(partial) : writeFile(partial, content, { flush: true }));
    await rename(partial, path);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => undefined);
    const problem = NO_SPACE[(cause as NodeJS.ErrnoException).code ?? ''];
    if (!problem) throw cause;
    const remedy = 'Make room and try again: finished work is kept.';
    throw new Error(`${problem}, so ${JSON.stringify(path)} cannot be written. ${remedy}`, { cause });
  }
}

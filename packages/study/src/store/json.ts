import { readFile } from 'node:fs/promises';
import { InputError } from '@factorlab/core';

export async function readJson(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem = code
      ? `cannot be read (${code}). Check the path.`
      : `is not whole, valid JSON (${message}).`;
    throw new InputError(`${JSON.stringify(path)} ${problem}`, { cause });
  }
}

import { readFile, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { InputError } from '@factorlab/core';

function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Takes a lock file, and returns a function that gives it up. A lock whose owner has died is taken over at once. */
export async function takeLock(path: string): Promise<() => Promise<void>> {
  for (;;) {
    try {
      await writeFile(path, `${process.pid} ${hostname()}`, { flag: 'wx' });
      return () => rm(path, { force: true });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    const [pid, host] = (await readOwner(path)).split(' ');
    if (host && (host !== hostname() || isRunning(Number(pid)))) {
      throw new InputError(
        `Another run (process ${pid} on ${host}) is writing to ${JSON.stringify(dirname(path))}. ` +
          `Wait for it, or set \`out\` to another folder. If it has ended, delete ${JSON.stringify(path)}.`,
      );
    }
    await rm(path, { force: true });
  }
}

/** A lock is empty for a moment after it is made, and for good if its owner was killed in that moment. */
async function readOwner(path: string): Promise<string> {
  const read = () => readFile(path, 'utf8').catch(() => '');
  return (await read()) || setTimeout(200).then(read);
}

// A process claims a folder with an empty file named after itself, then looks for the claims of others. Of two
// that claim at once, at least one sees the other, and no claim is ever removed while its owner lives.
import { readdir, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { InputError } from '@factorlab/core';

const ATTEMPTS = 4;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Removes the claims of dead processes on the way. Those of other machines cannot be checked, so they stand. */
async function findRival(folder: string, own: string) {
  for (const name of await readdir(folder)) {
    const [, pid, host] = /^\.lock-(\d+)-(.+)$/.exec(name) ?? [];
    if (!pid || name === own) continue;
    if (host !== hostname() || isRunning(Number(pid))) return { pid, host, path: join(folder, name) };
    await rm(join(folder, name), { force: true });
  }
  return undefined;
}

/** Locks a folder, and returns a function that unlocks it. */
export async function takeLock(folder: string): Promise<() => Promise<void>> {
  const own = `.lock-${process.pid}-${hostname()}`;
  const unlock = () => rm(join(folder, own), { force: true });
  for (let attempt = 1; ; attempt++) {
    await writeFile(join(folder, own), '');
    const rival = await findRival(folder, own);
    if (!rival) return unlock;
    await unlock();
    if (attempt === ATTEMPTS) {
      throw new InputError(
        `Another run (process ${rival.pid} on ${rival.host}) is writing to ${JSON.stringify(folder)}. ` +
          `Wait for it, or set \`out\` to another folder. If it has ended, delete ${JSON.stringify(rival.path)}.`,
      );
    }
    // The rival may have stepped back too.
    await setTimeout(100 * Math.random());
  }
}

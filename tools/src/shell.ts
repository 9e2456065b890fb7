// Times whole processes, start-up included, in a scratch folder.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quantile } from '@factorlab/core';
import { peerPath, PYTHON } from './bench.js';

const CLI = fileURLToPath(new URL('../../apps/cli/bin/factorlab.js', import.meta.url));

/** Moves to a new folder, which is removed when this process ends. */
export function enterScratchFolder(): void {
  const folder = mkdtempSync(join(tmpdir(), 'factorlab-bench-'));
  process.chdir(folder);
  process.on('exit', () => rmSync(folder, { recursive: true }));
}

/** The median of up to 15 runs, or of as many as fit in three seconds. */
function processMs(program: string, args: string[]): number {
  const times: number[] = [];
  for (const first = performance.now(); times.length < 15 && performance.now() - first < 3000;) {
    // A command would resume a finished run.
    rmSync('runs', { recursive: true, force: true });
    const start = performance.now();
    const { status, stderr } = spawnSync(program, args, {
      stdio: ['ignore', 'ignore', 'pipe'],
      encoding: 'utf8',
    });
    if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
    times.push(performance.now() - start);
  }
  return quantile(times, 0.5);
}

export const nodeMs = () => processMs(process.execPath, ['--eval', '0']);
export const commandMs = (line: string) => processMs(process.execPath, [CLI, ...line.split(' ')]);

export function peerMs(line: string): number {
  const [script, ...args] = line.split(' ');
  return processMs(PYTHON, [peerPath(script), ...args]);
}

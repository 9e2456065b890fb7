import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { quantile } from '@factorlab/core';

export const PYTHON = process.env.PYTHON ?? 'python3';
export const peerPath = (script: string) => fileURLToPath(new URL(`../peers/${script}`, import.meta.url));

/** Runs a script of `tools/peers` with `$PYTHON`, and parses the JSON line that it prints. */
export function runPeer<Result>(
  script: string,
  args: (string | number)[],
  env: NodeJS.ProcessEnv = {},
): Result {
  const output = execFileSync(PYTHON, [peerPath(script), ...args.map(String)], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return JSON.parse(output) as Result;
}

/** The median time of `work` in milliseconds, after two runs to warm up. */
export async function medianMs(work: () => unknown, repeats: number): Promise<number> {
  const times: number[] = [];
  for (let i = 0; i < repeats + 2; i++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return quantile(times.slice(2), 0.5);
}

export interface Timing {
  work: string;
  oursMs: number;
  peerMs?: number;
}

/** Prints the hardware, then each pair of times and how many times faster ours is. bench-all is sent them too. */
export function printTimings(timings: Timing[]): void {
  process.send?.(timings);
  const round = (value: number) => Number(value.toPrecision(3));
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`);
  console.table(
    timings.map(({ work, oursMs, peerMs }) => ({
      work,
      'factorlab, ms': round(oursMs),
      ...(peerMs && { 'peer, ms': round(peerMs), ratio: round(peerMs / oursMs) }),
    })),
  );
}

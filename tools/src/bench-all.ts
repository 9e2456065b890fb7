// Runs the benchmarks one after another, each in its own process, and lists every timing with the worst ratio first.
// Usage: bench-all.js [NAME ...]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { printTimings, type Timing } from './bench.js';

const SUITES: Partial<Record<string, string[][]>> = {
  engine: ['small', 'default', 'large', 'paper'].map((size) => ['--size', size, '--device', 'cpu']),
  moments: [[]],
  sdf: [[]],
  portfolio: [['--quick']],
  timing: [[]],
  read: [[]],
  commands: [[]],
  grid: [[]],
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
const runs = names.flatMap((name) => {
  const suite = SUITES[name];
  if (!suite)
    throw new Error(`There is no benchmark "${name}". Choose from ${Object.keys(SUITES).join(', ')}.`);
  return suite.map((args) => ({ name, args }));
});

const timings: Timing[] = [];
const env = { PYTHON: 'python3', ...process.env };
for (const { name, args } of runs) {
  const child = fork(new URL(`bench-${name}.js`, import.meta.url), args, { env });
  child.on('message', (more: Timing[]) => timings.push(...more));
  const [code] = (await once(child, 'close')) as [number | null];
  if (code === 0) continue;
  console.error(`The benchmark "${name}" failed.`);
  process.exitCode = 1;
}
const ratio = ({ oursMs, peerMs = Number.MAX_VALUE }: Timing) => peerMs / oursMs;
printTimings(timings.sort((a, b) => ratio(a) - ratio(b)));

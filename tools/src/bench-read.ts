// Loads a JKP-shaped Parquet file of 440 columns, at a tenth of its size and in full, here and with pandas.
// Usage: node tools/dist/bench-read.js [ROWS ...]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readPanel, readTable, writeTable } from '@factorlab/data';
import { printTimings, runPeer, type Timing } from './bench.js';

interface Cost {
  ms: number;
  cpuMs: number;
  peakBytes: number;
}

const NAMES = Array.from({ length: 153 }, (_, j) => `x${j}`);
const REPEATS = 3;

/** Runs in a process of its own, so that the peak memory is that of one read. */
async function readOnce(file: string): Promise<void> {
  // Each side loads its libraries on a tiny file first.
  await writeTable(`${file}.tiny.parquet`, ['x'], [[1]]);
  await readTable(`${file}.tiny.parquet`);
  const [start, before] = [performance.now(), process.cpuUsage()];
  const { sections } = await readPanel(file, { characteristics: NAMES });
  const { user, system } = process.cpuUsage(before);
  const panel = {
    ms: performance.now() - start,
    cpuMs: (user + system) / 1000,
    peakBytes: 1024 * process.resourceUsage().maxRSS,
  };
  let total = 0;
  for (const { values } of sections) {
    for (let at = NAMES.length - 1; at < values.length; at += NAMES.length) total += values[at] || 0;
  }
  console.log(JSON.stringify({ panel, total }));
}

function compare(file: string, rows: number): Timing[] {
  runPeer('read_pandas.py', ['make', file, rows, NAMES.join()]);
  const runs = Array.from({ length: REPEATS }, () => {
    const output = execFileSync(process.execPath, [process.argv[1], '--read', file], { encoding: 'utf8' });
    const ours = JSON.parse(output) as { panel: Cost; total: number };
    const peer = runPeer<typeof ours & { bare: Cost }>('read_pandas.py', ['read', file, NAMES.join()]);
    if (!(Math.abs(ours.total - peer.total) < 1e-3)) throw new Error('The two sides read different values.');
    return [ours.panel, peer.bare, peer.panel];
  });
  const [ours, bare, panel] = ['factorlab', 'pandas, read only', 'pandas, to a panel'].map((side, k) => {
    const cost = runs.map((run) => run[k]).sort((a, b) => a.ms - b.ms)[REPEATS >> 1];
    const [seconds, cpu, peak] = [cost.ms / 1e3, cost.cpuMs / 1e3, cost.peakBytes / 1e9].map((value) =>
      value.toFixed(2),
    );
    console.log(`${rows} rows, ${side}: ${seconds} s, ${cpu} s of CPU, ${peak} GB at the peak`);
    return cost.ms;
  });
  return [
    { work: `${rows} rows, against read_parquet alone`, oursMs: ours, peerMs: bare },
    { work: `${rows} rows, screened and sorted`, oursMs: ours, peerMs: panel },
  ];
}

const args = process.argv.slice(2);
if (args[0] === '--read') await readOnce(args[1]);
else {
  const folder = mkdtempSync(join(tmpdir(), 'factorlab-read-'));
  try {
    const sizes = args.length > 0 ? args.map(Number) : [300_000, 3_000_000];
    printTimings(sizes.flatMap((rows) => compare(join(folder, 'jkp.parquet'), rows)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

// Random-feature market timing against NumPy, per draw. Usage: bench-timing.js [GYdata.csv]
// Without that file of Kelly, Malamud and Zhou's, it simulates one.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { mean } from '@factorlab/core';
import { readTable } from '@factorlab/data';
import { timingDraws, timingProblem } from '@factorlab/forecast';
import { printTimings, runPeer, type Timing } from './bench.js';
import { writePredictors } from './inputs.js';
import { enterScratchFolder } from './shell.js';

const FEATURES = 12_000;
const SIZES = [
  { window: 12, draws: 12 },
  { window: 120, draws: 2 },
];
const ONE_THREAD = { OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', MKL_NUM_THREADS: '1' };

/** What both sides print. `perDraw` is the mean Sharpe ratio of the draws. */
interface Measured {
  msPerDraw: number;
  perDraw: number;
}

async function measure(file: string, window: number, draws: number): Promise<Measured> {
  const table = await readTable(file);
  const data = {
    dates: table.text('yyyymm').map((month) => `${month.slice(0, 4)}-${month.slice(4)}-01`),
    target: table.numbers('Y'),
    predictors: table.names.slice(1, -1).map((name) => ({ name, values: table.numbers(name) })),
  };
  // The peer fits one P and one z, with no placebo. Ours still fits the intercept too, and forecasts the 1930s.
  const grid = { featureGrid: [], shrinkageGrid: [1000], placebos: 0 };
  const problem = timingProblem(data, { preset: 'paper', features: FEATURES, window, ...grid });
  // The first draw also loads the engine and compiles, so the clock starts after it.
  const ends: number[] = [];
  const batch = await timingDraws(problem, {
    first: 0,
    end: draws + 1,
    onProgress: () => ends.push(performance.now()),
  });
  return {
    msPerDraw: (ends[draws] - ends[0]) / draws,
    perDraw: mean(batch.draws.map(({ score }) => score.sharpe)),
  };
}

/** Draws in a process for each core, as the command makes them. */
async function measureOn(cores: number, args: (string | number)[]): Promise<Measured> {
  const start = () => promisify(execFile)(process.execPath, [process.argv[1], ...args.map(String)]);
  const all = (await Promise.all(Array.from({ length: cores }, start))).map(
    ({ stdout }) => JSON.parse(stdout) as Measured,
  );
  return { ...all[0], msPerDraw: mean(all.map(({ msPerDraw }) => msPerDraw)) / cores };
}

async function compare(file: string): Promise<void> {
  const timings: Timing[] = [];
  for (const { window, draws } of SIZES) {
    for (const cores of new Set([1, availableParallelism()])) {
      const ours = await measureOn(cores, [file, window, draws]);
      const peer = runPeer<Measured>(
        'timing_numpy.py',
        [file, window, FEATURES, draws],
        cores === 1 ? ONE_THREAD : {},
      );
      const work = `a draw at T = ${window}, ${cores === 1 ? 'one core' : 'all cores'}`;
      console.log(
        `${work}: mean Sharpe ratio ${ours.perDraw.toFixed(3)}, and the peer's ${peer.perDraw.toFixed(3)}`,
      );
      timings.push({ work, oursMs: ours.msPerDraw, peerMs: peer.msPerDraw });
    }
  }
  printTimings(timings);
}

const [file, window, draws] = process.argv.slice(2);
if (window) console.log(JSON.stringify(await measure(file, Number(window), Number(draws))));
else if (file) await compare(file);
else {
  enterScratchFolder();
  await writePredictors('predictors.csv');
  await compare('predictors.csv');
}

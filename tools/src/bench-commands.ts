// Every command, from the start of its process to its report, on a small input and a large one. Where a Python script
// does the same job, that is timed too.
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { printTimings, type Timing } from './bench.js';
import { writePredictors, writePrices, writeQuotes, writeWide } from './inputs.js';
import { commandMs, enterScratchFolder, nodeMs, peerMs } from './shell.js';

const SIZES = {
  small: { assets: 40, months: 90, characteristics: 10, complexity: 5, draws: 2, quotes: 2000 },
  large: { assets: 600, months: 180, characteristics: 60, complexity: 100, draws: 6, quotes: 100_000 },
};
const MOMENTS = '--mean sample/mean.csv --covariance sample/covariance.csv';
const timings: Timing[] = [];

/** Keeps the last command's run folder under a name. */
function keepRun(name: string): void {
  rmSync(name, { recursive: true, force: true });
  renameSync(`runs/${readdirSync('runs')[0]}`, name);
}

enterScratchFolder();
for (const [size, { assets, months, characteristics, complexity, draws, quotes }] of Object.entries(SIZES)) {
  const time = (name: string, flags: string, peer?: string) =>
    timings.push({
      work: `${name}, ${size}`,
      peerMs: peer === undefined ? undefined : peerMs(peer),
      oursMs: commandMs(`${name} ${flags}`),
    });
  await writeWide('wide.csv', months, assets);
  await writePrices('prices.csv', months, assets);
  await writePredictors('predictors.csv');
  await writePredictors('few.csv', months, 14);
  await writeQuotes('quotes.csv', quotes);

  const market = `--assets ${assets} --months ${months} --characteristics ${characteristics} --seed 41`;
  time('data simulate', `${market} --out panel.csv`);
  time('data inspect', 'panel.csv', 'commands_python.py inspect panel.csv');
  time('data features', 'prices.csv --out features.parquet');

  time('diffusion train', 'panel.csv --steps 200');
  keepRun('model');
  time('diffusion sample', 'model panel.csv --in-sample');
  keepRun('sample');
  time('ablate', 'panel.csv --factors 1,9 --steps 100 --test-months 4');
  keepRun('ablation');
  time('report', 'ablation');

  time('portfolio optimize', MOMENTS, 'commands_python.py optimize sample/mean.csv sample/covariance.csv');
  time('portfolio backtest', 'wide.csv --strategies ledoit-wolf', 'commands_python.py backtest wide.csv');

  time('sdf fit', 'wide.csv --window 24', 'sdf_python.py solve wide.csv --window 24');
  time('sdf factors', `panel.csv --features ${60 * complexity}`);
  time('sdf weights', `panel.csv --complexity ${complexity} --draws ${draws}`);
  time('sdf curve', `panel.csv --complexity 0.5,2,${complexity} --draws ${draws}`);

  const features = 120 * complexity;
  // Like the peer, it fits one P and one z, with no placebo.
  const alone = `--feature-grid ${features} --shrinkage-grid 1000 --placebos 0`;
  const timing = `predictors.csv --target Y --preset paper --features ${features} --draws ${5 * draws} ${alone}`;
  time('forecast timing', timing, `timing_numpy.py predictors.csv 12 ${features} ${5 * draws}`);
  time('forecast weak-signals', 'few.csv --target Y');
  time('forecast book', 'quotes.csv --horizon 120');
  time('forecast price', 'quotes.csv');
  time('forecast fair-value', 'quotes.csv');
}
commandMs('data simulate --assets 200 --months 30 --characteristics 9 --out panel.csv');
commandMs('diffusion train panel.csv --steps 50');
keepRun('model');
commandMs('diffusion sample model panel.csv --in-sample');
keepRun('sample');
timings.push(
  {
    work: 'portfolio optimize on 200 assets, against bare node',
    oursMs: commandMs(`portfolio optimize ${MOMENTS}`),
    peerMs: nodeMs(),
  },
  { work: '--help, against bare node', oursMs: commandMs('--help'), peerMs: nodeMs() },
  ...['doctor', 'demo'].map((work) => ({ work, oursMs: commandMs(work) })),
);
printTimings(timings);

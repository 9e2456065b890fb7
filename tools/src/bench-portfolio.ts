// Times the optimisers against CVXPY's faster solver. Ours is the whole call, with its checks of the input and of the
// answer. CVXPY's is the time inside its solver alone, on a covariance that it is told not to check.
// `--quick` leaves out the problems with 3,000 assets, which take CVXPY minutes.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Random, type Distribution } from '@factorlab/core';
import {
  meanVariance,
  optimise,
  sampleMoments,
  shrinkage,
  type OptimiserOptions,
} from '@factorlab/portfolio';
import { medianMs, printTimings, runPeer, type Timing } from './bench.js';

interface PeerTime {
  solverOnlyMs: number;
}

const fastest = <Time extends PeerTime>(times: Time[]) =>
  times.reduce((a, b) => (b.solverOnlyMs < a.solverOnlyMs ? b : a));

/** The market of `markowitz_cvxpy.py`. */
function market(assets: number, { draws = 200, seed = 1, marketRisk = 0.045 } = {}) {
  const random = new Random(seed, 'market', assets);
  const betas = random.normals(assets).map((value) => 1 + 0.3 * value);
  const factor = random.normals(draws);
  const scenarios = random
    .normals(draws * assets)
    .map(
      (noise, at) => 0.008 + marketRisk * factor[Math.floor(at / assets)] * betas[at % assets] + 0.08 * noise,
    );
  return sampleMoments({ ids: Array.from(betas, (_, i) => `asset ${i}`), scenarios });
}

/** The median time of a call once Node has compiled it, as it has a few dates into a backtest. */
async function warmMs(work: () => unknown, repeats: number): Promise<number> {
  for (const start = performance.now(); performance.now() - start < 1000;) await work();
  return medianMs(work, repeats);
}

async function againstMarkowitzPeer(assets: number): Promise<Timing> {
  const markets = Array.from({ length: 9 }, (_, seed) => market(assets, { seed }));
  let turn = 0;
  const oursMs = await warmMs(() => meanVariance(markets[turn++ % markets.length]), 45);
  const peer = runPeer<Record<string, PeerTime>>('markowitz_cvxpy.py', [assets]);
  return { work: `${assets} assets`, oursMs, peerMs: fastest(Object.values(peer)).solverOnlyMs };
}

/** Hands CVXPY the very same numbers, and checks that it finds nothing better. */
async function sameProblem(
  name: string,
  distribution: Distribution,
  options: OptimiserOptions,
): Promise<Timing> {
  const { ids, mean, covariance, scenarios } = distribution;
  const repeats = ids.length > 1000 ? 1 : 5;
  const { weights, objective } = await optimise(distribution, options);
  const oursMs = await warmMs(() => optimise(distribution, options), repeats);

  const folder = mkdtempSync(join(tmpdir(), 'bench-portfolio-'));
  try {
    writeFileSync(join(folder, 'problem.json'), JSON.stringify(options));
    writeFileSync(join(folder, 'mean'), mean);
    writeFileSync(
      join(folder, 'matrix'),
      options.objective === 'mean-cvar' && scenarios ? scenarios : covariance,
    );
    const peers = runPeer<(PeerTime & { objective: number })[]>('portfolio_cvxpy.py', [folder, repeats]);
    // The first is Clarabel, which is the more exact.
    if (Math.abs(peers[0].objective - objective) > 1e-6) {
      throw new Error(`${name}: our objective is ${objective}, and CVXPY's is ${peers[0].objective}.`);
    }
    const work = `${ids.length} assets, ${name} (holds ${weights.filter(Boolean).length})`;
    return { work, oursMs, peerMs: fastest(peers).solverOnlyMs };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const timings = [await againstMarkowitzPeer(200), await againstMarkowitzPeer(500)];
for (const assets of process.argv.includes('--quick') ? [200, 500] : [200, 500, 3000]) {
  const singular = market(assets);
  const held = { ids: singular.ids, weights: singular.ids.map(() => 1 / assets) };
  const diffuse = shrinkage(market(assets, { marketRisk: 0.005 }), { intensity: 0.5 });
  if (assets > 500) timings.push(await sameProblem('singular', singular, { gamma: 100 }));
  timings.push(
    await sameProblem('costs', singular, { gamma: 100, held, buyCost: 7.5, sellCost: 12.5 }),
    await sameProblem('capped', singular, { gamma: 100, maxWeight: 4 / assets }),
    await sameProblem('diffuse', diffuse, { gamma: 1000 }),
  );
}
for (const draws of [400, 4000]) {
  const options = { objective: 'mean-cvar', cvarAversion: 1 } as const;
  timings.push(await sameProblem(`CVaR of ${draws} draws`, market(200, { draws }), options));
}
printTimings(timings);

// Compares the two quadratic solvers by CPU time: the mean over a second of calls of `meanVariance`, after a second
// to warm up.
import { Random } from '@factorlab/core';
import { meanVariance, sampleMoments, type MeanVarianceOptions, type Moments } from '@factorlab/portfolio';

function market(assets: number, periods: number) {
  const random = new Random(1, 'market', assets);
  const [betas, factor] = [random.normals(assets).map((z) => 1 + 0.3 * z), random.normals(periods)];
  const scenarios = random
    .normals(periods * assets)
    .map((noise, at) => 0.008 + 0.045 * factor[Math.floor(at / assets)] * betas[at % assets] + 0.08 * noise);
  return sampleMoments({ ids: Array.from(betas, (_, i) => `asset ${i}`), scenarios });
}

function cpuMs(moments: Moments, options: MeanVarianceOptions): number {
  const start = process.cpuUsage();
  for (let calls = 1; ; calls++) {
    meanVariance(moments, options);
    const { user, system } = process.cpuUsage(start);
    if (user + system > 1e6) return Number(((user + system) / 1000 / calls).toPrecision(2));
  }
}

const rows = [];
for (const [assets, periods, kind] of [
  [200, 60, 'plain'],
  [200, 400, 'plain'],
  [500, 200, 'plain'],
  [200, 60, 'costs'],
  [500, 200, 'capped'],
] as const) {
  const moments = market(assets, periods);
  const held = { ids: moments.ids, weights: moments.ids.map(() => 1 / assets) };
  const options = {
    plain: {},
    costs: { held, buyCost: 7.5, sellCost: 12.5 },
    capped: { maxWeight: 4 / assets },
  }[kind];
  const [activeSetMs, quadprogMs] = (['active-set', 'quadprog'] as const).map((solver) => {
    cpuMs(moments, { ...options, solver });
    return cpuMs(moments, { ...options, solver });
  });
  rows.push({ assets, periods, kind, activeSetMs, quadprogMs });
}
console.table(rows);

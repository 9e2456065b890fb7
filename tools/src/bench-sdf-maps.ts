// What product features cost in Sharpe ratio against cosine ones: at equal P, and at about equal time.
import { parseArgs } from 'node:util';
import { mean, performance, standardError } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sdfDraw } from '@factorlab/sdf';

const { values } = parseArgs({
  options: {
    assets: { type: 'string', default: '1500' },
    months: { type: 'string', default: '180' },
    draws: { type: 'string', default: '6' },
    complexity: { type: 'string', default: '68' },
    /** How many times more product features are made in the same time. */
    ratio: { type: 'string', default: '12' },
  },
});
const [assets, months, draws, complexity, ratio] = [
  values.assets,
  values.months,
  values.draws,
  values.complexity,
  values.ratio,
].map(Number);
const { panel } = simulateMarket({ assets, months, characteristics: 130 });

const cases = [
  { featureMap: 'cosine', complexity },
  { featureMap: 'product', complexity },
  { featureMap: 'product', complexity: ratio * complexity },
] as const;
const rows = [];
for (const { featureMap, complexity } of cases) {
  const sharpes: number[][] = [[], []];
  const start = process.cpuUsage();
  for (let draw = 1; draw <= draws; draw++) {
    const { tracks } = await sdfDraw(panel, {
      featureMap,
      complexity: [complexity],
      draw,
      ridge: [],
      components: [],
      threads: 1,
    });
    tracks.forEach(({ returns }, k) => sharpes[k].push(performance(returns, 12).sharpe ?? NaN));
  }
  const [sparse, dense] = sharpes.map(
    (each) => `${mean(each).toFixed(2)} ± ${standardError(each)?.toFixed(2)}`,
  );
  const seconds = Number((process.cpuUsage(start).user / 1e6 / draws).toFixed(1));
  rows.push({
    featureMap,
    features: 60 * complexity,
    'basis pursuit': sparse,
    ridgeless: dense,
    'CPU s a draw': seconds,
  });
}
console.log(`Mean Sharpe ratio over ${draws} draws, with its standard error over draws`);
console.table(rows);

// The time and peak memory of one draw of the whole curve, on a simulated market of the paper's size.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { parseSettings } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { sdfCurve } from '@factorlab/sdf';
import { curveSettings } from '@factorlab/sdf/settings';

const { values } = parseArgs({
  options: {
    'feature-map': { type: 'string', default: 'cosine' },
    assets: { type: 'string', default: '3000' },
    months: { type: 'string', default: '420' },
  },
});
const settings = parseSettings(curveSettings, { featureMap: values['feature-map'], draws: 1 });
const { panel } = simulateMarket({
  assets: Number(values.assets),
  months: Number(values.months),
  characteristics: 130,
});

const start = performance.now();
const { dates, strategies } = await sdfCurve(panel, settings);
const seconds = (performance.now() - start) / 1000;

console.table(
  strategies
    .filter(({ complexity }) => complexity === 5000)
    .map(({ name, sharpe, certificates }) => ({ name, sharpe, gap: certificates?.gap })),
);
console.log(
  `${settings.featureMap}: ${values.assets} assets, ${values.months} months (${dates.length} scored), ` +
    `${strategies.length} strategies, on ${availableParallelism()} cores`,
);
console.log(
  `${seconds.toFixed(0)} s; peak memory ${((process.resourceUsage().maxRSS * 1024) / 1e9).toFixed(2)} GB, panel included`,
);

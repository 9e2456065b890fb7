// Rolling basis pursuit and managed factors, against peers/sdf_python.py.
import { parseArgs } from 'node:util';
import { Random, type Panel } from '@factorlab/core';
import { BasisPursuit, managedFactors, RandomFeatures } from '@factorlab/sdf';
import { medianMs, printTimings, runPeer, type Timing } from './bench.js';

const { values } = parseArgs({ options: { features: { type: 'string', default: '30000,300000' } } });
const WINDOW = 60;
const WINDOWS = 20;

/** The market that the peer simulates: new uniform characteristics each month, five of which are priced. */
function peerMarket(months: number, assets: number, width: number): Panel {
  const random = new Random(0, 'peer market');
  const members = new Int32Array(assets).map((_, i) => i);
  const sections = Array.from({ length: months + 1 }, () => ({
    members,
    values: new Float32Array(assets * width).map(() => random.uniform() - 0.5),
  }));
  const returns = sections.map((_, t) => {
    const market = 0.006 + 0.045 * random.normal();
    const premia = random.normals(5).map((z) => 0.004 + 0.03 * z);
    const priced = (i: number) =>
      premia.reduce((total, x, j) => total + x * sections[t - 1].values[i * width + j], 0);
    return Float64Array.from(members, (i) => (t > 0 ? market + priced(i) + 0.1 * random.normal() : NaN));
  });
  return {
    dates: sections.map((_, t) => new Date(Date.UTC(2000, t + 1, 0)).toISOString().slice(0, 10)),
    assets: Array.from(members, (i) => String(1e6 + i)),
    characteristics: Array.from({ length: width }, (_, j) => `z${j}`),
    sections,
    returns,
  };
}

/** Like the peer, it leaves the first window out. Unlike it, it also pays for copying each month in. */
async function timePursuit(features: number): Promise<Timing> {
  const { returns } = await managedFactors(peerMarket(WINDOW + WINDOWS, 500, 30), {
    features,
    bandwidths: [0.8],
  });
  const window = new Float64Array(features * WINDOW);
  const pursuit = new BasisPursuit(features, WINDOW);
  let start = 0;
  for (const [t, row] of returns.entries()) {
    if (t === WINDOW) start = performance.now();
    for (let p = 0, at = t % WINDOW; p < features; p++, at += WINDOW) window[at] = row[p];
    if (t >= WINDOW - 1) pursuit.solve(window);
  }
  const oursMs = (performance.now() - start) / WINDOWS;
  const peer = runPeer<{ msPerWindow: number }>('sdf_python.py', [
    'time',
    '--features',
    features,
    '--months',
    WINDOWS,
  ]);
  return { work: `basis pursuit, a window, P = ${features}`, oursMs, peerMs: peer.msPerWindow };
}

/** Like the peer, it times the features alone, on 3,000 assets with 130 characteristics. */
async function timeFeatures(features: number): Promise<Timing[]> {
  const months = features > 100_000 ? 3 : 20;
  const { sections, returns } = peerMarket(1, 3000, 130);
  const peer = runPeer<{ msPerMonth: number }>('sdf_python.py', [
    'features',
    '--features',
    features,
    '--months',
    months,
  ]);
  const timings: Timing[] = [];
  for (const featureMap of ['cosine', 'pairs', 'product'] as const) {
    const draw = new RandomFeatures({ features, characteristics: 130, featureMap, bandwidths: [0.8] });
    const oursMs = await medianMs(() => draw.apply(sections[0].values, returns[1]), months);
    await draw.dispose();
    timings.push({
      work: `${featureMap} features, a month, P = ${features}`,
      oursMs,
      peerMs: peer.msPerMonth,
    });
  }
  return timings;
}

const timings: Timing[] = [];
for (const features of values.features.split(',').map(Number)) {
  timings.push(await timePursuit(features), ...(await timeFeatures(features)));
}
printTimings(timings);

import { Random, type Panel } from '@factorlab/core';
import { panelOfReturns } from '../src/index.js';
import { names } from './problems.js';

export const monthEnds = (count: number) =>
  Array.from({ length: count }, (_, t) => new Date(Date.UTC(2000, t + 1, 0)).toISOString().slice(0, 10));

export const smallPanel = (ids: string[], returns: (number | null)[][]) =>
  panelOfReturns({ dates: monthEnds(returns.length), ids, returns });

/**
 * A market with two characteristics. The first earns 1% a month for each standard deviation, and the second is a
 * source of risk. With `churn`, assets list late, leave early and have gaps.
 */
export function characteristicPanel(seed: number, assets: number, months: number, churn = true): Panel {
  const random = new Random(seed, 'panel');
  const traits = Array.from({ length: months + 1 }, () => random.normals(2 * assets));
  const returns = monthEnds(months).map((_, t) => {
    const [market, style] = [0.005 + 0.04 * random.normal(), 0.02 * random.normal()];
    return names(assets).map((_, i) => {
      const earned = market + 0.01 * traits[t][2 * i] + style * traits[t][2 * i + 1] + 0.05 * random.normal();
      const absent = random.uniform() < 0.02 || (i % 4 === 1 && t < 2 * i) || (i % 4 === 2 && t > 20 + i);
      return churn && absent ? null : earned;
    });
  });
  const panel = smallPanel(names(assets), returns);
  const sections = panel.sections.map(({ members }, t) => ({
    members,
    values: Float32Array.from([...members].flatMap((i) => [...traits[t + 1].subarray(2 * i, 2 * i + 2)])),
    size: Float64Array.from(members, (i) => 1 + i),
  }));
  return { ...panel, characteristics: ['premium', 'style'], sections };
}

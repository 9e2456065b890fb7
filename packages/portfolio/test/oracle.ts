import { dot, matVec, sum, type Distribution } from '@factorlab/core';
import loadHighs from 'highs';
import type { Constraints } from '../src/index.js';

const highs = await loadHighs();

function limits({ ids }: Distribution, { minWeight = 0, maxWeight = Infinity, bounds = [] }: Constraints) {
  return ids.map((id) => {
    const own = bounds.find((bound) => bound.ids.includes(id));
    return { min: own?.min ?? minWeight, max: own?.max ?? maxWeight };
  });
}

function holdings({ ids }: Distribution, { held = { ids: [], weights: [] } }: Constraints) {
  const gone = sum(held.ids.map((id, i) => (ids.includes(id) ? 0 : held.weights[i])));
  return { held: ids.map((id) => held.weights[held.ids.indexOf(id)] ?? 0), gone };
}

/** A portfolio's measures, and the most by which it breaks any constraint, worked out from the definitions. */
export function audit(distribution: Distribution, options: Constraints, weights: Float64Array) {
  const { ids, mean, covariance } = distribution;
  const { held, gone } = holdings(distribution, options);
  const bought = sum(held.map((weight, i) => Math.max(weights[i] - weight, 0)));
  const sold = gone + sum(held.map((weight, i) => Math.max(weight - weights[i], 0)));
  const cost = ((options.buyCost ?? 0) * bought + (options.sellCost ?? 0) * sold) / 1e4;
  const net = dot(mean, weights) - cost;
  const beyond = (value: number, { min = -Infinity, max = Infinity }) => Math.max(min - value, value - max);
  const breach = Math.max(
    Math.abs(sum(weights) - 1),
    ...limits(distribution, options).map((limit, i) => beyond(weights[i], limit)),
    ...(options.groups ?? []).map((group) =>
      beyond(sum(group.ids.map((id) => weights[ids.indexOf(id)])), group),
    ),
    beyond(bought + sold, { max: options.maxTurnover }),
    beyond(net, { min: options.targetReturn }) / Math.max(...mean.map(Math.abs), cost, 1e-300),
  );
  return { breach, cost, net, variance: dot(weights, matVec(covariance, weights)) };
}

/**
 * The most that `slope` . w - `charge` x costs can be under the constraints, by HiGHS, written the textbook way with
 * a purchase and a sale for each asset. It shares no code with the library. Undefined if nothing is feasible.
 */
export function bestLinear(
  distribution: Distribution,
  options: Constraints,
  slope: Float64Array,
  charge: number,
) {
  const { ids, mean } = distribution;
  const { held, gone } = holdings(distribution, options);
  const [buy, sell] = [(options.buyCost ?? 0) / 1e4, (options.sellCost ?? 0) / 1e4];
  const row = (ofWeight: (i: number) => number, ofBuy = 0, ofSell = 0) => [
    ...ids.map((_, i) => ofWeight(i)),
    ...ids.map(() => ofBuy),
    ...ids.map(() => ofSell),
  ];
  const reach = Math.max(...mean.map(Math.abs), buy, sell) || 1;
  const target = ((options.targetReturn ?? -Infinity) + sell * gone) / reach;
  const rows: { dense: number[]; min?: number; max?: number }[] = [
    { dense: row(() => 1), min: 1, max: 1 },
    { dense: row(() => 0, 1, 1), max: (options.maxTurnover ?? Infinity) - gone },
    { dense: row((i) => mean[i] / reach, -buy / reach, -sell / reach), min: target },
    ...(options.groups ?? []).map((group) => ({
      ...group,
      dense: row((i) => Number(group.ids.includes(ids[i]))),
    })),
    ...held.map((weight, i) => ({
      dense: row(() => 0).map((_, j) => (j % ids.length === i ? [1, -1, 1][Math.floor(j / ids.length)] : 0)),
      min: weight,
      max: weight,
    })),
  ];
  const gains = row((i) => slope[i], -charge * buy, -charge * sell);
  const scale = Math.max(...gains.map(Math.abs)) / 1e3 || 1;
  const bounds = limits(distribution, options);
  const indices = rows.map(({ dense }) => [...dense.keys()].filter((j) => dense[j] !== 0));
  let entries = 0;
  return highs.withModel((model) => {
    model.options.set({
      output_flag: false,
      presolve: 'off',
      small_matrix_value: 1e-12,
      primal_feasibility_tolerance: 1e-10,
      dual_feasibility_tolerance: 1e-10,
    });
    model.passModel({
      numCols: gains.length,
      numRows: rows.length,
      colCost: gains.map((gain) => -gain / scale),
      colLower: row((i) => bounds[i].min),
      colUpper: row((i) => bounds[i].max, 1e3, 1e3),
      rowLower: rows.map(({ min }) => min ?? -Infinity),
      rowUpper: rows.map(({ max }) => max ?? Infinity),
      matrix: {
        format: 'csr',
        numRows: rows.length,
        numCols: gains.length,
        starts: [0, ...indices.map((list) => (entries += list.length))],
        indices: indices.flat(),
        values: rows.flatMap(({ dense }) => dense.filter((value) => value !== 0)),
      },
    });
    model.run();
    if (model.getModelStatus() !== highs.constants.modelStatus.optimal) return undefined;
    return -model.getObjectiveValue() * scale - charge * sell * gone;
  });
}

/**
 * How far `reward` x (mean - costs) - `gamma` / 2 x variance can be from its best: the most that its tangent rises over
 * the feasible set. It is given as a share of the size of the terms in the gradient.
 */
export function shortfall(
  distribution: Distribution,
  options: Constraints,
  weights: Float64Array,
  { reward, gamma }: { reward: number; gamma: number },
) {
  const { ids, mean, covariance } = distribution;
  const slope = matVec(covariance, weights).map((exposure, i) => reward * mean[i] - gamma * exposure);
  const { cost } = audit(distribution, options, weights);
  const rise = bestLinear(distribution, options, slope, reward)! - (dot(slope, weights) - reward * cost);
  const risks = ids.map((_, i) => Math.sqrt(covariance[i * ids.length + i]));
  const gross = sum(risks.map((risk, i) => risk * (Math.abs(weights[i]) + 1e-6)));
  const charges = ((options.buyCost ?? 0) + (options.sellCost ?? 0)) / 1e4;
  const size = reward * (Math.max(...mean.map(Math.abs)) + charges) + gamma * Math.max(...risks) * gross;
  return size === 0 ? 0 : rise / size;
}

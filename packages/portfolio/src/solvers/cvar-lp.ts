import { matVec } from '@factorlab/core';
import type { Highs } from 'highs';
import { weightsOf, type Region } from './quadratic-program.js';

/** Maximise `gain` . x - `aversion` x the mean loss in the worst `tail` scenarios. */
export interface ShortfallObjective {
  gain: Float64Array;
  aversion: number;
  /** Draws x assets. */
  scenarios: Float64Array;
  assets: number;
  /** A number of scenarios, which need not be whole. */
  tail: number;
}

interface SparseRow {
  indices: number[];
  values: number[];
}

const OPTIONS = {
  output_flag: false,
  ipm_iteration_limit: 200,
  primal_feasibility_tolerance: 1e-10,
  dual_feasibility_tolerance: 1e-10,
  small_matrix_value: 1e-12,
};

/** The first is the fastest, but can stall or lose its way where many assets are mixes of others. */
export const METHODS: Record<string, string | number>[] = [
  { solver: 'simplex', presolve: 'off' },
  { solver: 'ipm' },
  { solver: 'simplex', simplex_strategy: 4 },
];

let loading: Promise<Highs> | undefined;

function loadHighs(): Promise<Highs> {
  // The package's types describe CommonJS, but Node loads its ES module.
  return (loading ??= import('highs').then((module) =>
    (module.default as unknown as () => Promise<Highs>)(),
  ));
}

/**
 * Solves the linear program of Rockafellar and Uryasev with HiGHS. Only scenarios near the tail matter, so it starts
 * with those that are worst for the feasible point `start`, and adds others as they break the solution. Returns the
 * solution and each scenario's price, neither of them checked.
 */
export async function solveShortfall(
  region: Region,
  objective: ShortfallObjective,
  start: Float64Array,
  method: (typeof METHODS)[number],
) {
  const { gain, aversion, scenarios, assets, tail } = objective;
  const draws = scenarios.length / assets;
  // The columns are x, then the value at risk, then each scenario's loss beyond it.
  const valueAtRisk = gain.length;
  const zeros = new Float64Array(draws);
  const highs = await loadHighs();
  const program = {
    numCols: valueAtRisk + 1 + draws,
    numRows: region.rows.length,
    colCost: [...gain.map((value) => -value), aversion, ...zeros.map(() => aversion / tail)],
    colLower: [...region.lower, -Infinity, ...zeros],
    colUpper: [...region.upper, Infinity, ...zeros.map(() => Infinity)],
    rowLower: region.rows.map(({ min }) => min),
    rowUpper: region.rows.map(({ max }) => max),
  };
  const pack = (rows: SparseRow[]) => packRows(rows, program.numCols);
  const scenarioRow = (s: number) => {
    const { indices, values } = sparse(Array.from(region.asset, (i) => scenarios[s * assets + i]));
    return { indices: [...indices, valueAtRisk, valueAtRisk + 1 + s], values: [...values, 1, 1] };
  };

  const matrix = pack(region.rows.map(({ coefficients }) => sparse([...coefficients])));
  return highs.withModel({ ...program, matrix }, (model) => {
    model.options.set({ ...OPTIONS, ...method });
    const included = new Set<number>();
    const prices = new Float64Array(draws);
    for (let x = start, edge = Infinity; ;) {
      const returns = matVec(scenarios, weightsOf(region, x, assets));
      const broken = [...returns.keys()]
        .filter((s) => returns[s] < edge && !included.has(s))
        .sort((a, b) => returns[a] - returns[b])
        .slice(0, Math.ceil(1.5 * tail) + 10);
      if (broken.length === 0) return { x, prices };
      for (const s of broken) included.add(s);
      model.addRows({
        lower: new Float64Array(broken.length),
        upper: new Float64Array(broken.length).fill(Infinity),
        matrix: pack(broken.map(scenarioRow)),
      });
      model.options.set({ simplex_iteration_limit: 1000 + 10 * (included.size + gain.length) });
      model.run();
      const { colValue, rowDual } = model.getSolution();
      x = region.lower.map((lower, j) => Math.max(lower, Math.min(region.upper[j], colValue[j])));
      edge = -colValue[valueAtRisk];
      [...included].forEach((s, r) => (prices[s] = rowDual[region.rows.length + r]));
    }
  });
}

function sparse(dense: number[]): SparseRow {
  const indices = [...dense.keys()].filter((j) => Math.abs(dense[j]) > OPTIONS.small_matrix_value);
  return { indices, values: indices.map((j) => dense[j]) };
}

function packRows(rows: SparseRow[], numCols: number) {
  const starts = new Int32Array(rows.length + 1);
  rows.forEach((row, r) => (starts[r + 1] = starts[r] + row.indices.length));
  const indices = new Int32Array(starts[rows.length]);
  const values = new Float64Array(indices.length);
  rows.forEach((row, r) => {
    indices.set(row.indices, starts[r]);
    values.set(row.values, starts[r]);
  });
  return { format: 'csr' as const, numRows: rows.length, numCols, starts, indices, values };
}

import { importHighs } from '#platform';
import { matVec } from '@factorlab/core';
import type { Highs } from 'highs';
import { weightsOf, type FeasibleSet } from './quadratic-program.js';

/** Maximise `linearTerm` . x - `aversion` x the mean loss in the worst `tail` scenarios. */
export interface CvarObjective {
  linearTerm: Float64Array;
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

/** The tolerances are tight enough for the certificate. The limits on iterations, a judgement, end a stall. */
const HIGHS_OPTIONS = {
  output_flag: false,
  ipm_iteration_limit: 200,
  primal_feasibility_tolerance: 1e-10,
  dual_feasibility_tolerance: 1e-10,
  small_matrix_value: 1e-12,
};

/** Dual simplex is the fastest, but can fail where many assets are collinear. Then come interior point and primal simplex. */
export const HIGHS_METHODS: Record<string, string | number>[] = [
  { solver: 'simplex', presolve: 'off' },
  { solver: 'ipm' },
  { solver: 'simplex', simplex_strategy: 4 },
];

let loading: Promise<Highs> | undefined;

function loadHighs(): Promise<Highs> {
  return (loading ??= importHighs().then((module) => (module.default as () => Promise<Highs>)()));
}

/**
 * Solves the linear program of Rockafellar and Uryasev with HiGHS. Only scenarios near the tail matter, so it uses
 * constraint generation: it starts with the worst for the feasible point `start`, and adds those that the solution
 * violates. Returns the solution and each scenario's dual, neither of them checked.
 */
export async function solveCvarProgram(
  feasibleSet: FeasibleSet,
  objective: CvarObjective,
  start: Float64Array,
  method: (typeof HIGHS_METHODS)[number],
) {
  const { linearTerm, aversion, scenarios, assets, tail } = objective;
  const draws = scenarios.length / assets;
  // The columns are x, then the value at risk, then each scenario's loss beyond it.
  const valueAtRisk = linearTerm.length;
  const zeros = new Float64Array(draws);
  const highs = await loadHighs();
  const program = {
    numCols: valueAtRisk + 1 + draws,
    numRows: feasibleSet.rows.length,
    colCost: [...linearTerm.map((value) => -value), aversion, ...zeros.map(() => aversion / tail)],
    colLower: [...feasibleSet.lower, -Infinity, ...zeros],
    colUpper: [...feasibleSet.upper, Infinity, ...zeros.map(() => Infinity)],
    rowLower: feasibleSet.rows.map(({ min }) => min),
    rowUpper: feasibleSet.rows.map(({ max }) => max),
  };
  const pack = (rows: SparseRow[]) => packRows(rows, program.numCols);
  const scenarioRow = (s: number) => {
    const { indices, values } = sparse(Array.from(feasibleSet.asset, (i) => scenarios[s * assets + i]));
    return { indices: [...indices, valueAtRisk, valueAtRisk + 1 + s], values: [...values, 1, 1] };
  };

  const matrix = pack(feasibleSet.rows.map(({ coefficients }) => sparse([...coefficients])));
  return highs.withModel({ ...program, matrix }, (model) => {
    model.options.set({ ...HIGHS_OPTIONS, ...method });
    const included = new Set<number>();
    const duals = new Float64Array(draws);
    for (let x = start, threshold = Infinity; ;) {
      const returns = matVec(scenarios, weightsOf(feasibleSet, x, assets));
      const violated = [...returns.keys()]
        .filter((s) => returns[s] < threshold && !included.has(s))
        .sort((a, b) => returns[a] - returns[b])
        .slice(0, Math.ceil(1.5 * tail) + 10);
      if (violated.length === 0) return { x, duals };
      for (const s of violated) included.add(s);
      model.addRows({
        lower: new Float64Array(violated.length),
        upper: new Float64Array(violated.length).fill(Infinity),
        matrix: pack(violated.map(scenarioRow)),
      });
      model.options.set({ simplex_iteration_limit: 1000 + 10 * (included.size + linearTerm.length) });
      model.run();
      const { colValue, rowDual } = model.getSolution();
      x = feasibleSet.lower.map((lower, j) => Math.max(lower, Math.min(feasibleSet.upper[j], colValue[j])));
      threshold = -colValue[valueAtRisk];
      [...included].forEach((s, r) => (duals[s] = rowDual[feasibleSet.rows.length + r]));
    }
  });
}

function sparse(dense: number[]): SparseRow {
  const indices = [...dense.keys()].filter((j) => Math.abs(dense[j]) > HIGHS_OPTIONS.small_matrix_value);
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

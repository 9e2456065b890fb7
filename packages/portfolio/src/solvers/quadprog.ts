import { loadQuadprog } from '#platform';
import { dot } from '@factorlab/core';
import { feasiblePoint, topK } from './active-set/active-set.js';
import { certify, dualityGap, FEASIBILITY_TOLERANCE, violation } from './duality-gap.js';
import { gradientAt, type FeasibleSet, type QuadraticObjective, type Solution } from './quadratic-program.js';

/** Minimises b'D b / 2 - d'b subject to A'b >= b0. Its arrays count from 1, and it overwrites them. */
type SolveQP = (
  D: number[][],
  d: number[],
  A: number[][],
  b0: number[],
) => { solution: number[]; Lagrangian: number[]; message: string };

// These are judgements, tried on the tests' random problems.
/**
 * The proximal weights, used in turn, as shares of the gradient's scale. A small one crosses a flat direction quickly
 * but loses digits, which the larger ones then restore.
 */
const PROXIMAL_WEIGHTS = [1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1];
/** quadprog can call dependent constraints inconsistent. They are then relaxed by the first of these that works. */
const RELAXATIONS = [0, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6];
/** It aims for this share of the certificate's tolerances, since `maxSharpe` needs the extra digits. */
const TARGET_ERROR = 1e-5;
/** A variable that has left the working set this often stays in it, so that the iteration cannot cycle. */
const MAX_EXITS = 2;
const MAX_ITERATIONS = 400;

/**
 * Maximises a concave quadratic with the quadprog package (Goldfarb and Idnani's dual method). That needs a positive
 * definite Hessian, so this is a proximal-point iteration: each step also pays for its squared length. Only a working
 * set of variables moves, and those whose reduced gradient breaks the KKT conditions join it.
 */
export function solveQuadprog(given: FeasibleSet, objective: QuadraticObjective): Solution {
  const { lower, upper } = given;
  let x = feasiblePoint(given, objective.volatility);
  let duals: Float64Array = new Float64Array(given.rows.length);
  // Phase one may miss a row by rounding, and the steps must be allowed to do the same.
  const rows = given.rows.map((row) => {
    const value = dot(row.coefficients, x);
    return { ...row, min: Math.min(row.min, value), max: Math.max(row.max, value) };
  });
  const working = new Set([...x.keys()].filter((j) => x[j] > lower[j] && x[j] < upper[j]));
  const exits = new Int32Array(x.length);
  let best = { x, duals, error: Infinity, turn: 0 };
  for (let iteration = 0, turn = 0; iteration < MAX_ITERATIONS + x.length; iteration++) {
    const { gap, tolerance, reduced } = dualityGap(given, objective, x, duals);
    const infeasibility = Math.max(...rows.map((row) => violation(row, x))) / FEASIBILITY_TOLERANCE;
    const error = Math.max(gap > 0 ? gap / tolerance : 0, infeasibility);
    if (error < 0.9 * best.error) best = { x, duals, error, turn };
    const hasStalled = turn > best.turn + PROXIMAL_WEIGHTS.length;
    if (best.error <= (hasStalled ? 0.9 : TARGET_ERROR)) break;

    const canImprove = (j: number) => (reduced[j] > 0 ? x[j] < upper[j] : reduced[j] < 0 && x[j] > lower[j]);
    // A variable held at its bound leaves, unless it may be needed to restore feasibility.
    for (const j of infeasibility < 0.01 ? working : []) {
      if (!canImprove(j) && Math.abs(reduced[j]) > tolerance && exits[j]++ < MAX_EXITS) working.delete(j);
    }
    const violators = [...x.keys()].filter((j) => !working.has(j) && canImprove(j));
    const entering = topK(violators, (j) => Math.abs(reduced[j]), Math.max(16, working.size >> 1));
    for (const j of entering) working.add(j);

    const weight = PROXIMAL_WEIGHTS[turn % PROXIMAL_WEIGHTS.length];
    if (entering.length === violators.length) turn++;
    for (const relaxation of RELAXATIONS) {
      const step = proximalStep({ ...given, rows }, objective, x, [...working], weight, relaxation);
      if (!step) continue;
      ({ x, duals } = step);
      break;
    }
  }
  return { x: best.x, gap: certify(given, objective, best.x, best.duals) };
}

/** The next point and its duals, or nothing if quadprog fails. */
function proximalStep(
  feasibleSet: FeasibleSet,
  objective: QuadraticObjective,
  x: Float64Array,
  working: number[],
  weight: number,
  relaxation: number,
) {
  const { asset, lower, upper, rows } = feasibleSet;
  const { gamma, covariance, volatility } = objective;
  const duals = new Float64Array(rows.length);
  if (working.length === 0) return { x, duals };
  const { gradient, magnitude } = gradientAt(feasibleSet, objective, x);
  const scale = Math.max(...magnitude) || 1;
  const hessian = (j: number, k: number) =>
    gamma && (gamma * covariance[asset[j] * volatility.length + asset[k]]) / scale;
  // quadprog's tolerances are absolute, so it is given a unit diagonal and constraints of unit length.
  // The diagonal is also raised in proportion, as rounding may leave a covariance slightly indefinite.
  const units = working.map((j) => 1 / Math.sqrt(weight + (1 + 1e-5 * weight + 1e-13) * hessian(j, j)));
  const D = working.map((j, a) => working.map((k, b) => (a === b ? 1 : hessian(j, k) * units[a] * units[b])));
  const d = working.map((j, a) => (gradient[j] * units[a]) / scale);

  const next = x.slice();
  const constraints: { normal: number[]; bound: number; onActive: (multiplier: number) => void }[] = [];
  const addRange = (coefficients: number[], min: number, max: number, onActive: (dual: number) => void) => {
    const length = Math.hypot(...coefficients);
    for (const [sign, limit] of [
      [1, min],
      [-1, -max],
    ]) {
      if (length === 0 || limit === -Infinity) continue;
      // Unequal relaxations break ties between degenerate constraints.
      const slack = relaxation * (2 + Math.sin(constraints.length));
      const normal = coefficients.map((value) => (sign * value) / length);
      const bound = (limit - slack) / length;
      constraints.push({
        normal,
        bound,
        onActive: (multiplier) => onActive((-sign * scale * multiplier) / length),
      });
    }
  };
  rows.forEach(({ coefficients, min, max }, r) => {
    const value = dot(coefficients, x);
    addRange(
      working.map((j, a) => coefficients[j] * units[a]),
      min - value,
      max - value,
      (dual) => (duals[r] += dual),
    );
  });
  working.forEach((j, a) =>
    addRange(
      units.map((unit, b) => (a === b ? unit : 0)),
      lower[j] - x[j],
      upper[j] - x[j],
      (dual) => (next[j] = dual > 0 ? upper[j] : lower[j]),
    ),
  );

  const A = working.map((_, a) => constraints.map(({ normal }) => normal[a]));
  const result = callQuadprog(
    D,
    d,
    A,
    constraints.map(({ bound }) => bound),
  );
  if (!result) return undefined;
  working.forEach(
    (j, a) => (next[j] = Math.max(lower[j], Math.min(upper[j], x[j] + units[a] * result.solution[a]))),
  );
  result.multipliers.forEach((multiplier, c) => multiplier > 0 && constraints[c].onActive(multiplier));
  return { x: next, duals };
}

/** `solveQP` on arrays that count from 0. */
function callQuadprog(D: number[][], d: number[], A: number[][], b0: number[]) {
  const { solveQP } = loadQuadprog() as { solveQP: SolveQP };
  const vector = (values: number[]) => [0, ...values];
  const matrix = (values: number[][]) => [[], ...values.map(vector)];
  // It has no iteration limit, and can cycle. Each iteration reads the first bound, so a getter can end it.
  const cycling = new Error('quadprog is cycling.');
  let iterations = 0;
  const bounds = Object.defineProperty(vector(b0), 1, {
    get() {
      if (++iterations > 100 + 10 * b0.length) throw cycling;
      return b0[0];
    },
  });
  try {
    const { solution, Lagrangian, message } = solveQP(matrix(D), vector(d), matrix(A), bounds);
    if (message || !solution.every(Number.isFinite)) return undefined;
    return { solution: solution.slice(1), multipliers: Lagrangian.slice(1) };
  } catch (error) {
    if (error === cycling) return undefined;
    throw error;
  }
}

import { checkMatrix } from '../errors.js';
import { dot, gram, matVec, axpy, matTVec } from '../linalg/blas.js';
import { choleskySolver } from '../linalg/cholesky.js';
import { largestEntries } from '../linalg/top-k.js';

/** A vector that is zero outside `indices`. */
export interface SparseVector {
  indices: number[];
  values: number[];
}

interface Term {
  index: number;
  sign: number;
  /** The absolute value of the coefficient. */
  magnitude: number;
}

/**
 * Minimises |y - X b|^2 / 2 + penalty |b|_1 exactly, for a penalty above zero. `regressors` is X transposed: it
 * has a row for each regressor. Regressors enter the active set one at a time, and leave when a coefficient reaches zero
 * (Goldfarb and Idnani's method, on the dual problem). It ends only when every regressor meets the
 * KKT conditions.
 */
export function lasso(regressors: Float64Array, y: Float64Array, penalty: number): SparseVector {
  const n = y.length;
  checkMatrix(regressors, 'The regressors', n);
  const residual = y.slice();
  const active: Term[] = [];
  const signed = ({ index, sign }: Term) => regressors.slice(index * n, (index + 1) * n).map((x) => sign * x);

  function addToActiveSet(term: Term): void {
    const entering = signed(term);
    for (;;) {
      const activeRows = new Float64Array(active.length * n);
      active.forEach((other, k) => activeRows.set(signed(other), k * n));
      const solve = choleskySolver(gram(activeRows, active.length), 0, 0);
      if (!solve) throw new Error('The lasso met regressors too nearly collinear to tell apart.');
      // Raising the new coefficient lowers the others by `dualStep`, and moves the fit along `primalStep`.
      const dualStep = solve(matVec(activeRows, entering));
      const primalStep = entering.slice();
      axpy(primalStep, -1, matTVec(activeRows, dualStep, n));

      let step = (dot(entering, residual) - penalty) / dot(primalStep, primalStep);
      let leaving = -1;
      active.forEach(({ magnitude }, k) => {
        if (dualStep[k] > 0 && magnitude / dualStep[k] < step) [step, leaving] = [magnitude / dualStep[k], k];
      });
      active.forEach((other, k) => (other.magnitude -= step * dualStep[k]));
      term.magnitude += step;
      axpy(residual, -step, primalStep);
      if (leaving < 0) return void active.push(term);
      active.splice(leaving, 1);
    }
  }

  const tolerance = (index: number) =>
    1e-9 * penalty + 1e-13 * Math.sqrt(dot(y, y) * dot(regressors, regressors, n, index * n, index * n));
  const violatesKkt = (index: number, score: number) =>
    Math.abs(score) > penalty &&
    Math.abs(score) > penalty + tolerance(index) &&
    active.every((term) => term.index !== index);

  for (let sweep = 0; sweep < 100 * n; sweep++) {
    const scores = matVec(regressors, residual);
    const violators = largestEntries(scores, 4 * n).filter((index) => violatesKkt(index, scores[index]));
    if (violators.length === 0) {
      active.sort((a, b) => a.index - b.index);
      return {
        indices: active.map(({ index }) => index),
        values: active.map(({ sign, magnitude }) => sign * magnitude),
      };
    }
    for (let admitted = 0; admitted < n; admitted++) {
      const now = Array.from(violators, (index) => dot(residual, regressors, n, 0, index * n));
      const k = now.reduce((best, score, i) => (Math.abs(score) > Math.abs(now[best]) ? i : best), 0);
      if (!violatesKkt(violators[k], now[k])) break;
      addToActiveSet({ index: violators[k], sign: Math.sign(now[k]), magnitude: 0 });
    }
  }
  throw new Error('The lasso did not converge.');
}

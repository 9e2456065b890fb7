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
  /** The absolute value of the slope. */
  size: number;
}

/**
 * Minimises |y - X b|^2 / 2 + penalty |b|_1 exactly, for a penalty above zero. `regressors` is X transposed: it
 * has a row for each regressor. Regressors join one at a time, and one leaves when its slope reaches zero
 * (Goldfarb and Idnani's method, on the dual problem). It ends only when every regressor meets the
 * optimality conditions.
 */
export function lasso(regressors: Float64Array, y: Float64Array, penalty: number): SparseVector {
  const n = y.length;
  const residual = y.slice();
  const active: Term[] = [];
  const signed = ({ index, sign }: Term) => regressors.slice(index * n, (index + 1) * n).map((x) => sign * x);

  function admit(term: Term): void {
    const entering = signed(term);
    for (;;) {
      const held = new Float64Array(active.length * n);
      active.forEach((other, k) => held.set(signed(other), k * n));
      const solve = choleskySolver(gram(held, active.length), 0, 0);
      if (!solve) throw new Error('The lasso met regressors too nearly collinear to tell apart.');
      // Raising the new slope lowers the others by `shift`, and moves the fit along `fresh`.
      const shift = solve(matVec(held, entering));
      const fresh = entering.slice();
      axpy(fresh, -1, matTVec(held, shift, n));

      let step = (dot(entering, residual) - penalty) / dot(fresh, fresh);
      let leaving = -1;
      active.forEach(({ size }, k) => {
        if (shift[k] > 0 && size / shift[k] < step) [step, leaving] = [size / shift[k], k];
      });
      active.forEach((other, k) => (other.size -= step * shift[k]));
      term.size += step;
      axpy(residual, -step, fresh);
      if (leaving < 0) return void active.push(term);
      active.splice(leaving, 1);
    }
  }

  const slack = (index: number) =>
    1e-9 * penalty + 1e-13 * Math.sqrt(dot(y, y) * dot(regressors, regressors, n, index * n, index * n));
  const breaks = (index: number, score: number) =>
    Math.abs(score) > penalty &&
    Math.abs(score) > penalty + slack(index) &&
    active.every((term) => term.index !== index);

  for (let sweep = 0; sweep < 100 * n; sweep++) {
    const scores = matVec(regressors, residual);
    const worst = largestEntries(scores, 4 * n).filter((index) => breaks(index, scores[index]));
    if (worst.length === 0) {
      active.sort((a, b) => a.index - b.index);
      return {
        indices: active.map(({ index }) => index),
        values: active.map(({ sign, size }) => sign * size),
      };
    }
    for (let admitted = 0; admitted < n; admitted++) {
      const now = Array.from(worst, (index) => dot(residual, regressors, n, 0, index * n));
      const k = now.reduce((best, score, i) => (Math.abs(score) > Math.abs(now[best]) ? i : best), 0);
      if (!breaks(worst[k], now[k])) break;
      admit({ index: worst[k], sign: Math.sign(now[k]), size: 0 });
    }
  }
  throw new Error('The lasso did not converge.');
}

import { choleskySolver, dot, lasso, ridge, transpose, type SparseVector } from '@factorlab/core';
import { BasisPursuit, type Certificate } from '../basis-pursuit/solver.js';
import type { FitSettings } from '../settings.js';
import { DENSE, SPARSE } from '../settings.js';
import { scatter } from '../vectors.js';
import { FactorHistory } from './factor-history.js';
import { principalRegression } from './principal-components.js';

/** The estimators whose stock weights are worked out. They come first among a window's fits. */
export const HELD_ESTIMATORS = [SPARSE, DENSE];

/** Dual coefficients a, one for each period of the window, stand for the loadings F'a in far less memory. */
type Loadings = { sparse: SparseVector } | { dense: Float64Array } | { dual: Float64Array };

/** One estimator's SDF on the window before period number `end`. */
export type WindowFit = Loadings & {
  estimator: string;
  gridIndex: number;
  end: number;
  certificate?: Certificate;
};

export type Estimators = Pick<FitSettings, 'window' | 'ridge' | 'lasso' | 'components'>;

/** Fits every estimator to nested sets of factors as periods arrive. It cannot see a period until it is added. */
export class RollingSdf {
  readonly history: FactorHistory;
  readonly #pursuits: BasisPursuit[];

  /** `counts` of factors ascend. `precision` is the relative tolerance for a window's rank. */
  constructor(
    counts: readonly number[],
    private readonly settings: Estimators,
    private readonly precision: number,
  ) {
    this.history = new FactorHistory(counts, settings.window);
    this.#pursuits = counts.map((count) => new BasisPursuit(count, settings.window, precision));
  }

  /** Fits one count of factors on the latest window, which ends on `date`: basis pursuit, ridgeless, then the others. */
  fit(gridIndex: number, date: string): WindowFit[] {
    try {
      return this.#fitAll(gridIndex);
    } catch (cause) {
      throw new Error(`The window that ends on ${date} failed. ${(cause as Error).message}`, { cause });
    }
  }

  /** What a fit earned in the period after its window, once that has been added. */
  payoff(fit: WindowFit): number {
    if ('dual' in fit) return dot(fit.dual, this.history.nextProducts(fit.gridIndex, fit.end));
    const row = this.history.rows[fit.end];
    if ('dense' in fit) return fit.dense.reduce((total, value, p) => total + value * row[p], 0);
    return fit.sparse.indices.reduce((total, p, i) => total + fit.sparse.values[i] * row[p], 0);
  }

  loadings(fit: WindowFit): Float64Array {
    if ('dual' in fit) return this.history.combine(fit.gridIndex, fit.end, fit.dual);
    if ('dense' in fit) return fit.dense;
    return scatter(fit.sparse.indices, fit.sparse.values, this.history.counts[fit.gridIndex]);
  }

  #fitAll(gridIndex: number): WindowFit[] {
    const { history, settings } = this;
    const [window, end, count] = [settings.window, history.rows.length, history.counts[gridIndex]];
    const ones = new Float64Array(window).fill(1);
    const gram = history.gram(gridIndex, end);
    const byFactor = history.byFactor(gridIndex);
    const named = (estimator: string, loadings: Loadings) => ({ estimator, gridIndex, end, ...loadings });
    const distinct = (values: number[]) => [...new Set(values)];

    const { certificate, ...sparse } = this.#pursuits[gridIndex].solve(byFactor);
    // F F' squares the condition number, so where it is nearly singular the window itself is decomposed.
    const ridgeAt = (z: number): Loadings => {
      const solve = (z > 0 || certificate.interpolates) && choleskySolver(gram, z * window);
      if (solve) return { dual: solve(ones) };
      return { dense: ridge(transpose(byFactor, count), ones, z * window, this.precision).coefficients };
    };
    const lassoAt = (penalty: number) => ({ sparse: lasso(byFactor, ones, penalty * window) });

    const components = gridIndex === history.counts.length - 1 ? distinct(settings.components) : [];
    return [
      { ...named(SPARSE, { sparse }), certificate },
      // If basis pursuit uses every factor, they are independent, and there is only one best fit.
      named(DENSE, sparse.values.length === count ? { dense: Float64Array.from(sparse.values) } : ridgeAt(0)),
      ...distinct(settings.ridge).map((z) => named(`ridge-${z}`, ridgeAt(z))),
      ...distinct(settings.lasso).map((penalty) => named(`lasso-${penalty}`, lassoAt(penalty))),
      ...principalRegression(gram, components).map((dual, i) => named(`pca-${components[i]}`, { dual })),
    ];
  }
}

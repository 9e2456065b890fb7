import { choleskySolver, dot, lasso, ridge, type SparseVector } from '@factorlab/core';
import { principalRegression } from './principal-components.js';
import { History } from './factor-history.js';
import { BasisPursuit, type Certificate } from '../basis-pursuit/solver.js';
import type { FitSettings } from '../settings.js';

export const SPARSE = 'basis-pursuit';
export const DENSE = 'ridgeless';

/** One estimator's SDF on one window. */
export interface Fit {
  estimator: string;
  level: number;
  /** The number of the period that follows the window. */
  end: number;
  /** The loadings, or the weights on the window's months that add up to them, which take far less room. */
  rule: { sparse: SparseVector } | { dense: Float64Array } | { months: Float64Array };
  certificate?: Certificate;
}

export type Estimators = Pick<FitSettings, 'window' | 'ridge' | 'lasso' | 'components'>;

/** Fits every estimator to nested sets of factors as periods arrive. It cannot see a period until it is added. */
export class RollingSdf {
  readonly history: History;
  readonly #pursuits: BasisPursuit[];
  readonly #ones: Float64Array;

  /** `sizes` ascend. A direction shorter than `precision` times the longest month counts as rounding error. */
  constructor(
    sizes: readonly number[],
    private readonly settings: Estimators,
    private readonly precision: number,
  ) {
    this.history = new History(sizes, settings.window);
    this.#pursuits = sizes.map((size) => new BasisPursuit(size, settings.window, precision));
    this.#ones = new Float64Array(settings.window).fill(1);
  }

  /** Fits one level on the latest window, which ends on `date`: basis pursuit, ridgeless, then the others. */
  fit(level: number, date: string): Fit[] {
    try {
      return this.#fitLevel(level);
    } catch (cause) {
      throw new Error(`The window that ends on ${date} failed. ${(cause as Error).message}`, { cause });
    }
  }

  /** What a fit earned in the period after its window, once that has been added. */
  payoff({ rule, level, end }: Fit): number {
    if ('months' in rule) return dot(rule.months, this.history.nextProducts(level, end));
    const row = this.history.rows[end];
    if ('dense' in rule) return rule.dense.reduce((total, value, p) => total + value * row[p], 0);
    return rule.sparse.indices.reduce((total, p, i) => total + rule.sparse.values[i] * row[p], 0);
  }

  loadings({ rule, level, end }: Fit): Float64Array {
    if ('months' in rule) return this.history.combine(level, end, rule.months);
    if ('dense' in rule) return rule.dense;
    const loadings = new Float64Array(this.history.sizes[level]);
    rule.sparse.indices.forEach((p, i) => (loadings[p] = rule.sparse.values[i]));
    return loadings;
  }

  #fitLevel(level: number): Fit[] {
    const { history, settings } = this;
    const [window, end, ones] = [settings.window, history.rows.length, this.#ones];
    const gram = history.gram(level, end);
    const byFactor = history.byFactor(level);
    const named = (estimator: string, rule: Fit['rule']): Fit => ({ estimator, level, end, rule });
    const distinct = (values: number[]) => [...new Set(values)];

    const { certificate, ...sparse } = this.#pursuits[level].solve(byFactor);
    // F F' squares the condition number, so where it is nearly singular the window itself is decomposed.
    const shrunk = (z: number): Fit['rule'] => {
      const solve = (z > 0 || certificate.interpolates) && choleskySolver(gram, z * window);
      if (solve) return { months: solve(ones) };
      return { dense: ridge(history.byMonth(level, end), ones, z * window, this.precision).coefficients };
    };

    const counts = level === history.sizes.length - 1 ? distinct(settings.components) : [];
    return [
      { ...named(SPARSE, { sparse }), certificate },
      // If basis pursuit uses every factor, they are independent, and there is only one best fit.
      named(
        DENSE,
        sparse.values.length === history.sizes[level]
          ? { dense: Float64Array.from(sparse.values) }
          : shrunk(0),
      ),
      ...distinct(settings.ridge).map((z) => named(`ridge-${z}`, shrunk(z))),
      ...distinct(settings.lasso).map((penalty) =>
        named(`lasso-${penalty}`, { sparse: lasso(byFactor, ones, penalty * window) }),
      ),
      ...principalRegression(gram, ones, counts).map((months, i) => named(`pca-${counts[i]}`, { months })),
    ];
  }
}

import { choleskySolver, dot, lasso, ridge, type SparseVector } from '@factorlab/core';
import { principalRegression } from './principal-components.js';
import { FactorHistory } from './factor-history.js';
import { BasisPursuit, type Certificate } from '../basis-pursuit/solver.js';
import type { FitSettings } from '../settings.js';

export const SPARSE = 'basis-pursuit';
export const DENSE = 'ridgeless';

/** One estimator's SDF on one window. */
export interface WindowFit {
  estimator: string;
  gridIndex: number;
  /** The number of the period that follows the window. */
  end: number;
  /** The loadings, or the weights on the window's months that add up to them, which take far less room. */
  rule: { sparse: SparseVector } | { dense: Float64Array } | { months: Float64Array };
  certificate?: Certificate;
}

export type Estimators = Pick<FitSettings, 'window' | 'ridge' | 'lasso' | 'components'>;

/** Fits every estimator to nested sets of factors as periods arrive. It cannot see a period until it is added. */
export class RollingSdf {
  readonly history: FactorHistory;
  readonly #pursuits: BasisPursuit[];
  readonly #ones: Float64Array;

  /** `sizes` ascend. A direction shorter than `precision` times the longest month counts as rounding error. */
  constructor(
    counts: readonly number[],
    private readonly settings: Estimators,
    private readonly precision: number,
  ) {
    this.history = new FactorHistory(counts, settings.window);
    this.#pursuits = counts.map((size) => new BasisPursuit(size, settings.window, precision));
    this.#ones = new Float64Array(settings.window).fill(1);
  }

  /** Fits one level on the latest window, which ends on `date`: basis pursuit, ridgeless, then the others. */
  fit(gridIndex: number, date: string): WindowFit[] {
    try {
      return this.#fitAll(gridIndex);
    } catch (cause) {
      throw new Error(`The window that ends on ${date} failed. ${(cause as Error).message}`, { cause });
    }
  }

  /** What a fit earned in the period after its window, once that has been added. */
  payoff({ rule, gridIndex, end }: WindowFit): number {
    if ('months' in rule) return dot(rule.months, this.history.nextProducts(gridIndex, end));
    const row = this.history.rows[end];
    if ('dense' in rule) return rule.dense.reduce((total, value, p) => total + value * row[p], 0);
    return rule.sparse.indices.reduce((total, p, i) => total + rule.sparse.values[i] * row[p], 0);
  }

  loadings({ rule, gridIndex, end }: WindowFit): Float64Array {
    if ('months' in rule) return this.history.combine(gridIndex, end, rule.months);
    if ('dense' in rule) return rule.dense;
    const loadings = new Float64Array(this.history.counts[gridIndex]);
    rule.sparse.indices.forEach((p, i) => (loadings[p] = rule.sparse.values[i]));
    return loadings;
  }

  #fitAll(gridIndex: number): WindowFit[] {
    const { history, settings } = this;
    const [window, end, ones] = [settings.window, history.rows.length, this.#ones];
    const gram = history.gram(gridIndex, end);
    const byFactor = history.byFactor(gridIndex);
    const named = (estimator: string, rule: WindowFit['rule']): WindowFit => ({
      estimator,
      gridIndex,
      end,
      rule,
    });
    const distinct = (values: number[]) => [...new Set(values)];

    const { certificate, ...sparse } = this.#pursuits[gridIndex].solve(byFactor);
    // F F' squares the condition number, so where it is nearly singular the window itself is decomposed.
    const shrunk = (z: number): WindowFit['rule'] => {
      const solve = (z > 0 || certificate.interpolates) && choleskySolver(gram, z * window);
      if (solve) return { months: solve(ones) };
      return { dense: ridge(history.byMonth(gridIndex, end), ones, z * window, this.precision).coefficients };
    };

    const counts = gridIndex === history.counts.length - 1 ? distinct(settings.components) : [];
    return [
      { ...named(SPARSE, { sparse }), certificate },
      // If basis pursuit uses every factor, they are independent, and there is only one best fit.
      named(
        DENSE,
        sparse.values.length === history.counts[gridIndex]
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

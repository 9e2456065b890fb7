/** One period's factor returns. */
export type Row = Float32Array | Float64Array;

/** Loops over four rows at once run much faster than over one. Past the end, the last row stands in. */
const fourFrom = (rows: readonly Row[], k: number) =>
  [0, 1, 2, 3].map((i) => rows[Math.min(k + i, rows.length - 1)]);

/** Adds the inner product of `row` with each of `others`, over the factors from `start` up to `end`, to `totals`. */
function addProducts(
  totals: Float64Array,
  row: Row,
  others: readonly Row[],
  start: number,
  end: number,
): void {
  const last = others.length - 1;
  for (let k = 0; k <= last; k += 4) {
    const [a, b, c, d] = fourFrom(others, k);
    let sumA = 0;
    let sumB = 0;
    let sumC = 0;
    let sumD = 0;
    for (let p = start; p < end; p++) {
      const value = row[p];
      sumA += value * a[p];
      sumB += value * b[p];
      sumC += value * c[p];
      sumD += value * d[p];
    }
    [sumA, sumB, sumC, sumD].slice(0, last - k + 1).forEach((total, i) => (totals[k + i] += total));
  }
}

/** The inner products of `row` with each of `others`, over the first `counts[i]` factors for each i, in one pass. */
export function nestedProducts(row: Row, others: readonly Row[], counts: readonly number[]): Float64Array[] {
  const totals = new Float64Array(others.length);
  return counts.map((count, gridIndex) => {
    addProducts(totals, row, others, counts[gridIndex - 1] ?? 0, count);
    return totals.slice();
  });
}

/**
 * Factor returns so far, and the views of a window that the estimators need. A `gridIndex` picks the first
 * `counts[gridIndex]` factors. A window is named by `end`, the number of the period that follows it.
 */
export class FactorHistory {
  readonly rows: Row[] = [];
  /** The latest window as factors x periods. A new period takes the place of the oldest. */
  readonly #latest: Float64Array;
  /** For each period and count, its inner products with the `window` periods before it, then with itself. */
  readonly #products: Float64Array[][] = [];

  constructor(
    readonly counts: readonly number[],
    readonly window: number,
  ) {
    this.#latest = new Float64Array(counts[counts.length - 1] * window);
  }

  add(row: Row): void {
    const [latest, { window }] = [this.#latest, this];
    for (let p = 0, at = this.rows.length % window; at < latest.length; p++, at += window)
      latest[at] = row[p];
    this.rows.push(row);
    this.#products.push(nestedProducts(row, this.rows.slice(-this.window - 1), this.counts));
  }

  /** The latest window as factors x periods, with the periods in no particular order. */
  byFactor(gridIndex: number): Float64Array {
    return this.#latest.subarray(0, this.counts[gridIndex] * this.window);
  }

  /** The Gram matrix F F' of a window. */
  gram(gridIndex: number, end: number): Float64Array {
    const { window } = this;
    const gram = new Float64Array(window * window);
    for (let i = 0; i < window; i++) {
      const products = this.#products[end - window + i][gridIndex];
      const first = products.length - 1 - i;
      for (let j = 0; j <= i; j++) gram[i * window + j] = gram[j * window + i] = products[first + j];
    }
    return gram;
  }

  /** F f, where f is the period that follows the window. */
  nextProducts(gridIndex: number, end: number): Float64Array {
    return this.#products[end][gridIndex].subarray(0, this.window);
  }

  /** F' a: the loadings for dual coefficients a, one for each period of a window. */
  combine(gridIndex: number, end: number, dual: Float64Array): Float64Array {
    const loadings = new Float64Array(this.counts[gridIndex]);
    const rows = this.rows.slice(end - this.window, end);
    const padded = Float64Array.of(...dual, 0, 0, 0);
    for (let t = 0; t < rows.length; t += 4) {
      const [a, b, c, d] = fourFrom(rows, t);
      const wa = padded[t];
      const wb = padded[t + 1];
      const wc = padded[t + 2];
      const wd = padded[t + 3];
      for (let p = 0; p < loadings.length; p++)
        loadings[p] += wa * a[p] + wb * b[p] + (wc * c[p] + wd * d[p]);
    }
    return loadings;
  }
}

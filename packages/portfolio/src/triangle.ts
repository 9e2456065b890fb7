import { dot } from '@factorlab/core';

/** An upper triangular R with R'R = H, kept up to date in O(size^2) as H gains and loses variables. */
export class Triangle {
  size = 0;
  #stride = 32;
  #entries = new Float64Array(this.#stride ** 2);

  /** Overwrites `x` with R'^-1 x. */
  forward(x: Float64Array): Float64Array {
    const r = this.#entries;
    const size = this.size;
    const stride = this.#stride;
    let i = 0;
    // Two rows at a time halve the passes over x.
    for (; i + 1 < size; i += 2) {
      const a = i * stride;
      const b = a + stride;
      const first = (x[i] /= r[a + i]);
      const second = (x[i + 1] = (x[i + 1] - first * r[a + i + 1]) / r[b + i + 1]);
      for (let j = i + 2; j < size; j++) x[j] -= first * r[(a + j) | 0] + second * r[(b + j) | 0];
    }
    if (i < size) x[i] /= r[i * stride + i];
    return x;
  }

  /** Overwrites `x` with R^-1 x. */
  backward(x: Float64Array): Float64Array {
    const r = this.#entries;
    for (let i = this.size - 1; i >= 0; i--) {
      const at = i * this.#stride + i;
      x[i] = (x[i] - dot(r, x, this.size - i - 1, at + 1, i + 1)) / r[at];
    }
    return x;
  }

  /** Adds a last column, given its entries above and on the diagonal. */
  append(above: Float64Array, diagonal: number): void {
    if (this.size === this.#stride) this.#grow();
    const last = this.size++;
    for (let i = 0; i < last; i++) this.#entries[i * this.#stride + last] = above[i];
    this.#entries.fill(0, last * this.#stride, last * this.#stride + last);
    this.#entries[last * this.#stride + last] = diagonal;
  }

  /** Drops a column. With `shares`, first takes `shares[j]` times that column from each column j. */
  remove(column: number, shares?: Float64Array): void {
    const r = this.#entries;
    if (shares) {
      for (let i = column - 1; i >= 0; i--) this.#rotate(i, column);
      const top = r[column];
      for (let j = 0; j < this.size; j++) r[j] -= shares[j] * top;
    }
    for (let i = 0; i < this.size; i++) {
      const at = i * this.#stride;
      const from = at + Math.max(column, i - 1);
      r.copyWithin(from, from + 1, at + this.size);
    }
    this.size--;
    for (let i = shares ? 0 : column; i < this.size; i++) this.#rotate(i, i);
  }

  /** A Givens rotation of rows i and i + 1 that clears the second in `column`. */
  #rotate(i: number, column: number): void {
    const r = this.#entries;
    const a = i * this.#stride;
    const b = a + this.#stride;
    if (r[b + column] === 0) return;
    const length = Math.hypot(r[a + column], r[b + column]);
    const cos = r[a + column] / length;
    const sin = r[b + column] / length;
    for (let j = i, size = this.size; j < size; j++) {
      const upper = r[(a + j) | 0];
      const lower = r[(b + j) | 0];
      r[(a + j) | 0] = cos * upper + sin * lower;
      r[(b + j) | 0] = cos * lower - sin * upper;
    }
    r[b + column] = 0;
  }

  #grow(): void {
    const stride = Math.ceil(1.5 * this.#stride);
    const entries = new Float64Array(stride ** 2);
    for (let i = 0; i < this.size; i++) {
      entries.set(this.#entries.subarray(i * this.#stride, (i + 1) * this.#stride), i * stride);
    }
    this.#stride = stride;
    this.#entries = entries;
  }
}

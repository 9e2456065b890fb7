import { dot } from '@factorlab/core';

/** An upper triangular R with R'R = H, kept up to date in O(size^2) as H gains and loses variables. */
export class UpdatableCholesky {
  size = 0;
  #stride = 32;
  #entries = new Float64Array(this.#stride ** 2);

  /** Forward substitution: overwrites `x` with R'^-1 x. */
  forward(x: Float64Array): Float64Array {
    const r = this.#entries;
    const size = this.size;
    const stride = this.#stride;
    for (let i = 0; i < size; i += 4) {
      const end = Math.min(i + 4, size);
      for (let k = i; k < end; k++) {
        x[k] /= r[k * stride + k];
        for (let j = k + 1; j < end; j++) x[j] -= x[k] * r[k * stride + j];
      }
      if (end < size) this.#substitute(x, i);
    }
    return x;
  }

  /** Takes the four solved entries from i on out of the later ones, in one pass. */
  // prettier-ignore
  #substitute(x: Float64Array, i: number): void {
    const r = this.#entries, size = this.size, stride = this.#stride;
    const a = i * stride, b = a + stride, c = b + stride, d = c + stride;
    const xa = x[i], xb = x[i + 1], xc = x[i + 2], xd = x[i + 3];
    for (let j = i + 4; j < size; j++) {
      x[j] -= xa * r[(a + j) | 0] + xb * r[(b + j) | 0] + xc * r[(c + j) | 0] + xd * r[(d + j) | 0];
    }
  }

  /** Back substitution: overwrites `x` with R^-1 x. */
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

  /** Drops a column. With `multipliers`, first takes `multipliers[j]` times that column from each column j. */
  remove(column: number, multipliers?: Float64Array): void {
    const r = this.#entries;
    if (multipliers) {
      for (let i = column - 1; i >= 0; i--) this.#rotate(i, column);
      const top = r[column];
      for (let j = 0; j < this.size; j++) r[j] -= multipliers[j] * top;
    }
    for (let i = 0; i < this.size; i++) {
      const at = i * this.#stride;
      const from = at + Math.max(column, i - 1);
      r.copyWithin(from, from + 1, at + this.size);
    }
    this.size--;
    for (let i = multipliers ? 0 : column; i < this.size; i++) this.#rotate(i, i);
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

import { keyedCipher } from '#platform';

const ZEROS = new Uint8Array(4096);

/**
 * A stream of random numbers: AES in counter mode, keyed by a seed and labels. Give each piece of work its own
 * labels, such as `new Random(seed, 'batch', step)`, and results cannot depend on threads, chunks or order.
 */
export class Random {
  readonly #encrypt: (block: Uint8Array) => Uint8Array;
  #words = new Uint32Array(0);
  #used = 0;
  #spareNormal: number | undefined;

  constructor(seed: number, ...labels: (string | number)[]) {
    this.#encrypt = keyedCipher(JSON.stringify([seed, ...labels]));
  }

  /** Uniform on the open interval (0, 1), in steps of 2^-32. */
  uniform(): number {
    if (this.#used === this.#words.length) {
      this.#words = new Uint32Array(new Uint8Array(this.#encrypt(ZEROS)).buffer);
      this.#used = 0;
    }
    return (this.#words[this.#used++] + 0.5) / 2 ** 32;
  }

  /** One of 0, 1, ..., count - 1. */
  integer(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  /** Standard normal, by Marsaglia's polar method. */
  normal(): number {
    const spare = this.#spareNormal;
    if (spare !== undefined) {
      this.#spareNormal = undefined;
      return spare;
    }
    for (;;) {
      const x = 2 * this.uniform() - 1;
      const y = 2 * this.uniform() - 1;
      const square = x * x + y * y;
      if (square >= 1) continue;
      const scale = Math.sqrt((-2 * Math.log(square)) / square);
      this.#spareNormal = y * scale;
      return x * scale;
    }
  }

  normals(count: number): Float64Array {
    const values = new Float64Array(count);
    for (let i = 0; i < count; i++) values[i] = this.normal();
    return values;
  }

  /** Chi-squared with a whole number of degrees of freedom. */
  chiSquared(degrees: number): number {
    let total = 0;
    for (let i = 0; i < degrees; i++) total += this.normal() ** 2;
    return total;
  }

  /** 0, 1, ..., count - 1 in random order. */
  permutation(count: number): number[] {
    const order = Array.from({ length: count }, (_, i) => i);
    for (let i = count - 1; i > 0; i--) {
      const j = this.integer(i + 1);
      [order[i], order[j]] = [order[j], order[i]];
    }
    return order;
  }
}

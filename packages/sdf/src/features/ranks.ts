import type { CrossSection } from '@factorlab/core';

/** Bits in a digit: three passes cover 32. */
const DIGIT = 11;
const DIGITS = 1 << DIGIT;

/** Sorts `rows` by their keys, read as unsigned. A radix sort, because a panel has tens of thousands of columns. */
function sortRows(keys: Int32Array, rows: Int32Array, spare: Int32Array, starts: Int32Array): Int32Array {
  starts.fill(0);
  for (let k = 0; k < rows.length; k++) {
    const key = keys[rows[k]];
    starts[key & (DIGITS - 1)]++;
    starts[DIGITS + ((key >>> DIGIT) & (DIGITS - 1))]++;
    starts[2 * DIGITS + (key >>> (2 * DIGIT))]++;
  }
  for (let pass = 0; pass < 3; pass++) {
    const from = pass === 1 ? spare : rows;
    const to = pass === 1 ? rows : spare;
    const base = pass * DIGITS;
    const shift = pass * DIGIT;
    for (let at = base, total = 0; at < base + DIGITS; at++) {
      const count = starts[at];
      starts[at] = total;
      total += count;
    }
    for (let k = 0; k < from.length; k++)
      to[starts[base + ((keys[from[k]] >>> shift) & (DIGITS - 1))]++] = from[k];
  }
  return spare;
}

/** Writes each row's rank. Ties share their mean rank. */
function writeRanks(ranks: Float32Array, keys: Int32Array, order: Int32Array): void {
  const step = 0.5 / (order.length - 1);
  for (let first = 0, end = 1; end <= order.length; end++) {
    if (end < order.length && keys[order[end]] === keys[order[first]]) continue;
    const rank = (first + end - order.length) * step;
    while (first < end) ranks[order[first++]] = rank;
  }
}

/** Each characteristic's ranks across one date's assets, from -0.5 to 0.5, as characteristics x assets. Missing is 0. */
export function rankCharacteristics({ members, values }: CrossSection): Float32Array {
  const assets = members.length;
  const width = values.length / assets;
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const ranks = new Float32Array(values.length);
  const [keys, rows, spare] = [0, 1, 2].map(() => new Int32Array(assets));
  const starts = new Int32Array(3 * DIGITS);

  for (let j = 0; j < width; j++) {
    let known = 0;
    for (let i = 0, at = j; i < assets; i++, at += width) {
      if (Number.isNaN(values[at])) continue;
      // A float's bits sort as the float does, once negative ones are reversed and put first.
      const signed = values[at] === 0 ? 0 : bits[at];
      keys[i] = signed ^ ((signed >> 31) | (1 << 31));
      rows[known++] = i;
    }
    const order = sortRows(keys, rows.subarray(0, known), spare.subarray(0, known), starts);
    if (known > 1) writeRanks(ranks.subarray(j * assets), keys, order);
  }
  return ranks;
}

import type { Section } from '@factorlab/core';

const DIGIT = 11;
const DIGITS = 1 << DIGIT;

/**
 * Ranks each characteristic across one date's assets, from -0.5 to 0.5. Ties share their mean rank, and gaps
 * become 0. It sorts by radix, because a panel has tens of thousands of columns to sort.
 */
export function rankCharacteristics({ members, values }: Section): Float32Array {
  const width = values.length / members.length;
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const ranks = new Float32Array(values.length);
  const keys = new Uint32Array(members.length);
  const starts = new Int32Array(DIGITS + 1);
  let [order, spare] = [new Int32Array(members.length), new Int32Array(members.length)];

  for (let j = 0; j < width; j++) {
    let known = 0;
    for (let i = 0, at = j; i < members.length; i++, at += width) {
      if (Number.isNaN(values[at])) continue;
      // A float's bits sort as the float does, once negative ones are reversed and put first.
      keys[i] = values[at] < 0 ? ~bits[at] : bits[at] | 0x80000000;
      order[known++] = i;
    }
    for (let shift = 0; shift < 32; shift += DIGIT) {
      starts.fill(0);
      for (let k = 0; k < known; k++) starts[((keys[order[k]] >>> shift) & (DIGITS - 1)) + 1]++;
      for (let digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
      for (let k = 0; k < known; k++) spare[starts[(keys[order[k]] >>> shift) & (DIGITS - 1)]++] = order[k];
      [order, spare] = [spare, order];
    }
    for (let first = 0, end = 0; known > 1 && first < known; first = end) {
      while (end < known && keys[order[end]] === keys[order[first]]) end++;
      const rank = (first + end - 1) / 2 / (known - 1) - 0.5;
      for (let k = first; k < end; k++) ranks[order[k] * width + j] = rank;
    }
  }
  return ranks;
}

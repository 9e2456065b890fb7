import type { Random } from '../random.js';

/**
 * Draws the angles w'x + b of random Fourier features: `count` rows, each with `inputs` frequencies and then a
 * phase. A row's frequencies are normal, with a standard deviation picked from `bandwidths`; its phase is uniform.
 * Rows are drawn one after another, so a shorter draw is the start of a longer one.
 */
export function fourierAngles(
  random: Random,
  count: number,
  inputs: number,
  bandwidths: readonly number[],
): Float64Array {
  const angles = new Float64Array(count * (inputs + 1));
  for (let at = 0; at < angles.length;) {
    const bandwidth = bandwidths[random.integer(bandwidths.length)];
    for (let j = 0; j < inputs; j++) angles[at++] = bandwidth * random.normal();
    angles[at++] = 2 * Math.PI * random.uniform();
  }
  return angles;
}

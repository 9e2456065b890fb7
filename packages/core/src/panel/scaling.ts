import type { CrossSection } from './panel.js';
import { mean, quantile, standardDeviation } from '../stats/descriptive.js';

/**
 * Gives each characteristic mean 0 and standard deviation 1 across one date's assets, clipped at `clip`.
 * Missing values are filled with the mean first. A characteristic that is absent or constant on that date becomes 0.
 */
export function standardise({ members, values }: CrossSection, clip = 3): Float32Array {
  const width = values.length / members.length;
  const scores = new Float32Array(values.length);
  const [column, finite] = [new Float64Array(members.length), new Float64Array(members.length)];
  for (let j = 0; j < width; j++) {
    let count = 0;
    for (let i = 0; i < column.length; i++) {
      column[i] = values[i * width + j];
      if (Number.isFinite(column[i])) finite[count++] = column[i];
    }
    const known = finite.subarray(0, count);
    if (known.every((value) => value === known[0])) continue;
    const average = mean(known);
    const std = standardDeviation(known) * Math.sqrt((known.length - 1) / (column.length - 1));
    for (let i = 0; i < column.length; i++) {
      if (!Number.isFinite(column[i])) continue;
      scores[i * width + j] = Math.max(-clip, Math.min(clip, (column[i] - average) / std));
    }
  }
  return scores;
}

/** Clips the lowest and the highest `share` of the values to those quantiles. Missing values stay missing. */
export function winsorise(values: Float64Array, share: number): Float64Array {
  const known = values.filter(Number.isFinite);
  const [low, high] = [quantile(known, share), quantile(known, 1 - share)];
  return values.map((value) => Math.max(low, Math.min(high, value)));
}

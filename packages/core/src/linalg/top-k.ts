/** A judgement: more bins return fewer extra entries, and take longer to scan. */
const BINS = 2048;

/**
 * The positions, ascending, of at least the `count` entries largest in absolute value. A few more may come with
 * them: it cuts at the edge of a histogram's bin, which spares a sort.
 */
export function largestEntries(values: Float64Array, count: number): Int32Array {
  let top = 0;
  for (let i = 0; i < values.length; i++) if (Math.abs(values[i]) > top) top = Math.abs(values[i]);
  const scale = Math.min((BINS - 1) / top, Number.MAX_VALUE);
  const histogram = new Int32Array(BINS);
  for (let i = 0; i < values.length; i++) histogram[(Math.abs(values[i]) * scale) | 0]++;

  let edge = BINS;
  let total = 0;
  while (edge > 0 && total < count) total += histogram[--edge];
  const positions = new Int32Array(total);
  for (let i = 0, k = 0; k < total; i++) if (((Math.abs(values[i]) * scale) | 0) >= edge) positions[k++] = i;
  return positions;
}

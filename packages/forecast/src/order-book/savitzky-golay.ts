import { dot, InputError, ridge } from '@factorlab/core';
import { tabulate } from '../series.js';

export interface SmoothingOptions {
  /** Values in each fit. */
  window?: number;
  degree?: number;
  /** A centred filter reads half a window of the future. It is here to show that leak, never to forecast with. */
  centred?: boolean;
}

/** Savitzky and Golay's filter: each value of a polynomial fitted to the latest values. NaN where those run out. */
export function savitzkyGolay(
  values: Float64Array,
  { window = 21, degree = 3, centred = false }: SmoothingOptions = {},
): Float64Array {
  if (!(Number.isInteger(window) && Number.isInteger(degree) && degree >= 0 && window > degree)) {
    throw new InputError(
      `The filter's \`window\` must be a whole number above its degree, but is ${window}.`,
    );
  }
  const before = centred ? Math.floor(window / 2) : window - 1;
  // The filter is the shortest that reproduces each power of time at the point that it smooths.
  const powers = tabulate(
    (degree + 1) * window,
    (i) => (((i % window) - before) / window) ** Math.floor(i / window),
  );
  const filter = ridge(
    powers,
    tabulate(degree + 1, (k) => Number(k === 0)),
  ).coefficients;
  return values.map((_, t) =>
    t >= before && t - before + window <= values.length ? dot(filter, values, window, 0, t - before) : NaN,
  );
}

import { dot, InputError, parseOptions, ridge } from '@factorlab/core';
import type { z } from 'zod';
import { tabulate } from '../series.js';
import { savitzkyGolaySettings } from '../settings.js';

/** Savitzky and Golay's filter: each value of a polynomial fitted to the latest values. NaN where those run out. */
export function savitzkyGolay(values: Float64Array, options: z.input<typeof savitzkyGolaySettings> = {}) {
  const { window, degree, centred } = parseOptions(savitzkyGolaySettings, options);
  if (window <= degree)
    throw new InputError(`The filter's \`window\` must exceed ${degree}, but is ${window}.`);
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

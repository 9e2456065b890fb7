import { checkFlat, InputError, parseOptions, ridge, type Options } from '@factorlab/core';
import { convolve, tabulate } from '../series.js';
import { savitzkyGolaySettings } from '../settings.js';

/** Savitzky and Golay's filter: each value of a polynomial fitted to the latest values. NaN where those run out. */
export function savitzkyGolay(values: Float64Array, options: Options<typeof savitzkyGolaySettings> = {}) {
  const { window, degree, centred } = parseOptions(savitzkyGolaySettings, options);
  if (window <= degree)
    throw new InputError(`The filter's \`window\` must exceed ${degree}, but is ${window}.`);
  checkFlat(values, 'The values');
  const lag = centred ? Math.floor(window / 2) : window - 1;
  // The filter is the minimum-norm one that reproduces each power of time at the point that it smooths.
  const power = (i: number) => (((i % window) - lag) / window) ** Math.floor(i / window);
  const vandermonde = tabulate((degree + 1) * window, power);
  const { coefficients } = ridge(vandermonde, new Float64Array(degree + 1).fill(1, 0, 1));
  return convolve(coefficients, Float64Array.from(values), window - 1 - lag);
}

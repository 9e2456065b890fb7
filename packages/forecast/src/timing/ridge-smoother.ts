// Ridge is a linear smoother: its forecast is a weighted sum of the window's targets. The weights depend on the
// features alone, so one solve serves the real returns and every placebo.
import { choleskySolver, gram, matVec, ridge, sum, transpose } from '@factorlab/core';
import { rescale, scalingOf } from '../stats/scaling.js';

/** The weights at a penalty on X'X, with or without an unpenalised intercept. */
export type RidgeSmoother<Weights = Float64Array> = (penalty: number, intercept: boolean) => Weights;

/** Below this share of the largest pivot, normal equations have lost too many of float64's digits. */
const TOLERANCE = 1e-9;

/**
 * The dual form: weights from the kernel among a window's rows, and between those and the row to forecast.
 * There are none if the penalised kernel is within `tolerance` of singular.
 */
export function kernelSmoother(
  kernel: Float64Array,
  crossKernel: Float64Array,
  tolerance: number,
): RidgeSmoother<Float64Array | undefined> {
  const ones = new Float64Array(crossKernel.length).fill(1);
  function solveAt(penalty: number) {
    const solve = choleskySolver(kernel, penalty, tolerance);
    return { penalty, solve, plain: solve?.(crossKernel) };
  }
  let last: ReturnType<typeof solveAt> | undefined;
  return (penalty, intercept) => {
    if (last?.penalty !== penalty) last = solveAt(penalty);
    const { solve, plain } = last;
    if (!solve || !plain || !intercept) return plain;
    // An intercept makes the weights add up to 1, as in ordinary kriging.
    const weights = solve(ones);
    const share = (1 - sum(plain)) / sum(weights);
    for (let i = 0; i < weights.length; i++) weights[i] = plain[i] + share * weights[i];
    return weights;
  };
}

/** The primal form, by normal equations where those are safe and otherwise by QR. */
function primalSmoother(scaled: Float64Array, length: number): (penalty: number) => Float64Array {
  const count = scaled.length / (length + 1);
  const [past, current] = [scaled.subarray(0, -count), scaled.subarray(-count)];
  const columns = transpose(past, length);
  const products = count < length ? gram(columns, count) : undefined;
  return (penalty) => {
    const solve = products && choleskySolver(products, penalty, TOLERANCE);
    return solve ? matVec(past, solve(current)) : ridge(columns, current, penalty).coefficients;
  };
}

/** Float64 weights for the last of `rows`, from the rows before it and their first `count` features. */
export function exactSmoother(rows: readonly Float64Array[], count: number): RidgeSmoother {
  const length = rows.length - 1;
  const { means, scales } = scalingOf(rows.slice(0, -1), count);
  let uncentred: Float64Array | undefined;
  const scaled = () => (uncentred ??= rescale(rows, new Float64Array(count), scales));
  const past = () => scaled().subarray(0, -count);
  const dual =
    count < length
      ? undefined
      : kernelSmoother(gram(past(), length), matVec(past(), scaled().subarray(-count)), TOLERANCE);

  let plain: ReturnType<typeof primalSmoother> | undefined;
  let centred: typeof plain;
  return (penalty, intercept) => {
    const found = dual?.(penalty, intercept);
    if (found) return found;
    if (!intercept) return (plain ??= primalSmoother(scaled(), length))(penalty);
    const weights = (centred ??= primalSmoother(rescale(rows, means, scales), length))(penalty);
    const share = (1 - sum(weights)) / length;
    for (let i = 0; i < length; i++) weights[i] += share;
    return weights;
  };
}

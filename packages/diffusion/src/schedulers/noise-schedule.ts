import { NUM_TRAIN_TIMESTEPS, type TrainSettings } from '../settings.js';

/** At timestep t, a return r is seen as x = alpha[t] r + sigma[t] e, with e standard normal. */
export interface Schedule {
  alpha: Float64Array;
  sigma: Float64Array;
}

const cosineAlphaBar = (t: number) =>
  Math.cos(((t / NUM_TRAIN_TIMESTEPS + 0.008) / 1.008) * (Math.PI / 2)) ** 2;

/** The variance added at timestep t, by Ho, Jain and Abbeel (2020) and by Nichol and Dhariwal (2021). */
const BETA = {
  linear: (t: number) => 1e-4 + ((0.02 - 1e-4) * t) / (NUM_TRAIN_TIMESTEPS - 1),
  cosine: (t: number) => Math.min(0.999, 1 - cosineAlphaBar(t + 1) / cosineAlphaBar(t)),
};

export function makeSchedule(name: TrainSettings['schedule']): Schedule {
  let alphaBar = 1;
  const alphaBars = Float64Array.from(
    { length: NUM_TRAIN_TIMESTEPS },
    (_, t) => (alphaBar *= 1 - BETA[name](t)),
  );
  return { alpha: alphaBars.map(Math.sqrt), sigma: alphaBars.map((value) => Math.sqrt(1 - value)) };
}

/** For each prediction type: the training target, and the x0 (the return r) that a prediction implies. */
export const PREDICTION_TYPES = {
  noise: {
    target: (_alpha: number, _sigma: number, _r: number, e: number) => e,
    predictX0: (alpha: number, sigma: number, x: number, e: number) => (x - sigma * e) / alpha,
  },
  v: {
    target: (alpha: number, sigma: number, r: number, e: number) => alpha * e - sigma * r,
    predictX0: (alpha: number, sigma: number, x: number, v: number) => alpha * x - sigma * v,
  },
};

/** ln(alpha / sigma), which falls as the noise rises. */
export function halfLogSnr({ alpha, sigma }: Schedule, t: number): number {
  return Math.log(alpha[t] / sigma[t]);
}

/** `count` timesteps, from the noisiest down. The ith is the first that `reached` accepts, leaving room for the rest. */
export function selectTimesteps(count: number, reached: (t: number, i: number) => boolean): number[] {
  const timesteps = [NUM_TRAIN_TIMESTEPS - 1];
  for (let i = 1; i < count; i++) {
    let t = timesteps[i - 1] - 1;
    while (t > count - 1 - i && !reached(t, i)) t--;
    timesteps.push(t);
  }
  return timesteps;
}

/**
 * Timesteps evenly spaced in ln(alpha / sigma), for returns whose standard deviation is near `dataStd`. A short run stops
 * above the lowest timesteps, since the last step covers them with less error than wider spacing would bring.
 * Both ends are judgements of that trade.
 */
export function logSnrTimesteps(schedule: Schedule, count: number, dataStd: number): number[] {
  const first = Math.max(halfLogSnr(schedule, NUM_TRAIN_TIMESTEPS - 1), -5);
  const last = 1.5 + Math.log(count) / 2;
  return selectTimesteps(
    count,
    (t, i) => halfLogSnr(schedule, t) >= first + ((last - first) * i) / (count - 1) - Math.log(dataStd),
  );
}

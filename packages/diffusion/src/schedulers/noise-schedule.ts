import { NOISE_LEVELS, type TrainSettings } from '../settings.js';

/** At noise level t, a return r is seen as x = alpha[t] r + sigma[t] e, with e standard normal. */
export interface Schedule {
  alpha: Float64Array;
  sigma: Float64Array;
}

const cosineSignal = (t: number) => Math.cos(((t / NOISE_LEVELS + 0.008) / 1.008) * (Math.PI / 2)) ** 2;

/** The variance added on the way to level t. */
const BETA = {
  linear: (t: number) => 1e-4 + ((0.02 - 1e-4) * t) / (NOISE_LEVELS - 1),
  cosine: (t: number) => Math.min(0.999, 1 - cosineSignal(t + 1) / cosineSignal(t)),
};

export function makeSchedule(name: TrainSettings['schedule']): Schedule {
  let signal = 1;
  const signals = Float64Array.from({ length: NOISE_LEVELS }, (_, t) => (signal *= 1 - BETA[name](t)));
  return { alpha: signals.map(Math.sqrt), sigma: signals.map((share) => Math.sqrt(1 - share)) };
}

/** For each target: its value given the return and the noise, and the return that a prediction of it implies. */
export const TARGETS = {
  noise: {
    value: (_alpha: number, _sigma: number, _r: number, e: number) => e,
    implied: (alpha: number, sigma: number, x: number, e: number) => (x - sigma * e) / alpha,
  },
  v: {
    value: (alpha: number, sigma: number, r: number, e: number) => alpha * e - sigma * r,
    implied: (alpha: number, sigma: number, x: number, v: number) => alpha * x - sigma * v,
  },
};

/** ln(alpha / sigma), which falls as the noise rises. */
export function logSignalToNoise({ alpha, sigma }: Schedule, t: number): number {
  return Math.log(alpha[t] / sigma[t]);
}

/** `count` levels, from the noisiest down. The ith is the first that `reached` accepts, leaving room for the rest. */
export function levelsAt(count: number, reached: (t: number, i: number) => boolean): number[] {
  const levels = [NOISE_LEVELS - 1];
  for (let i = 1; i < count; i++) {
    let t = levels[i - 1] - 1;
    while (t > count - 1 - i && !reached(t, i)) t--;
    levels.push(t);
  }
  return levels;
}

/**
 * Levels evenly spaced in ln(alpha / sigma), for returns whose standard deviation is near `spread`. A short run stops
 * above the lowest levels, since the sampler's last jump covers them with less error than wider spacing would bring.
 */
export function samplingLevels(schedule: Schedule, count: number, spread: number): number[] {
  const first = Math.max(logSignalToNoise(schedule, NOISE_LEVELS - 1), -5);
  const last = 1.5 + Math.log(count) / 2;
  return levelsAt(
    count,
    (t, i) => logSignalToNoise(schedule, t) >= first + ((last - first) * i) / (count - 1) - Math.log(spread),
  );
}

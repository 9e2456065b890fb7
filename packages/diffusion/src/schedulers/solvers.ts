// The classical samplers, each as a list of moves from one noise level to the next.
import { logSignalToNoise, samplingLevels, type Schedule } from './noise-schedule.js';

/** One pass of the network, at `level`, and the change to x that follows. */
export interface Move {
  level: number;
  /** This pass's slope is `slope[0] x + slope[1] clean`, where clean is the estimate of the returns. */
  slope: [number, number];
  /** The next x is `keep` x, plus `shares` of the slopes so far, newest first, plus `noise` times fresh noise. */
  keep: number;
  shares: number[];
  noise: number;
}

export interface Route {
  schedule: Schedule;
  /** Passes of the network. */
  steps: number;
  assets: number;
  /** Roughly the standard deviation of the returns as the network sees them. */
  spread: number;
}

export type Sampler = (route: Route) => Move[];

type Rule = (
  schedule: Schedule,
  from: number,
  to: number,
  before?: number,
) => Pick<Move, 'keep' | 'shares' | 'noise'>;

/** Ho, Jain and Abbeel's posterior q(x_to | x_from, clean), which holds between any two levels. */
const posterior: Rule = ({ alpha, sigma }, from, to) => {
  const kept = alpha[from] / alpha[to];
  const added = (1 - kept ** 2) / sigma[from] ** 2;
  return {
    keep: (kept * sigma[to] ** 2) / sigma[from] ** 2,
    shares: [alpha[to] * added],
    noise: sigma[to] * Math.sqrt(added),
  };
};

/** DDIM without fresh noise: keep the implied noise, and mix it with the clean estimate at the next level. */
const firstOrder: Rule = ({ alpha, sigma }, from, to) => {
  const keep = sigma[to] / sigma[from];
  return { keep, shares: [alpha[to] - keep * alpha[from]], noise: 0 };
};

/** DPM-Solver++ (2M): DDIM, with the clean estimate extrapolated to the middle of the move. */
const secondOrder: Rule = (schedule, from, to, before) => {
  const move = firstOrder(schedule, from, to);
  if (before === undefined) return move;
  const [previous, here, next] = [before, from, to].map((t) => logSignalToNoise(schedule, t));
  const reach = (next - here) / (here - previous) / 2;
  return { ...move, shares: [1 + reach, -reach].map((weight) => weight * move.shares[0]) };
};

/** The slope of these samplers is the clean estimate itself, and their last move is straight to it. */
const following =
  (rule: Rule): Sampler =>
  ({ schedule, steps, spread }) =>
    samplingLevels(schedule, steps, spread).map((level, i, levels) => ({
      level,
      slope: [0, 1],
      ...(i + 1 < steps
        ? rule(schedule, level, levels[i + 1], levels[i - 1])
        : { keep: 0, shares: [1], noise: 0 }),
    }));

export const [ancestral, ddim, dpmSolver] = [posterior, firstOrder, secondOrder].map(following);

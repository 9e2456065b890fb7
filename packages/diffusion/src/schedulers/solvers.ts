// DDPM, DDIM and DPM-Solver++, each as the coefficients of a linear multistep method. x0 is the noise-free returns.
import { halfLogSnr, logSnrTimesteps, type Schedule } from './noise-schedule.js';

/** One pass of the network, at `timestep`, and the change to x that follows. */
export interface SolverStep {
  timestep: number;
  /** This pass's derivative is these two times x and the predicted x0. */
  derivativeCoeffs: [number, number];
  /** The next x is a sum of x, the derivatives so far (newest first) and fresh noise, with these coefficients. */
  xCoeff: number;
  historyCoeffs: number[];
  noiseCoeff: number;
}

export interface SolverConfig {
  schedule: Schedule;
  /** Passes of the network. */
  steps: number;
  assets: number;
  /** Roughly the standard deviation of the returns as the network sees them. */
  dataStd: number;
}

export type Solver = (config: SolverConfig) => SolverStep[];

type StepRule = (
  schedule: Schedule,
  from: number,
  to: number,
  before?: number,
) => Pick<SolverStep, 'xCoeff' | 'historyCoeffs' | 'noiseCoeff'>;

/** Ho, Jain and Abbeel's posterior q(x_to | x_from, x0), which holds between any two timesteps. */
const ddpmStep: StepRule = ({ alpha, sigma }, from, to) => {
  const alphaRatio = alpha[from] / alpha[to];
  const betaOverVariance = (1 - alphaRatio ** 2) / sigma[from] ** 2;
  return {
    xCoeff: (alphaRatio * sigma[to] ** 2) / sigma[from] ** 2,
    historyCoeffs: [alpha[to] * betaOverVariance],
    noiseCoeff: sigma[to] * Math.sqrt(betaOverVariance),
  };
};

/** DDIM with eta = 0: the predicted noise and x0, mixed as at the next timestep. */
const ddimStep: StepRule = ({ alpha, sigma }, from, to) => {
  const xCoeff = sigma[to] / sigma[from];
  return { xCoeff, historyCoeffs: [alpha[to] - xCoeff * alpha[from]], noiseCoeff: 0 };
};

/** DPM-Solver++ (2M): DDIM, with the predicted x0 extrapolated to the middle of the step. */
const dpmSolver2MStep: StepRule = (schedule, from, to, before) => {
  const step = ddimStep(schedule, from, to);
  if (before === undefined) return step;
  const [previous, here, next] = [before, from, to].map((t) => halfLogSnr(schedule, t));
  const extrapolation = (next - here) / (here - previous) / 2;
  return {
    ...step,
    historyCoeffs: [1 + extrapolation, -extrapolation].map((weight) => weight * step.historyCoeffs[0]),
  };
};

/** These solvers keep the predicted x0 in place of a derivative, and their last step returns it. */
const solverOf =
  (rule: StepRule): Solver =>
  ({ schedule, steps, dataStd }) =>
    logSnrTimesteps(schedule, steps, dataStd).map((timestep, i, timesteps) => ({
      timestep,
      derivativeCoeffs: [0, 1],
      ...(i + 1 < steps
        ? rule(schedule, timestep, timesteps[i + 1], timesteps[i - 1])
        : { xCoeff: 0, historyCoeffs: [1], noiseCoeff: 0 }),
    }));

export const [ancestral, ddim, dpmSolver] = [ddpmStep, ddimStep, dpmSolver2MStep].map(solverOf);

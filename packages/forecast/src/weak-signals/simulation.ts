// Shen and Xiu's weak signals: the magnified error, ridge's limit, and a simulation to set against them.
import { setImmediate } from 'node:timers/promises';
import {
  checkFlat,
  dot,
  matVec,
  mean,
  parseOptions,
  pivotedGramSchmidt,
  Random,
  standardError,
  transpose,
  type Options,
} from '@factorlab/core';
import { tabulate } from '../series.js';
import { limitSettings, simulationSettings, truthSettings } from '../settings.js';
import { lassoPath, ridgePath } from './estimators.js';

type LimitConstants = Options<typeof limitSettings>;

/** The limit of ridge's magnified error, where the penalty on X'X is p lambda / tau. */
export function ridgeLimit(lambda: number, constants: LimitConstants = {}): number {
  const { theta1, theta2, sigmaX, sigmaNoise, sigmaBeta } = parseOptions(limitSettings, constants);
  return (
    2 * theta2 * sigmaX ** 4 * ((sigmaNoise ** 2 * theta1) / (2 * lambda ** 2) - sigmaBeta ** 2 / lambda)
  );
}

/** The lambda at which `ridgeLimit` is least. */
export function bestRidgePenalty(constants: LimitConstants = {}): number {
  const { theta1, sigmaNoise, sigmaBeta } = parseOptions(limitSettings, constants);
  return (sigmaNoise ** 2 * theta1) / sigmaBeta ** 2;
}

/**
 * An estimate's prediction error less the zero forecast's, times p / (n tau^2). Below zero, it has learnt something.
 * `root` is a p x p matrix R for which R'R is the predictors' covariance.
 */
export function magnifiedError(
  estimate: Float64Array,
  truth: { slopes: Float64Array; root: Float64Array; rows: number; tau: number },
): number {
  const { rows, tau } = parseOptions(truthSettings, truth, ['slopes', 'root']);
  const { slopes, root } = truth;
  checkFlat(slopes, '`slopes`', estimate.length);
  checkFlat(root, '`root`', estimate.length ** 2);
  const error = estimate.map((value, j) => value - slopes[j]);
  const miss = matVec(root, error);
  const signal = matVec(root, slopes);
  return (slopes.length / rows / tau ** 2) * (dot(miss, miss) - dot(signal, signal));
}

export interface SimulatedError {
  /** For ridge, lambda. For the lasso, the penalty in standard errors of a slope. */
  penalty: number;
  /** The mean magnified error over the samples. */
  error: number;
  standardError: number;
}

export interface WeakSimulation {
  ridge: (SimulatedError & { limit: number })[];
  lasso: SimulatedError[];
  bestPenalty: number;
}

/** The points drawn, chosen to bracket each model's best penalty. */
const RIDGE_PENALTIES = [0.35, 0.5, 0.7, 1, 1.4, 2, 4, 8];
const LASSO_PENALTIES = [1.75, 2, 2.25, 2.5, 3, 3.5, 4];
/** Eigenvalues and noise variances are uniform on (0.5, 1.5), whose mean square is 13/12. */
const CONSTANTS = { theta1: 1, theta2: 13 / 12 };

/** Rows x p, with correlation 0.5^|i - j| between rows i and j, and covariance R'R between columns. */
function drawPredictors(random: Random, rows: number, root: Float64Array): Float64Array {
  const p = Math.sqrt(root.length);
  const [mix, x] = [transpose(root, p), new Float64Array(rows * p)];
  let state = random.normals(p);
  for (let i = 0; i < rows; i++) {
    state = state.map((value) => 0.5 * value + Math.sqrt(0.75) * random.normal());
    x.set(matVec(mix, state), i * p);
  }
  return x;
}

export async function simulateWeakSignals(
  options: Options<typeof simulationSettings> = {},
): Promise<WeakSimulation> {
  const settings = parseOptions(simulationSettings, options);
  const { simulations, simulatedRows: rows, simulatedPredictors: p, signalShare, density, seed } = settings;
  const tau = signalShare / (1 - signalShare);
  const fixed = new Random(seed, 'weak-covariance');
  const stds = tabulate(p, () => Math.sqrt(0.5 + fixed.uniform()));
  const root = pivotedGramSchmidt(fixed.normals(p * p), p, 0).basis.map(
    (value, i) => value * stds[Math.floor(i / p)],
  );

  const samples: Record<'ridge' | 'lasso', number[]>[] = [];
  for (let sample = 0; sample < simulations; sample++) {
    await setImmediate();
    options.signal?.throwIfAborted();
    const random = new Random(seed, 'weak-sample', sample);
    const slopes = tabulate(p, () =>
      random.uniform() < density ? random.normal() * Math.sqrt(tau / p / density) : 0,
    );
    const x = drawPredictors(random, rows, root);
    const y = matVec(x, slopes).map((signal) => signal + Math.sqrt(0.5 + random.uniform()) * random.normal());
    const [shrunk, sparse] = [ridgePath(x, y), lassoPath(x, y)];
    const errorOf = (estimate: Float64Array) => magnifiedError(estimate, { slopes, root, rows, tau });
    samples.push({
      ridge: RIDGE_PENALTIES.map((lambda) => errorOf(shrunk((p * lambda) / tau / rows))),
      lasso: LASSO_PENALTIES.map((size) => errorOf(sparse(size / Math.sqrt(rows)))),
    });
    options.onProgress?.({ stage: 'simulating', done: sample + 1, total: simulations });
  }

  const summarise = (model: 'ridge' | 'lasso', penalty: number, k: number) => {
    const errors = samples.map((sample) => sample[model][k]);
    return { penalty, error: mean(errors), standardError: standardError(errors)! };
  };
  const limitAt = (lambda: number) => ridgeLimit(lambda, CONSTANTS);
  return {
    ridge: RIDGE_PENALTIES.map((lambda, k) => ({ ...summarise('ridge', lambda, k), limit: limitAt(lambda) })),
    lasso: LASSO_PENALTIES.map((penalty, k) => summarise('lasso', penalty, k)),
    bestPenalty: bestRidgePenalty(CONSTANTS),
  };
}

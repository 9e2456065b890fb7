// The sampling loop. It knows nothing of the denoiser, only a function that predicts x0.
import { pickSettings, type Job, type Random } from '@factorlab/core';
import { engineSettings, repeat, stage, tf, type EngineOptions, type Stage } from '@factorlab/tensor';
import { adams } from '../schedulers/adams.js';
import { ancestral, ddim, dpmSolver, type SolverConfig } from '../schedulers/solvers.js';

/** The expected x0, given noisy returns. It works on tensors, which can stay on a device between timesteps. */
export interface X0Predictor {
  tokens: number;
  /** What `predictX0` needs to know of timestep t, by name. */
  conditioning: (t: number) => Record<string, number[]>;
  /** `noisy` is [draws, tokens], and each part of `conditioning` is a single row. */
  predictX0: (noisy: tf.Tensor, conditioning: Record<string, tf.Tensor>) => tf.Tensor;
}

const SAMPLERS = { adams, ancestral, ddim, 'dpm-solver': dpmSolver };

export interface ReverseOptions extends Omit<SolverConfig, 'assets'>, EngineOptions, Job {
  sampler: keyof typeof SAMPLERS;
  /** The source of the ancestral sampler's fresh noise. */
  random: Random;
}

/** One solver step, for any number of draws. `history` names the earlier derivatives, newest first. */
function solverStage(
  { tokens, conditioning, predictX0 }: X0Predictor,
  draws: number,
  history: string[],
  stochastic: boolean,
): Stage {
  const shapes = Object.entries(conditioning(0)).map(([name, { length }]) => [name, [1, length]] as const);
  const others = ['x', ...history, ...(stochastic ? ['noise'] : [])];
  const combine = (terms: tf.Tensor[], weights: tf.Tensor) =>
    tf
      .split(weights, terms.length)
      .map((weight, i) => tf.mul(terms[i], weight))
      .reduce((sum, term) => tf.add(sum, term));
  return stage<string, string>(
    {
      inputs: { derivativeCoeffs: [2], nextCoeffs: [1 + others.length], ...Object.fromEntries(shapes) },
      rows: Object.fromEntries(others.map((name) => [name, [tokens]])),
      count: draws,
    },
    (inputs) => {
      const derivative = combine([inputs.x, predictX0(inputs.x, inputs)], inputs.derivativeCoeffs);
      return {
        x: combine([derivative, ...others.map((name) => inputs[name])], inputs.nextCoeffs),
        ...Object.fromEntries(history.map((name, i) => [name, i > 0 ? inputs[history[i - 1]] : derivative])),
      };
    },
  );
}

/** Turns standard normal noise into draws from the distribution that `predictor` describes. Nothing is clipped. */
export async function reverseProcess(
  predictor: X0Predictor,
  noise: Float64Array,
  options: ReverseOptions,
): Promise<Float64Array> {
  const { random, signal, onProgress } = options;
  const solverSteps = SAMPLERS[options.sampler]({ ...options, assets: predictor.tokens });
  const stochastic = solverSteps.some((step) => step.noiseCoeff > 0);
  const memory = Math.max(...solverSteps.map((step) => step.historyCoeffs.length)) - 1;
  const history = Array.from({ length: memory }, (_, i) => `derivative${i + 1}`);
  function* inputsOf() {
    for (const step of solverSteps) {
      signal?.throwIfAborted();
      const [newest, ...older] = step.historyCoeffs;
      const olderCoeffs = history.map((_, i) => older[i] ?? 0);
      yield {
        ...predictor.conditioning(step.timestep),
        derivativeCoeffs: step.derivativeCoeffs,
        nextCoeffs: [newest, step.xCoeff, ...olderCoeffs, ...(stochastic ? [step.noiseCoeff] : [])],
        noise: step.noiseCoeff > 0 ? random.normals(noise.length) : noise,
      };
    }
  }
  let done = 0;
  function onSteps({ length }: unknown[]) {
    done += length;
    onProgress?.({ stage: 'sampling', done, total: solverSteps.length });
  }

  const carry = ['x', ...history];
  const solver = solverStage(predictor, noise.length / predictor.tokens, history, stochastic);
  const loop = await repeat([solver], { carry }, pickSettings(engineSettings, options));
  try {
    // Derivatives from before the first pass have a coefficient of 0, so any finite numbers will do.
    const { x } = await loop.run(Object.fromEntries(carry.map((name) => [name, noise])), inputsOf(), onSteps);
    return new Float64Array(x);
  } finally {
    await loop.dispose();
  }
}

import { compile, tf, type EngineOptions } from '@factorlab/tensor';
import type { DiffusionModel } from './model.js';
import { describeLevel, networkOf } from './network.js';
import type { Denoiser } from './samplers.js';
import { makeSchedule, TARGETS } from './schedule.js';

/** Compiles a model's network for one date, whose standardised characteristics (`values`) all draws share. */
export async function compileDenoiser(
  { architecture, weights, settings }: Pick<DiffusionModel, 'architecture' | 'weights' | 'settings'>,
  { draws, tokens, values }: { draws: number; tokens: number; values: Float32Array },
  engine: EngineOptions,
) {
  const { predict } = networkOf(architecture);
  const characteristics = () => tf.tensor(values, [1, tokens, architecture.factors]);
  const program = await compile(
    { inputs: { level: [1, architecture.width + 2] }, rows: { noisy: [tokens] }, count: draws },
    ({ level, noisy }) => ({ predicted: predict(tf.tensor(weights), { level, noisy, characteristics }) }),
    engine,
  );
  const schedule = makeSchedule(settings.schedule);
  const { implied } = TARGETS[settings.target];
  const denoise: Denoiser = async (noisy, t) => {
    const { predicted } = await program.run({ level: describeLevel(schedule, t, architecture.width), noisy });
    const [alpha, sigma] = [schedule.alpha[t], schedule.sigma[t]];
    const clean = new Float64Array(noisy.length);
    for (let i = 0; i < clean.length; i++) clean[i] = implied(alpha, sigma, noisy[i], predicted[i]);
    return clean;
  };
  return { denoise, schedule, dispose: () => program.dispose() };
}

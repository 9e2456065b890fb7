import { isDeepStrictEqual } from 'node:util';
import {
  checkPanel,
  InputError,
  mean,
  parseOptions,
  pickSettings,
  Random,
  type Job,
  type Panel,
} from '@factorlab/core';
import { engineSettings, repeat } from '@factorlab/tensor';
import type { z } from 'zod';
import { OPTIMISER_PARTS, type DiffusionModel } from '../model.js';
import type { Denoiser } from '../models/denoiser.js';
import { networkOf, resolveDenoiser } from '../models/network.js';
import { batchMaker, compileLoss, gradientStage } from './loss.js';
import { ratesAt, resized, updater } from './optimiser.js';
import {
  plannedSteps,
  resolveTraining,
  trainOptions,
  trainSettings,
  type ModelSettings,
} from '../settings.js';
import { initModel } from './init.js';

/** Steps between points of the loss curve. Training can stop, and resume, at any. Stored models count on it. */
const CHECKPOINT_INTERVAL = 50;
/** The held-out loss is a mean over about this many noisy copies of the held-out months, the same each time: a judgement. */
const HELD_OUT_ROWS = 64;

export interface TrainOptions extends Omit<z.input<typeof trainOptions>, 'denoiser'>, Job {
  /** The name of a built-in denoiser, or one of your own. */
  denoiser?: z.input<typeof trainSettings>['denoiser'] | Denoiser;
  /** Called every 50 steps with the unfinished model, which `saveModel` can store. */
  onCheckpoint?: (model: DiffusionModel) => void | Promise<void>;
  /** An unfinished model to carry on from. The result is that of an unbroken run. */
  resume?: DiffusionModel;
}

function checkResumable(saved: DiffusionModel, fresh: DiffusionModel): DiffusionModel {
  const identity = (model: DiffusionModel): unknown => {
    const { settings, architecture, characteristics, training } = model;
    const shapes = networkOf(model).layout.map(({ name, shape }) => [name, shape]);
    const data = { ...training, mayBeEmpty: undefined };
    return JSON.parse(JSON.stringify([settings, architecture, shapes, characteristics, data]));
  };
  if (saved.architecture && isDeepStrictEqual(identity(saved), identity(fresh))) return saved;
  throw new InputError(
    'The model to resume was trained with other settings or data. Use the same ones, or start afresh.',
  );
}

/** The months of a step. They come from one shuffle after another, so each is used equally often. */
function monthsOf(step: number, { batch, seed }: ModelSettings, fitted: number): number[] {
  const shuffles: Record<number, number[]> = {};
  return Array.from({ length: batch }, (_, row) => {
    const position = (step - 1) * batch + row;
    const epoch = Math.floor(position / fitted);
    return (shuffles[epoch] ??= new Random(seed, 'shuffle', epoch).permutation(fitted))[position % fitted];
  });
}

function checkLoss(loss: number, step: number, { learningRate }: ModelSettings): number {
  if (Number.isFinite(loss)) return loss;
  throw new InputError(
    `The loss became ${loss} at step ${step}, so training has diverged. Lower \`learningRate\` (now ${learningRate}), ` +
      'and check the returns for extreme values.',
  );
}

/** Learns the joint distribution of next period's returns, given the characteristics, from every date of a panel. */
export async function trainDiffusion(panel: Panel, options: TrainOptions = {}): Promise<DiffusionModel> {
  parseOptions(trainOptions.omit({ denoiser: true }), options, ['denoiser', 'onCheckpoint', 'resume']);
  checkPanel(panel);
  const denoiser = resolveDenoiser(options.denoiser);
  const given = pickSettings(trainSettings, { ...options, denoiser: undefined });
  const settings = { ...resolveTraining(given), denoiser: denoiser.name };
  const engine = pickSettings(engineSettings, options);
  const { model: fresh, examples, fitted } = initModel(panel, denoiser, settings, options);
  let model = options.resume ? checkResumable(options.resume, fresh) : fresh;

  const steps = plannedSteps(settings, fitted);
  const makeBatch = batchMaker(model, examples);
  const held = examples.dates.length - fitted;
  const heldRows = Array.from(
    { length: held && held * Math.ceil(HELD_OUT_ROWS / held) },
    (_, row) => fitted + (row % held),
  );
  const heldBatch = makeBatch(heldRows, new Random(settings.seed, 'held out'));

  const { stages, constants, size } = updater(networkOf(model).layout, settings, fitted);
  function* inputsOf(first: number, last: number) {
    for (let step = first; step <= last; step++) {
      options.signal?.throwIfAborted();
      const batch = makeBatch(monthsOf(step, settings, fitted), new Random(settings.seed, 'noise', step));
      yield { ...batch, ...constants, rates: ratesAt(step, steps, settings) };
    }
  }

  const gradient = gradientStage(model, examples, size);
  const [loop, evaluator] = await Promise.all([
    repeat([gradient, ...stages], { carry: OPTIMISER_PARTS, report: ['loss'] }, engine),
    held > 0 ? compileLoss(model, examples, heldRows.length, engine) : undefined,
  ]);
  try {
    while (model.optimiser) {
      let done = model.stepsRun;
      const end = Math.min(done + CHECKPOINT_INTERVAL, steps);
      const losses: number[] = [];
      const padded = await loop.run(resized(model.optimiser, size), inputsOf(done + 1, end), (reports) => {
        for (const { loss } of reports) losses.push(checkLoss(loss[0], ++done, settings));
        options.onProgress?.({ stage: 'training', done, total: steps });
      });
      const state = resized(padded, model.weights.length);
      if (!state.average.every(Number.isFinite)) checkLoss(NaN, end, settings);

      const score = await evaluator?.run({ ...heldBatch, weights: state.average });
      const heldOut = score && checkLoss(score.loss[0], end, settings);
      const improved =
        heldOut === undefined || model.losses.every((point) => heldOut < (point.heldOut as number));
      const bestStep = improved ? end : model.bestStep;
      model = {
        ...model,
        stepsRun: end,
        bestStep,
        losses: [...model.losses, { step: end, training: mean(losses), heldOut }],
        weights: improved ? state.average : model.weights,
        optimiser: end < steps && end - bestStep < settings.patience ? state : undefined,
      };
      if (model.optimiser) await options.onCheckpoint?.(model);
    }
    return model;
  } finally {
    await Promise.all([loop.dispose(), evaluator?.dispose()]);
  }
}

import { isDeepStrictEqual } from 'node:util';
import { InputError, mean, Random, type Job, type Panel } from '@factorlab/core';
import { repeat, type EngineOptions } from '@factorlab/tensor';
import type { z } from 'zod';
import type { DiffusionModel } from '../model.js';
import { batchMaker, compileLoss, gradientStage } from './loss.js';
import { ratesAt, resized, STATE_PARTS, updater } from './optimiser.js';
import { plannedSteps, resolveTraining, type trainSettings, type TrainSettings } from '../settings.js';
import { initModel } from './init.js';

/** Steps between points of the loss curve. Training can stop, and later resume, at any of them. */
const CHECKPOINT_INTERVAL = 50;
/** The held-out loss is a mean over about this many noisy copies of the held-out months, the same ones each time. */
const HELD_OUT_ROWS = 64;

export interface TrainOptions extends z.input<typeof trainSettings>, EngineOptions, Job {
  /** Whether the panel holds total or excess returns. The model keeps this for those who use its draws. */
  returns?: DiffusionModel['training']['returns'];
  /** Called every 50 steps with the unfinished model, which `saveModel` can store. */
  onCheckpoint?: (model: DiffusionModel) => void | Promise<void>;
  /** An unfinished model to carry on from. The result is that of an unbroken run. */
  resume?: DiffusionModel;
}

function checkResumable(saved: DiffusionModel, fresh: DiffusionModel): DiffusionModel {
  const identity = ({ settings, characteristics, training }: DiffusionModel): unknown =>
    JSON.parse(JSON.stringify([settings, characteristics, { ...training, mayBeEmpty: undefined }]));
  if (isDeepStrictEqual(identity(saved), identity(fresh))) return saved;
  throw new InputError(
    'The model to resume was trained with other settings or data. Use the same ones, or start afresh.',
  );
}

/** The months of a step. They come from one shuffle after another, so each is used equally often. */
function monthsOf(step: number, { batch, seed }: TrainSettings, fitted: number): number[] {
  const shuffles: Record<number, number[]> = {};
  return Array.from({ length: batch }, (_, row) => {
    const position = (step - 1) * batch + row;
    const epoch = Math.floor(position / fitted);
    return (shuffles[epoch] ??= new Random(seed, 'shuffle', epoch).permutation(fitted))[position % fitted];
  });
}

function checkLoss(loss: number, step: number, { learningRate }: TrainSettings): number {
  if (Number.isFinite(loss)) return loss;
  throw new InputError(
    `The loss became ${loss} at step ${step}, so training has diverged. Lower \`learningRate\` (now ${learningRate}), ` +
      'and check the returns for extreme values.',
  );
}

/** Learns the joint distribution of next period's returns, given the characteristics, from every date of a panel. */
export async function trainDiffusion(panel: Panel, options: TrainOptions = {}): Promise<DiffusionModel> {
  const settings = resolveTraining(options);
  const { model: fresh, examples, fitted } = initModel(panel, settings, options);
  let model = options.resume ? checkResumable(options.resume, fresh) : fresh;

  const steps = plannedSteps(settings, fitted);
  const makeBatch = batchMaker(model, examples);
  const held = examples.dates.length - fitted;
  const heldRows = Array.from(
    { length: held && held * Math.ceil(HELD_OUT_ROWS / held) },
    (_, row) => fitted + (row % held),
  );
  const heldBatch = makeBatch(heldRows, new Random(settings.seed, 'held out'));

  const { stages, constants, size } = updater(model, fitted);
  function* inputsOf(first: number, last: number) {
    for (let step = first; step <= last; step++) {
      options.signal?.throwIfAborted();
      const batch = makeBatch(monthsOf(step, settings, fitted), new Random(settings.seed, 'noise', step));
      yield { ...batch, ...constants, rates: ratesAt(step, steps, settings) };
    }
  }

  const [loop, evaluator] = await Promise.all([
    repeat(
      [gradientStage(model, examples, size), ...stages],
      { carry: STATE_PARTS, report: ['loss'] },
      options,
    ),
    held > 0 ? compileLoss(model, examples, heldRows.length, options) : undefined,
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

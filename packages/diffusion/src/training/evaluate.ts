import {
  checkPanel,
  InputError,
  parseOptions,
  Random,
  slicePanel,
  type Job,
  type Panel,
} from '@factorlab/core';
import { engineSettings, type EngineOptions } from '@factorlab/tensor';
import { makeExamples } from './dataset.js';
import { fixedIds, type DiffusionModel } from '../model.js';
import { batchMaker, compileLoss } from './loss.js';

/** A date's loss is a mean over this many noisy copies of its returns: a judgement between noise and time. */
const COPIES = 32;

/**
 * The denoising loss on each date after those that the model was trained on. The noise depends on the date alone,
 * so the losses of models with the same training dates, target and schedule can be compared date by date.
 */
export async function denoisingLoss(
  model: DiffusionModel,
  panel: Panel,
  options: EngineOptions & Job = {},
): Promise<{ date: string; loss: number }[]> {
  const engine = parseOptions(engineSettings, options);
  checkPanel(panel);
  const start = panel.dates.findIndex((date) => date >= model.training.to);
  const examples = makeExamples(slicePanel(panel, start < 0 ? Infinity : start), model, fixedIds(model));
  if (examples.dates.length === 0) {
    throw new InputError(
      `The panel has no return after ${model.training.to}, where the model's training ends.`,
    );
  }
  const makeBatch = batchMaker(model, examples);
  const program = await compileLoss(model, examples, COPIES, engine);
  try {
    const losses = [];
    for (const [month, date] of examples.dates.entries()) {
      options.signal?.throwIfAborted();
      const batch = makeBatch(new Array<number>(COPIES).fill(month), new Random(0, 'evaluation', date));
      const { loss } = await program.run({ ...batch, weights: model.weights });
      losses.push({ date, loss: loss[0] });
    }
    return losses;
  } finally {
    await program.dispose();
  }
}

import { pickSettings } from '@factorlab/core';
import { factorImportance } from '@factorlab/diffusion';
import { resolveTraining, trainSettings } from '@factorlab/diffusion/settings';
import {
  hashOf,
  loadDenoiser,
  MODEL_FILE,
  preparePanel,
  trainingDates,
  trainingHash,
  trainInto,
  unusedInTraining,
} from '@factorlab/study';
import { DEFAULT_ASSETS } from '@factorlab/study/settings';
import type { z } from 'zod';
import { fixed } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { readPanelOf } from '../../shell/panel.js';
import { inRunFolder } from '../../shell/run.js';
import type { trainFlags } from './settings.js';

type Settings = z.output<typeof trainFlags>;

export async function train(call: Call<Settings, 'panel'>): Promise<Outcome> {
  const { settings, given } = call;
  const own = await loadDenoiser(settings.denoiser);
  const denoiser = settings.denoiser === 'implicit' ? 'implicit' : 'transformer';
  const resolved = resolveTraining({ ...pickSettings(trainSettings, given), denoiser });
  const whole = await readPanelOf(call, call.args.panel, { derive: denoiser !== 'implicit' });
  const { panel, dataHash, data } = preparePanel(whole, settings.assets, DEFAULT_ASSETS);
  const plan = {
    dataHash: trainingHash(own ? hashOf(dataHash, own.key) : dataHash, resolved),
    settings: { ...resolved, denoiser: own?.path ?? denoiser },
    unused: unusedInTraining(resolved),
    files: [MODEL_FILE, 'losses.csv'],
  };
  return inRunFolder(call, plan, async ({ folder, engine, device, threads, onProgress }) => {
    const model = await trainInto(folder.file(MODEL_FILE), trainingDates(panel, settings), {
      ...{ ...resolved, engine, device, threads, onProgress },
      denoiser: own?.value ?? denoiser,
      returns: data.returns,
    });
    const { stepsRun, bestStep, training, losses } = model;
    const rows = losses.map(({ step, training, heldOut }) => [step, training, heldOut]);
    await folder.writeCsv('losses.csv', ['step', 'training', 'heldOut'], rows);
    const { training: loss, heldOut } = losses.find(({ step }) => step === bestStep) ?? losses[0];
    const importance = factorImportance(model).sort((a, b) => b.weight - a.weight);
    const strongest = importance.filter(({ weight }) => weight > 0).slice(0, 8);
    return {
      summary: {
        ...data,
        model: MODEL_FILE,
        factors: model.architecture.factors,
        characteristics: model.characteristics,
        training,
        stepsRun,
        bestStep,
        loss,
        heldOutLoss: heldOut ?? null,
        importance,
      },
      text: [
        `Trained for ${stepsRun} steps on ${training.periods} ${data.frequency} ${data.returns} returns, from ${training.from} to ${training.to}.`,
        `Loss at step ${bestStep}: ${fixed(loss, 4)}${heldOut === undefined ? '' : `, and ${fixed(heldOut, 4)} held out`}.`,
        ...(strongest.length > 0
          ? [`Strongest characteristics: ${strongest.map(({ name }) => name).join(', ')}.`]
          : []),
      ].join('\n'),
    };
  });
}

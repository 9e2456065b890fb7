import { comparePeriod, latestSection, slicePanel, type Panel } from '@factorlab/core';
import { factorImportance } from '@factorlab/diffusion';
import { resolveTraining } from '@factorlab/diffusion/settings';
import type { z } from 'zod';
import type { Call, Outcome } from '../../shell/command.js';
import { loadPanel } from '../../shell/panel.js';
import { inRunFolder } from '../../run.js';
import { fixed } from '../../reports/table.js';
import { withProgress } from '../../shell/terminal.js';
import { refuseUnused } from '../../shell/unused.js';
import { MODEL_FILE, trainingHash, trainInto } from '../../diffusion/models.js';
import { USUAL_ASSETS, type trainFlags } from './settings.js';

type Settings = z.output<typeof trainFlags>;

/**
 * A file of next-period returns holds one return beyond its last date. By default that one is left out, so that a
 * sample on the last date is a forecast.
 */
function trainingDates(panel: Panel, { from, to }: Settings): Panel {
  const first = from === undefined ? 0 : panel.dates.findLastIndex((date) => comparePeriod(date, from) < 0);
  const last =
    to === undefined
      ? latestSection(panel)
      : panel.dates.findLastIndex((date) => comparePeriod(date, to) <= 0);
  return slicePanel(panel, Math.max(0, first), last + 1);
}

export async function train(call: Call<Settings, 'panel'>): Promise<Outcome> {
  const settings = {
    ...call.settings,
    ...resolveTraining({ ...call.given, factors: call.settings.factors }),
  };
  const isImplicit = settings.denoiser === 'implicit';
  if (isImplicit)
    refuseUnused(call, ['order', 'depth', 'heads', 'slotEmbedding', 'sparsity'], 'on the implicit denoiser');
  if (settings.holdout === 0) refuseUnused(call, ['patience'], 'without `holdout`');
  const { panel, dataHash, data } = await loadPanel(call, call.args.panel, {
    derive: !isImplicit,
    usualAssets: USUAL_ASSETS,
  });
  return inRunFolder(
    call,
    { dataHash: trainingHash(dataHash, settings), settings, files: [MODEL_FILE, 'losses.csv'] },
    async (folder) => {
      const model = await withProgress((onProgress) =>
        trainInto(folder.file(MODEL_FILE), trainingDates(panel, settings), {
          ...settings,
          returns: data.returns,
          onProgress,
        }),
      );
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
    },
  );
}

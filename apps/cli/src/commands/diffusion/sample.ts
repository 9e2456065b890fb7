import { comparePeriod, InputError, knownAt, latestSection, mean, type Panel } from '@factorlab/core';
import { sampleDiffusion } from '@factorlab/diffusion';
import { planSampling, resolveSampling } from '@factorlab/diffusion/settings';
import type { z } from 'zod';
import type { Call, Outcome } from '../../shell/command.js';
import { hashOf } from '../../hash.js';
import { loadPanel, splitDate } from '../../shell/panel.js';
import { inRunFolder } from '../../run.js';
import { percent } from '../../reports/table.js';
import { withProgress } from '../../shell/terminal.js';
import { refuseUnused } from '../../shell/unused.js';
import { openModel, readingFor } from '../../diffusion/models.js';
import type { sampleFlags } from './settings.js';

const FILES = ['scenarios.csv', 'mean.csv', 'covariance.csv'];

/** A day stands for the panel's date in the same month, if that is the only one, so month ends need not be exact. */
function positionOf(panel: Panel, wanted: string | undefined): number {
  if (wanted === undefined) return latestSection(panel);
  const held = [...panel.dates.keys()].filter((t) => panel.sections[t].members.length > 0);
  const within = (span: string) => held.filter((t) => comparePeriod(panel.dates[t], span) === 0);
  const earlierThatMonth = within(wanted.slice(0, 7)).filter(
    (t) => comparePeriod(panel.dates[t], wanted) <= 0,
  );
  const found = within(wanted).at(-1) ?? earlierThatMonth.at(-1);
  if (found !== undefined) return found;
  throw new InputError(
    `The panel has no assets on ${wanted}. Set \`date\` to one of its dates, from ${panel.dates[held[0]]} to ${panel.dates[latestSection(panel)]}.`,
  );
}

const rowsOf = (matrix: Float64Array, width: number) =>
  Array.from({ length: matrix.length / width }, (_, i) => matrix.subarray(i * width, (i + 1) * width));

export async function sample(call: Call<z.output<typeof sampleFlags>, 'model' | 'panel'>): Promise<Outcome> {
  const model = await openModel(call.args.model);
  const settings = { ...call.settings, ...resolveSampling({ preset: model.settings.preset, ...call.given }) };
  if (model.training.returns === 'total') {
    refuseUnused(
      call,
      ['riskFree'],
      'on draws, which are of total returns like the model\'s training. Give it to "diffusion train"',
    );
  }
  const { on, column } = splitDate(settings.date);
  const { panel, dataHash, data } = await loadPanel(call, call.args.panel, {
    ...readingFor(call, [model]),
    date: column,
  });
  const t = positionOf(panel, on);

  const plan = { dataHash: hashOf(dataHash, model.weights), settings, files: FILES };
  return inRunFolder(call, plan, async (folder) => {
    const drawn = await withProgress((onProgress) =>
      sampleDiffusion(model, knownAt(panel, t), { ...settings, onProgress }),
    );
    const { ids } = drawn;
    const [scenarios, covariance] = [drawn.scenarios, drawn.covariance].map((matrix) =>
      rowsOf(matrix, ids.length),
    );
    await folder.writeCsv('scenarios.csv', ids, scenarios);
    await folder.writeCsv(
      'mean.csv',
      ['id', 'mean'],
      ids.map((id, i) => [id, drawn.mean[i]]),
    );
    await folder.writeCsv(
      'covariance.csv',
      ['id', ...ids],
      ids.map((id, i) => [id, ...covariance[i]]),
    );

    const summary = {
      ...data,
      returns: model.training.returns ?? data.returns,
      date: panel.dates[t],
      trainedTo: model.training.to,
      inSample: panel.dates[t] < model.training.to,
      assets: ids.length,
      draws: scenarios.length,
      sampler: planSampling(settings, model.settings, ids.length).sampler,
      equalWeight: { mean: mean(drawn.mean), volatility: Math.sqrt(mean(drawn.covariance)) },
    };
    const text = [
      `Drew ${summary.draws} scenarios of ${summary.returns} returns for ${ids.length} assets, for the period after ${summary.date}.`,
      `Equal weight has a mean of ${percent(summary.equalWeight.mean)} and a volatility of ${percent(summary.equalWeight.volatility)}.`,
      ...(summary.inSample
        ? ['The model saw this period in training, so this is a fit and not a forecast.']
        : []),
    ];
    return { summary, text: text.join('\n') };
  });
}

import { knownAt, mean, pickSettings } from '@factorlab/core';
import { sampleDiffusion } from '@factorlab/diffusion';
import { planSampling, resolveSampling, sampleSettings } from '@factorlab/diffusion/settings';
import { loadDenoiser, openModel, positionOf, preparePanel } from '@factorlab/study';
import { hashOf } from '@factorlab/study/runs';
import { unusedIf } from '@factorlab/study/settings';
import type { z } from 'zod';
import { percent } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { readingFor, readPanelOf, splitDate } from '../../shell/panel.js';
import { inRunFolder } from '../../shell/run.js';
import { refuseUnusedFlags } from '../../shell/unused.js';
import type { sampleFlags } from './settings.js';

const FILES = ['scenarios.csv', 'mean.csv', 'covariance.csv'];

const rowsOf = (matrix: Float64Array, width: number) =>
  Array.from({ length: matrix.length / width }, (_, i) => matrix.subarray(i * width, (i + 1) * width));

export async function sample(call: Call<z.output<typeof sampleFlags>, 'model' | 'panel'>): Promise<Outcome> {
  const { assets, date, denoiser, inSample } = call.settings;
  const model = await openModel(call.args.model, (await loadDenoiser(denoiser))?.value);
  const settings = resolveSampling({
    preset: model.settings.preset,
    ...pickSettings(sampleSettings, call.given),
  });
  const when =
    'on draws, which are of total returns like the model\'s training. Give it to "diffusion train"';
  refuseUnusedFlags(call, unusedIf(model.training.returns === 'total', ['riskFree'], when));
  const { on, column } = splitDate(date);
  const whole = await readPanelOf(call, call.args.panel, { ...readingFor(call, [model]), date: column });
  const { panel, dataHash, data } = preparePanel(whole, assets, model.training.assets);
  const t = positionOf(panel, on);

  const plan = { dataHash: hashOf(dataHash, model.weights), settings, files: FILES };
  return inRunFolder(call, plan, async ({ folder, engine, device, threads, onProgress }) => {
    const options = { ...settings, inSample, engine, device, threads, onProgress };
    const drawn = await sampleDiffusion(model, knownAt(panel, t), options);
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

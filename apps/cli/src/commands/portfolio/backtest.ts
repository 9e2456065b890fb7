import { basename, resolve } from 'node:path';
import { loadDenoiser, openModel, planBacktests } from '@factorlab/study';
import { backtestStudySettings, defaultOf, unusedIf } from '@factorlab/study/settings';
import { findings, measuresTable } from '../../reports/portfolio/backtest.js';
import { tableText } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { readingFor, readPanelOf } from '../../shell/panel.js';
import { runCommand, studyOptions } from '../../shell/run.js';
import { refuseUnusedFlags } from '../../shell/unused.js';
import { readLimitsOf } from './limits.js';
import type { BacktestFlags } from './settings.js';

export async function backtest(call: Call<BacktestFlags, 'file'>): Promise<Outcome> {
  const { settings, typed } = call;
  const paths = [...new Set([settings.model ?? []].flat().map((path) => resolve(path)))];
  refuseUnusedFlags(call, unusedIf(paths.length === 0, ['denoiser'], 'without `model`'));
  const denoiser = (await loadDenoiser(settings.denoiser))?.value;
  const models = await Promise.all(
    paths.map(async (path) => ({ model: await openModel(path, denoiser), label: basename(path) })),
  );
  const limits = await readLimitsOf(settings);
  const panel = await readPanelOf(
    call,
    call.args.file,
    models.length > 0
      ? readingFor(
          call,
          models.map(({ model }) => model),
        )
      : {},
  );

  const options = { ...studyOptions(call, backtestStudySettings), ...limits, models };
  // A record lists the default window too, which is no request to wait for it.
  if (!typed.window && settings.window === defaultOf(backtestStudySettings, 'window')) delete options.window;
  return runCommand(call, await planBacktests(panel, options), (summary) =>
    [tableText(measuresTable(summary)), '', ...findings(summary)].join('\n'),
  );
}

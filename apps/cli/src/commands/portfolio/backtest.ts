import { basename, resolve } from 'node:path';
import { pickSettings } from '@factorlab/core';
import { readLimits } from '@factorlab/data';
import { limitFiles, readLimitsSettings } from '@factorlab/data/settings';
import { loadDenoiser, openModel, planBacktests } from '@factorlab/study';
import { backtestStudySettings, refuseUnused, unusedIf } from '@factorlab/study/settings';
import { findings, measuresTable } from '../../reports/portfolio/backtest.js';
import { tableText } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { readingFor, readPanelOf } from '../../shell/panel.js';
import { optionsFor, runCommand } from '../../shell/run.js';
import type { BacktestFlags } from './settings.js';

export async function backtest(call: Call<BacktestFlags, 'file'>): Promise<Outcome> {
  const { command, settings, typed } = call;
  const paths = [...new Set([settings.model ?? []].flat().map((path) => resolve(path)))];
  refuseUnused(command.settings, typed, unusedIf(paths.length === 0, ['denoiser'], 'without `model`'));
  const denoiser = (await loadDenoiser(settings.denoiser))?.value;
  const models = await Promise.all(
    paths.map(async (path) => ({ model: await openModel(path, denoiser), label: basename(path) })),
  );
  const limits = await readLimits(
    pickSettings(limitFiles, settings),
    pickSettings(readLimitsSettings, settings),
  );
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

  const options = { ...optionsFor(call, backtestStudySettings), ...limits, models };
  // A record lists the default window too, which is no request to wait for it.
  if (!typed.window && settings.window === backtestStudySettings.shape.window.parse(undefined))
    delete options.window;
  return runCommand(call, await planBacktests(panel, options), (summary) =>
    [tableText(measuresTable(summary)), '', ...findings(summary)].join('\n'),
  );
}

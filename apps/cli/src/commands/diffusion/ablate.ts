import { pickSettings } from '@factorlab/core';
import { simulateMarket } from '@factorlab/data';
import { simulateSettings } from '@factorlab/data/settings';
import { planAblation, type AblationSummary } from '@factorlab/study';
import { ablationSettings } from '@factorlab/study/settings';
import type { z } from 'zod';
import { findings, portfolioTable } from '../../reports/ablation/findings.js';
import { tableText } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { readPanelOf } from '../../shell/panel.js';
import { runCommand, studyOptions } from '../../shell/run.js';
import { DEMO_STEPS, type ablateFlags, type demoFlags } from './settings.js';

const describe = (summary: AblationSummary) =>
  [tableText(portfolioTable(summary)), '', ...findings(summary)].join('\n');

export async function ablate(call: Call<z.output<typeof ablateFlags>, 'panel'>): Promise<Outcome> {
  const panel = await readPanelOf(call, call.args.panel, { derive: true });
  return runCommand(call, await planAblation(panel, studyOptions(call, ablationSettings)), describe);
}

export async function demo(call: Call<z.output<typeof demoFlags>>): Promise<Outcome> {
  const { epochs, assets, factors, compareSparsity } = call.settings;
  const { panel, truth } = simulateMarket(pickSettings(simulateSettings, call.settings));
  const study = await planAblation(
    { ...panel, source: { returns: 'excess' } },
    {
      ...{
        factors,
        compareSparsity,
        assets,
        draws: 2 * assets,
        steps: epochs === undefined ? DEMO_STEPS : undefined,
      },
      ...studyOptions(call, ablationSettings),
      truth: (formed) => truth(panel.dates.indexOf(formed)),
    },
  );
  return runCommand(call, study, describe);
}

import { curveSettings } from '@factorlab/sdf/settings';
import { planSdfCurve } from '@factorlab/study/sdf';
import { curveFindings, curveTable } from '../../reports/sdf/curve-text.js';
import { tableText } from '../../reports/table.js';
import type { Outcome } from '../../shell/command.js';
import { readPanelOf } from '../../shell/panel.js';
import { runCommand, studyOptions } from '../../shell/run.js';
import { rateUnits, readReferences } from './references.js';
import type { CurveCall } from './settings.js';

export async function runCurve(call: CurveCall): Promise<Outcome> {
  const { settings } = call;
  const panel = await readPanelOf(call, call.args.panel, {
    derive: 'unless wide returns',
    ...rateUnits(settings),
  });
  const options = {
    ...studyOptions(call, curveSettings),
    assets: settings.assets,
    ...(await readReferences(call)),
  };
  return runCommand(call, planSdfCurve(panel, options), (summary) =>
    [tableText(curveTable(summary)), ...curveFindings(summary)].join('\n\n'),
  );
}

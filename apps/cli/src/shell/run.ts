// From a command's call to a study in its folder, and back to what is printed.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pickSettings } from '@factorlab/core';
import { readSettings } from '@factorlab/data/settings';
import {
  describeStatus,
  runStudy,
  statusOf,
  type Run,
  type RunFolder,
  type Study,
} from '@factorlab/study/runs';
import { omit, placementSettings, slurmSettings, type Unused } from '@factorlab/study/settings';
import { z } from 'zod';
import type { Call, Outcome } from './command.js';
import { note, withProgress } from './terminal.js';
import { refuseUnusedFlags } from './unused.js';

/** Settings that may name files. A record has their full paths, so that it repeats from any folder. */
const PATHS = [
  ...['mean', 'covariance', 'scenarios', 'bounds', 'groups', 'groupLimits', 'held', 'model'],
  ...['returns', 'riskFree', 'characteristics', 'benchmarks', 'testAssets', 'testRiskFree'],
  ...['forecasts', 'history', 'orders', 'denoiser'],
];
/** Settings that act only through the data, which are hashed as read. */
const READING = Object.keys(omit(readSettings.shape, ['date', 'units', 'periodsPerYear']));

function fullPath(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fullPath);
  return typeof value === 'string' && existsSync(value) ? resolve(value) : value;
}

/** What the call adds to a study's own settings. Where a run is stored or queued is no part of its record. */
function inputsOf({ settings }: Call<object>, { schema }: Study<object>) {
  const inputs = Object.entries(
    omit(settings, ['out', ...Object.keys({ ...slurmSettings.shape, ...schema.shape })]),
  );
  const isPath = (name: string, value: unknown) =>
    PATHS.includes(name) && (name !== 'characteristics' || String(value).includes('.'));
  return Object.fromEntries(
    inputs.map(([name, value]) => [name, isPath(name, value) ? fullPath(value) : value]),
  );
}

/** The call's options for a study whose own settings are those of `schema`. */
export const studyOptions = <Schema extends z.ZodObject, Settings extends object>(
  call: Call<Settings>,
  schema: Schema,
) => ({
  ...pickSettings(schema, call.given),
  ...pickSettings(placementSettings, call.settings),
  onNote: note,
});

export async function runCommand<Summary extends object>(
  call: Call<object>,
  study: Study<Summary>,
  describe: (summary: Summary) => string,
): Promise<Outcome> {
  const { command, args } = call;
  refuseUnusedFlags(call, study.unused);
  const recorded = {
    ...study,
    command: command.name,
    arguments: Object.fromEntries(Object.entries(args).map(([name, path]) => [name, resolve(path)])),
    inputs: inputsOf(call, study),
  };
  async function onFinish(folder: RunFolder) {
    if (command.report)
      await (await import('../reports/page.js')).writeReport(folder, await command.report(folder));
  }
  const { folder, summary } = await withProgress((onProgress) =>
    runStudy(recorded, {
      ...pickSettings(placementSettings, call.settings),
      onProgress,
      onNote: note,
      onFinish,
    }),
  );
  if (!summary) return describeStatus(folder, await statusOf(folder));
  const where = command.report ? `Report: ${folder.file('report.html')}` : `Results: ${folder.path}`;
  return { summary, text: `${describe(summary)}\n\n${where}` };
}

export interface RunPlan {
  dataHash: string;
  files?: string[];
  /** Settings that the command has resolved further, such as from a preset. */
  settings?: object;
  unused?: Unused;
}

/** Runs a command that is no library's study. `work` gives nothing while some of its cells are in a queue. */
export function inRunFolder(
  call: Call<object>,
  plan: RunPlan,
  work: (run: Run) => Promise<Outcome | undefined>,
): Promise<Outcome> {
  const { shape } = call.command.settings;
  // What a command resolves itself is no path, as when `model` is a kind of forecast.
  const inputs = [...READING, ...PATHS.filter((name) => !(name in (plan.settings ?? {})))];
  const schema = z.object(omit(shape, [...inputs, ...Object.keys(placementSettings.shape)]));
  let text = '';
  const study: Study<object> = {
    ...{ files: [], unused: {}, ...plan, schema },
    command: call.command.name,
    settings: pickSettings(schema, { ...call.settings, ...plan.settings }),
    given: call.given,
    usesDevice: 'device' in shape,
    async work(run) {
      const outcome = await work(run);
      text = outcome?.text ?? '';
      return outcome?.summary;
    },
  };
  return runCommand(call, study, () => text);
}

// The life of a run: claim a folder, record the settings, do the work, write the summary and the report.
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError, quoteNames } from '@factorlab/core';
import type { EngineOptions } from '@factorlab/tensor/settings';
import type { Call, Outcome } from './shell/command.js';
import { hashOf } from './hash.js';
import { takeLock } from './lock.js';
import { CHECKSUMS, parquetName, RunFolder } from './run-folder.js';
import { RUN_FORMAT } from './run-record.js';
import { Queued, slurmSettingsOf, takeOver } from './slurm/queue.js';
import { describeStatus, statusOf, waitForCells } from './slurm/status.js';
import { note } from './shell/terminal.js';
import { version } from './shell/version.js';

const USUAL_FILES = [
  'summary.json',
  'returns.csv',
  'weights.csv',
  'report.html',
  'figures',
  'cells',
  'slurm',
  CHECKSUMS,
];
/** These say where a run happens, not what it is, so a run may resume with other values. */
const PLACEMENT = ['out', 'parquet', 'threads', 'device', 'engine'];

export interface RunPlan {
  /** Of the data as read, so that a changed file makes a different run. */
  dataHash: string;
  /** What the run writes besides the usual files. */
  files?: string[];
  /** Settings that the command has resolved further, such as from a preset. */
  settings?: object;
}

const without = (record: object, names: string[]) =>
  Object.fromEntries(Object.entries(record).filter(([name]) => !names.includes(name)));

/** Results are never overwritten, unless by the very run that made them. */
async function checkFree(folder: RunFolder, id: string, settings: Record<string, unknown>, files: string[]) {
  const earlier = folder.has('run.json') ? await folder.record() : undefined;
  if (earlier?.id === id) return;
  const theirs = Array.isArray(earlier?.files) ? earlier.files.map(String) : [];
  const names = [...USUAL_FILES, ...files, ...theirs].flatMap((name) => [name, parquetName(name)]);
  const taken = [...new Set(names)].filter((name) => folder.has(name));
  if (taken.length === 0) return;

  const changed = Object.keys({ ...earlier?.settings, ...settings }).filter(
    (name) => !PLACEMENT.includes(name) && hashOf(earlier?.settings[name]) !== hashOf(settings[name]),
  );
  const difference =
    changed.length > 3 ? 'other settings' : changed.map((name) => `another \`${name}\``).join(', ');
  const holds = earlier
    ? `a different run ("${earlier.command}" with ${difference || 'other data'})`
    : quoteNames(taken);
  throw new InputError(`${JSON.stringify(folder.path)} already holds ${holds}. Set \`out\` to a new folder.`);
}

async function findDevice(flags: EngineOptions): Promise<string> {
  if (!flags.device) return 'cpu';
  const { resolveDevice } = await import('@factorlab/tensor/devices');
  const { engine, device } = await resolveDevice(flags);
  note(`Device: ${device} (${engine}).`);
  return device;
}

/** Does `work` in the run's folder. The same call again resumes there, and any other call is refused. */
export async function inRunFolder(
  call: Call<{ out?: string; parquet?: boolean } & EngineOptions>,
  plan: RunPlan,
  work: (folder: RunFolder) => Promise<Outcome>,
): Promise<Outcome> {
  const { command, args, settings: flags } = call;
  const { dataHash, files = [], settings: resolved } = plan;
  const slurm = slurmSettingsOf(call);
  const settings = without({ ...flags, ...resolved }, ['out', ...Object.keys(slurm)]);
  const id = hashOf(command.name, without(settings, PLACEMENT), dataHash).slice(0, 16);
  // A cluster's tasks find their own devices, which the machine that submits them need not have.
  const device = slurm.slurm ? flags.device : await findDevice(flags);
  const folder = new RunFolder(
    flags.out ?? join('runs', `${command.name.replace(' ', '-')}-${id.slice(0, 8)}`),
    { ...slurm, device },
    flags.parquet,
  );
  await mkdir(folder.path, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
    throw new InputError(
      `The folder ${JSON.stringify(folder.path)} cannot be made (${cause.code}). Set \`out\` to another.`,
      { cause },
    );
  });

  const unlock = await takeLock(folder.path);
  try {
    await checkFree(folder, id, settings, files);
    await takeOver(folder);
    await folder.writeJson('run.json', {
      ...RUN_FORMAT,
      id,
      command: command.name,
      arguments: Object.fromEntries(Object.entries(args).map(([name, path]) => [name, resolve(path)])),
      settings,
      dataHash,
      files,
      versions: { factorlab: version, node: process.versions.node },
      device,
    });
    const { summary, text } = await work(folder);
    await folder.finish(summary, files);
    if (!command.report) return { summary, text: `${text}\n\nResults: ${folder.path}` };
    const { writeReport } = await import('./reports/page.js');
    return { summary, text: `${text}\n\nReport: ${await writeReport(folder, await command.report(folder))}` };
  } catch (error) {
    if (!(error instanceof Queued)) throw error;
  } finally {
    await unlock();
  }

  // A wait holds no lock, so it can be broken off, and taken up again on another machine.
  if (!slurm.wait) return describeStatus(folder, await statusOf(folder));
  await waitForCells(folder);
  return inRunFolder(call, plan, work);
}

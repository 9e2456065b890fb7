// What a run is, and which folders it may write to.
import { InputError, quoteNames } from '@factorlab/core';
import type { z } from 'zod';
import { hashOf } from '../store/hash.js';
import type { RunRecord } from '../store/record.js';
import { CHECKSUMS, parquetName, type RunFolder } from '../store/run-folder.js';
import { defaultOf, usedSettings, type Unused } from './unused.js';

export interface Identity {
  command: string;
  /** Names the settings that say what the run is. */
  schema: z.ZodObject;
  /** Resolved: with every preset and default applied. */
  settings: object;
  unused: Unused;
  /** The options from which the settings were resolved. */
  given: object;
  /** Settings that list or count cells. A run with more of them may carry on in the same folder. */
  grid?: string[];
  /** Of the data as read, so that a changed file makes a different run. */
  dataHash: string;
  /** What the run writes besides the common files. */
  files: string[];
}

const COMMON_FILES = [
  'summary.json',
  'returns.csv',
  'weights.csv',
  'report.html',
  'figures',
  'cells',
  'slurm',
  CHECKSUMS,
];

export const runId = ({ command, settings, unused, dataHash }: Identity) =>
  hashOf(command, usedSettings(settings, unused), dataHash).slice(0, 16);

/** Whether a grid's list, count or switch asks for all that it did before. */
function covers(now: unknown, before: unknown): boolean {
  if (typeof before === 'number' || typeof before === 'boolean') return Number(now) >= Number(before);
  const listed = [now].flat().map((entry) => hashOf(entry));
  return [before ?? []].flat().every((entry) => listed.includes(hashOf(entry)));
}

/** The settings in which a run differs from the record of an earlier one. */
export function changedSettings(run: Identity, earlier: RunRecord): string[] {
  const [settings, given] = [run.settings, run.given] as Record<string, unknown>[];
  return Object.keys(usedSettings({ ...run.schema.shape, ...settings }, run.unused)).filter((name) => {
    const before = earlier.settings[name];
    if (before !== undefined) return hashOf(before) !== hashOf(settings[name] ?? defaultOf(run.schema, name));
    // The earlier run left it to a default, or did not use it.
    return given[name] !== undefined && settings[name] !== undefined && !earlier.unused?.includes(name);
  });
}

/** Results are never overwritten, unless by the run that made them or by one that extends its grid. */
export function checkFolder(folder: RunFolder, run: Identity, earlier?: RunRecord): void {
  const { command, dataHash, files, grid = [] } = run;
  const settings = run.settings as Record<string, unknown>;
  const changed = (earlier ? changedSettings(run, earlier) : []).filter(
    (name) => !(grid.includes(name) && covers(settings[name], earlier?.settings[name])),
  );
  if (earlier?.command === command && earlier.dataHash === dataHash && changed.length === 0) return;

  const names = [...COMMON_FILES, ...files, ...(earlier?.files ?? [])].flatMap((name) => [
    name,
    parquetName(name),
  ]);
  const taken = [...new Set(names)].filter((name) => folder.has(name));
  if (taken.length === 0) return;
  const difference =
    changed.length > 3 || earlier?.command !== command
      ? 'other settings'
      : changed.map((name) => `another \`${name}\``).join(', ') || 'other data';
  const holds = earlier ? `a different run ("${earlier.command}" with ${difference})` : quoteNames(taken);
  const shrunk = changed.find((name) => grid.includes(name));
  const keep = shrunk ? `, or extend \`${shrunk}\` from ${JSON.stringify(earlier?.settings[shrunk])}` : '';
  throw new InputError(
    `${JSON.stringify(folder.path)} already holds ${holds}. Set \`out\` to a new folder${keep}.`,
  );
}

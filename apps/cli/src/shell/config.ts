import { InputError, parseSettings, suggestName } from '@factorlab/core';
import { parseRecord, readJson, type RunRecord } from '@factorlab/study/runs';
import { z } from 'zod';
import type { Call, Command } from './command.js';
import { fromConfig } from './flags.js';

/** A config file is an object of settings, or the `run.json` of an earlier run. */
async function readConfig(
  path: string,
  command: Command,
): Promise<Pick<RunRecord, 'arguments' | 'settings'> & { isRecord: boolean }> {
  const refuse = (problem: string) => new InputError(`${JSON.stringify(path)} ${problem}`);
  const content = z.record(z.string(), z.unknown()).safeParse(await readJson(path)).data;
  if (!content) throw refuse('must hold a JSON object of settings, such as {"seed": 2}.');
  const config =
    'format' in content
      ? parseRecord(content, path)
      : { command: command.name, arguments: {}, settings: content };
  if (config.command !== command.name)
    throw refuse(`records a run of "${config.command}". Give it to that command.`);
  const known = Object.keys(command.settings.shape);
  const unknown = Object.keys(config.settings).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const remedy = suggestName(unknown, known) || ' Names are in camelCase, as in testMonths.';
    throw refuse(`sets ${JSON.stringify(unknown)}, which "${command.name}" does not take.${remedy}`);
  }
  const settings = Object.entries(config.settings).map(
    ([name, value]) => [name, fromConfig(command.settings.shape[name] as z.ZodType, value)] as const,
  );
  return {
    ...config,
    settings: Object.fromEntries(settings),
    isRecord: 'format' in content,
  };
}

/** Flags win over the config file, which wins over the defaults. */
export async function makeCall(
  command: Command,
  paths: string[],
  flags: object,
  configPath?: string,
): Promise<Call> {
  const config = configPath === undefined ? undefined : await readConfig(configPath, command);
  const args = Object.keys(command.arguments ?? {}).map((name, i) => {
    const path = paths[i] ?? config?.arguments[name];
    if (path === undefined)
      throw new InputError(`Missing ${name.toUpperCase()}. See factorlab ${command.name} --help.`);
    return [name, path] as const;
  });
  const given = { ...config?.settings, ...flags };
  const typed = config?.isRecord ? flags : given;
  return {
    command,
    args: Object.fromEntries(args),
    given,
    typed,
    settings: parseSettings(command.settings, given),
  };
}

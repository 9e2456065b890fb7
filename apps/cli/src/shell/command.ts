import type { RunFolder } from '@factorlab/study/runs';
import type { z } from 'zod';
import type { Page } from '../reports/page.js';

export const EXIT = { wrongInput: 2, failure: 1 };

/** One use of a command. */
export interface Call<Settings = Record<string, unknown>, Argument extends string = string> {
  command: Command;
  args: Record<Argument, string>;
  /** Every setting, with the defaults filled in. */
  settings: Settings;
  /** Only the settings that a flag or the config file gave, for commands with presets. */
  given: Partial<Settings>;
  /** Those that the user wrote. A `run.json` may list settings that had no effect, so its own are left out. */
  typed: Partial<Settings>;
}

export interface Outcome {
  /** What `--json` prints. */
  summary: object;
  /** What a person reads otherwise. */
  text: string;
}

export interface Command {
  /** One word, or a group and a word. */
  name: string;
  description: string;
  /** Paths, in order, each with its description. */
  arguments?: Record<string, string>;
  settings: z.ZodObject;
  run(call: Call): Promise<Outcome>;
  /** Describes the report of a finished run, from the files in its folder alone. */
  report?(folder: RunFolder): Promise<Page>;
}

/** Checks that `run` fits the command's own settings and arguments. */
export function defineCommand<Schema extends z.ZodObject, Argument extends string = never>(
  command: Omit<Command, 'arguments' | 'settings' | 'run'> & {
    arguments?: Record<Argument, string>;
    settings: Schema;
    run(call: Call<z.output<Schema>, Argument>): Promise<Outcome>;
  },
): Command {
  return command;
}

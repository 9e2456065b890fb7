// Joins a command to the parser: its flags, its output and its errors.
import { dirname } from 'node:path';
import { InputError } from '@factorlab/core';
import type { Command as Parser } from 'commander';
import type { z } from 'zod';
import { EXIT, type Command } from './command.js';
import { makeCall } from './config.js';
import { flagOf, isRepeatable, optionsOf } from './flags.js';

function isDenied(error: unknown): boolean {
  const { code = '', path } = Object(error) as NodeJS.ErrnoException;
  return path !== undefined && ['EACCES', 'EPERM', 'EROFS'].includes(code);
}

/** Libraries name a setting in backticks. Here, where there is a flag for it, the message names the flag. */
function explain(error: unknown, command: Command): string {
  if (!(error instanceof Error)) return String(error);
  const { code = '', path } = error as NodeJS.ErrnoException;
  const message = isDenied(error)
    ? `${JSON.stringify(dirname(path!))} cannot be written to (${code}). ${'out' in command.settings.shape ? 'Set `out` to another folder' : 'Copy it to where you can write'}.`
    : error.message;
  return Object.keys(command.settings.shape).reduce(
    (text, name) => text.replaceAll(`\`${name}\``, flagOf(name)),
    message,
  );
}

async function execute(command: Command, parser: Parser): Promise<void> {
  const { json, config, ...flags } = parser.opts<{ json?: boolean; config?: string }>();
  try {
    const { summary, text } = await command.run(await makeCall(command, parser.args, flags, config));
    console.log(json ? JSON.stringify(summary, null, 2) : text);
  } catch (error) {
    console.error(process.env.FACTORLAB_DEBUG ? error : `error: ${explain(error, command)}`);
    process.exitCode = error instanceof InputError || isDenied(error) ? EXIT.wrongInput : EXIT.failure;
  }
}

/** The parser would keep the last value of a flag, and drop the others in silence. */
function refuseRepeats(parser: Parser, { settings }: Command): void {
  const seen = new Set<string>();
  for (const option of parser.options) {
    const name = option.attributeName();
    if (isRepeatable(settings.shape[name] as z.ZodType | undefined)) continue;
    parser.on(`option:${option.name()}`, () => {
      if (seen.has(name))
        parser.error(
          `error: ${flagOf(name)} is given more than once. Keep one, with commas between the values of a list.`,
        );
      seen.add(name);
    });
  }
}

/** `topic` is the parser of the command's first word. */
export function register(topic: Parser, command: Command): void {
  const [, word] = command.name.split(' ');
  const parser = (word ? topic.command(word) : topic).description(command.description);
  // Arguments are optional to the parser because a run's own config file names them.
  for (const [argument, help] of Object.entries(command.arguments ?? {}))
    parser.argument(`[${argument}]`, help);
  for (const option of optionsOf(command.settings)) parser.addOption(option);
  parser
    .option('--config <file>', "JSON file of settings, or a run's run.json")
    .option('--json', 'Print the summary as JSON')
    .action(() => execute(command, parser));
  refuseRepeats(parser, command);
}

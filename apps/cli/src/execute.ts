// Joins a command to the parser: its flags, its output and its errors.
import { InputError } from '@factorlab/core';
import type { Command as Parser } from 'commander';
import { EXIT, type Command } from './command.js';
import { makeCall } from './config.js';
import { flagOf, optionsOf } from './flags.js';

/** Libraries name a setting in backticks. Here, where there is a flag for it, the message names the flag. */
function explain(error: unknown, command: Command): string {
  if (!(error instanceof Error)) return String(error);
  return error.message.replace(/`(\w+)`/g, (whole, name: string) =>
    name in command.settings.shape ? flagOf(name) : whole,
  );
}

async function execute(command: Command, parser: Parser): Promise<void> {
  const { json, config, ...flags } = parser.opts<{ json?: boolean; config?: string }>();
  try {
    const { summary, text } = await command.run(await makeCall(command, parser.args, flags, config));
    console.log(json ? JSON.stringify(summary, null, 2) : text);
  } catch (error) {
    console.error(process.env.FACTORLAB_DEBUG ? error : `error: ${explain(error, command)}`);
    process.exitCode = error instanceof InputError ? EXIT.wrongInput : EXIT.failure;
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
}

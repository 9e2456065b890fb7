import { InputError } from '@factorlab/core';
import { Command as Parser, CommanderError } from 'commander';
import type { Command } from './command.js';
import { commands, groups } from './commands/index.js';
import { makeCall } from './config.js';
import { flagOf, optionsOf } from './flags.js';
import { version } from './version.js';

const EXIT = { wrongInput: 2, failure: 1 };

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

function register(root: Parser, command: Command): void {
  const [name, group] = command.name.split(' ').reverse();
  const parent = group
    ? (root.commands.find((other) => other.name() === group) ??
      root.command(group).description(groups[group]))
    : root;
  const parser = parent.command(name).description(command.description);
  // Arguments are optional to the parser because a run's own config file names them.
  for (const [argument, help] of Object.entries(command.arguments ?? {}))
    parser.argument(`[${argument}]`, help);
  for (const option of optionsOf(command.settings)) parser.addOption(option);
  parser
    .option('--config <file>', "JSON file of settings, or a run's run.json")
    .option('--json', 'Print the summary as JSON')
    .action(() => execute(command, parser));
}

// A reader such as `head` may close the pipe before all is written.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const root = new Parser('factorlab')
  .description('How complex should a factor model be?')
  .version(version)
  .exitOverride();
for (const command of commands) register(root, command);
try {
  await root.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : EXIT.wrongInput;
}

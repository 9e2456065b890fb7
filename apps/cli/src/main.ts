import { CommanderError, Command as Parser } from 'commander';
import { commandsOf, topics } from './commands/index.js';
import { EXIT } from './shell/command.js';
import { version } from './shell/version.js';

process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe before all is written.
  if (code === 'EPIPE') return;
  const cause = code === 'ENOSPC' ? 'the disk is full' : code;
  console.error(
    `error: The output cannot be written (${cause}). Send it elsewhere: the run's own files are kept.`,
  );
  process.exitCode = EXIT.failure;
});

const root = new Parser('factorlab')
  .description('How complex should a factor model be?')
  .version(version)
  .exitOverride();
const typed = process.argv.slice(2).find((word) => Object.hasOwn(topics, word));
for (const [topic, { summary }] of Object.entries(topics)) {
  const parser = root.command(topic).summary(summary).description(summary);
  if (topic !== typed) continue;
  const { register } = await import('./shell/execute.js');
  for (const command of await commandsOf(topic)) register(parser, command);
}
try {
  await root.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : EXIT.wrongInput;
}

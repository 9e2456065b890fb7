// Prints docs/reference.md from the commands' own settings. `npm run docs` builds them and writes the page.
import { format } from 'prettier';
import { commandsOf, topics } from '../apps/cli/dist/commands/index.js';
import { optionsOf } from '../apps/cli/dist/shell/flags.js';

const commands = (await Promise.all(Object.keys(topics).map(commandsOf))).flat();
const item = (name, help) => `- \`${name}\` ${help.replace(/[<*]/g, '\\$&')}`;

function section({ name, description, arguments: paths = {}, settings }) {
  const usage = ['factorlab', name, ...Object.keys(paths).map((path) => path.toUpperCase())].join(' ');
  const items = [
    ...Object.entries(paths).map(([path, help]) => item(path.toUpperCase(), help)),
    ...optionsOf(settings).flatMap((option) => (option.hidden ? [] : item(option.flags, option.description))),
  ];
  return [`## ${name}`, `\`${usage}\`: ${description}.`, items.join('\n')];
}

const page = [
  '# Command reference',
  '<!-- Made by `npm run docs`. Change the settings, not this page. -->',
  'Every command also takes `--config <file>`, `--json` and `--help`. A switch is turned off as `--no-NAME`.\n' +
    '[The command line](cli.md) gives the conventions.',
  commands.map(({ name }) => `[${name}](#${name.replace(' ', '-')})`).join(',\n'),
  ...commands.flatMap(section),
];
process.stdout.write(await format(page.join('\n\n'), { parser: 'markdown' }));

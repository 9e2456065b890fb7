import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { bin, workspace } from './cli.js';

const { path, run, refusal } = workspace();
const inRepository = (name) => fileURLToPath(new URL(`../../../${name}`, import.meta.url));

test('the command reference is up to date, and has the flags that help has', () => {
  const page = readFileSync(inRepository('docs/reference.md'), 'utf8');
  const made = execFileSync(process.execPath, [inRepository('tools/reference.js')], { encoding: 'utf8' });
  expect(page, 'Run `npm run docs`.').toBe(made);
  expect(page.match(/^- `[^`]*` ?([[(].*)?$/gm), 'Flags with no description').toBeNull();
  const listed = page.split('\n## ').find((section) => section.startsWith('sdf curve'));
  const flags = (text) => text.match(/(?<=^(- `| {2}))--[\w-]+/gm);
  expect([...flags(listed), '--config', '--json']).toEqual(flags(run('sdf curve --help').stdout));
});

test('help is the same however it is asked for, and a wrong command is refused', () => {
  expect(run('help ablate').stdout).toContain('--test-months');
  expect(run('help ablate').stdout).toBe(run('ablate --help').stdout);
  expect(refusal('ablat data')).toContain('Did you mean ablate?');
  expect(refusal('portfolio optimise')).toContain('Did you mean optimize?');
});

/** The third-party packages that a command imports. */
function librariesOf(line) {
  const hook = `import { writeSync } from 'node:fs';
    export const load = (url, context, next) => (writeSync(2, url + '\\n'), next(url, context));`;
  writeFileSync(path('hook.mjs'), hook);
  const words = ['--loader', './hook.mjs', bin, ...line.split(' ')];
  const { status, stderr } = spawnSync(process.execPath, words, { cwd: path(), encoding: 'utf8' });
  expect(status, stderr).toBe(0);
  return [...new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))].sort();
}

test('help and the optimiser load no library that they do not use', () => {
  expect(librariesOf('--help')).toEqual(['commander']);
  writeFileSync(path('scenarios.csv'), 'A,B\n0.01,0.02\n0.03,-0.01\n0,0.01\n');
  const loaded = librariesOf('portfolio optimize --scenarios scenarios.csv');
  expect(['@exodus', 'commander', 'fastest-levenshtein', 'udsv', 'zod']).toEqual(
    expect.arrayContaining(loaded),
  );
});

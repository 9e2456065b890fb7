// A user's project: a folder outside the checkout, with none of our configuration.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll } from 'vitest';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), 'factorlab-install-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export const readJson = (...parts) => JSON.parse(readFileSync(join(...parts), 'utf8'));

// `npm run` hands the checkout's .npmrc and programs to its children.
const OURS = /^(npm_(?!config_registry$)|INIT_CWD|NODE_(PATH|ENV)|ONNXRUNTIME_|ORT_|FACTORLAB_)/;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
};

/** What a program prints. It must succeed. */
export async function run(cwd, program, ...args) {
  const { stdout } = await promisify(execFile)(program, args, { cwd, env, maxBuffer: 1 << 26 }).catch(
    (error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    },
  );
  return stdout;
}

let packing;

/** A library's tarball, or with no name the root's. All are packed on the first call. */
export async function tarballOf(name?) {
  const pack = (...flags) => run(root, 'npm', 'pack', ...flags, '--pack-destination', scratch);
  await (packing ??= pack().then(() => pack('--workspace', 'packages')));
  const { version } = readJson(root, 'package.json');
  return join(scratch, `factorlab-${name ? `${name}-` : ''}${version}.tgz`);
}

/** A new project with these packages installed. */
export async function project(name, ...specs) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  await run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...specs);
  return folder;
}

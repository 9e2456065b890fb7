// Puts what npm cannot install for a tarball under that package's dist/node_modules, where only its own code finds it.
// npm runs this before anything is built, so it is JavaScript.
import { execSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const remove = (folder) => rmSync(folder, { recursive: true, force: true });

/** Build state, a second copy of the macOS library, and two Windows GPU libraries that have licences of their own. */
const LEFT_OUT =
  /^(node_modules|\.tsbuildinfo|libonnxruntime\.\d+\.\d+\.\d+\.dylib|DirectML\.dll|dxcompiler\.dll)$/;

function copy(from, to, names) {
  // The CUDA provider, if it has been added here, is larger than all the rest.
  const filter = (path) => !LEFT_OUT.test(basename(path)) && !basename(path).includes('_providers_');
  for (const name of names) cpSync(join(from, name), join(to, name), { recursive: true, filter });
}

/**
 * As a dependency, onnxruntime-node runs a script that fails the whole install unless it can download CUDA code from
 * outside npm. A copy runs no script. It has every platform's library, so a tarball works wherever it was made.
 */
function copyRuntime(modules) {
  const [from, to] = [join(root, 'node_modules/onnxruntime-node'), join(modules, 'onnxruntime-node')];
  copy(from, to, ['README.md', 'bin', 'dist', 'script']);
  copy(join(root, 'tools/licences/onnxruntime'), to, ['LICENSE', 'ThirdPartyNotices.txt']);
  writeFileSync(join(to, 'package.json'), JSON.stringify({ ...manifestOf(from), scripts: {} }, null, 2));
}

function prepareRoot() {
  // In a checkout, npx prepares the package again for every command.
  if (process.env.npm_command === 'exec' && existsSync(join(root, 'dist'))) return;
  if (!existsSync(join(root, 'node_modules/typescript'))) {
    console.error(
      'factorlab cannot be built without its development dependencies. In a clone, run "npm ci". For a global ' +
        'install from git, run "npm pack URL", then "npm install --global" on the tarball.',
    );
    process.exit(1);
  }
  execSync('npm run build', { cwd: root, stdio: ['ignore', process.stderr, 'inherit'] });
  const modules = join(root, 'dist/node_modules');
  remove(modules);
  for (const workspace of [
    'apps/cli',
    ...readdirSync(join(root, 'packages')).map((name) => `packages/${name}`),
  ]) {
    const folder = join(root, workspace);
    if (!existsSync(join(folder, 'package.json'))) continue;
    const { name, files } = manifestOf(folder);
    const included = files.filter((pattern) => !pattern.startsWith('!'));
    copy(folder, join(modules, name), ['package.json', 'LICENSE', 'README.md', ...included]);
  }
  copyRuntime(modules);
}

const tensorModules = join(root, 'packages/tensor/dist/node_modules');
const steps = {
  root: prepareRoot,
  tensor: () => copyRuntime(tensorModules),
  'after-tensor': () => remove(tensorModules),
};
steps[process.argv[2]]();

// The promises of docs/installing.md. Run these with `npm run test:install`: they need the npm registry.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { project, readJson, root, run, scratch, tarballOf } from './consumer.js';

const LIBRARIES = {
  core: [],
  data: ['core'],
  portfolio: ['core'],
  tensor: ['core'],
  diffusion: ['core', 'tensor'],
  sdf: ['core', 'tensor'],
  forecast: ['core', 'tensor'],
  study: ['core', 'data', 'tensor', 'diffusion', 'sdf', 'portfolio', 'forecast'],
};
const DEMO =
  'demo --assets 12 --months 40 --characteristics 10 --factors 1,3 --steps 20 --width 8 --depth 1 --test-months 4 --sampling-steps 2 --no-compare-sparsity --json';
const STRICT = '--strict --noEmit --module nodenext --skipDefaultLibCheck';

const otherNode = process.env.FACTORLAB_OTHER_NODE;
if (!otherNode) console.warn('Only this Node is tested. Set FACTORLAB_OTHER_NODE to the path of a second.');
const nodes = [process.execPath, ...(otherNode ? [otherNode] : [])];

const filesIn = (folder) => readdirSync(folder, { recursive: true });

/** With no install script, nothing can be fetched from outside the registry. */
function expectNoScripts(folder) {
  const installed = Object.entries(readJson(folder, 'package-lock.json').packages);
  expect(installed.filter(([, { hasInstallScript }]) => hasInstallScript)).toEqual([]);
}

async function expectWholeRuntime(owner) {
  const runtime = join(owner, 'dist/node_modules/onnxruntime-node');
  const platforms = ['linux/x64', 'linux/arm64', 'darwin/arm64', 'win32/x64', 'win32/arm64'];
  const library = {
    linux: 'libonnxruntime.so.1',
    darwin: 'libonnxruntime.1.dylib',
    win32: 'onnxruntime.dll',
  };
  expect(filesIn(runtime)).toEqual(
    expect.arrayContaining([
      'LICENSE',
      'ThirdPartyNotices.txt',
      ...platforms.map((platform) => `bin/napi-v6/${platform}/onnxruntime_binding.node`),
      ...platforms.map((platform) => `bin/napi-v6/${platform}/${library[platform.split('/')[0]]}`),
    ]),
  );
  // The script that adds CUDA finds all that it imports. Told to skip, it then downloads nothing.
  const skip = "process.env.ONNXRUNTIME_NODE_INSTALL = 'skip'; require('./script/install.js')";
  await run(runtime, process.execPath, '--eval', skip);
}

async function expectDemo(folder, out, ...command) {
  const { strategies } = JSON.parse(await run(folder, ...command, ...DEMO.split(' '), '--out', out));
  expect(strategies.find(({ name }) => name === 'diffusion-k3').volatility).toBeGreaterThan(0);
  expect(readJson(out, 'run.json').settings.engine).toBe('onnx');
  expect(readFileSync(join(out, 'report.html'), 'utf8')).toContain('<svg');
}

async function expectCommand(folder) {
  expectNoScripts(folder);
  await expectWholeRuntime(join(folder, 'node_modules/factorlab'));
  for (const [i, node] of nodes.entries())
    await expectDemo(folder, join(folder, `demo-${i}`), node, 'node_modules/.bin/factorlab');
}

test('the root declares what its workspaces depend on, since npm reads only the root', () => {
  const wanted = ['apps/cli', ...Object.keys(LIBRARIES).map((name) => `packages/${name}`)]
    .flatMap((folder) => Object.entries(readJson(root, folder, 'package.json').dependencies))
    .filter(([name]) => !name.startsWith('@factorlab/'));
  expect(new Set(Object.entries(readJson(root, 'package.json').dependencies).map(String))).toEqual(
    new Set(wanted.map(String)),
  );
  expect(readdirSync(join(root, 'packages')).sort()).toEqual(Object.keys(LIBRARIES).sort());
  const tensor = readJson(root, 'packages/tensor/package.json');
  expect(tensor.dependencies['onnxruntime-common']).toBe(tensor.devDependencies['onnxruntime-node']);
});

test('the lock file names no registry', () => {
  expect(readFileSync(join(root, 'package-lock.json'), 'utf8')).not.toMatch(/"resolved": "\w+:/);
});

describe.concurrent('installing', { timeout: 600_000 }, () => {
  test('a git URL gives the command', async () => {
    // A repository of the files as they are now, whether or not they are committed.
    const repository = join(scratch, 'factorlab.git');
    const git = (...args) => run(root, 'git', '--git-dir', repository, '--work-tree', root, ...args);
    await run(scratch, 'git', 'init', '--bare', repository);
    await git('add', '--all');
    await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message', 'Test');
    await expectCommand(await project('from-git', `git+${pathToFileURL(repository)}`));
  });

  test('the root tarball gives the command', async () => {
    await expectCommand(await project('from-tarball', await tarballOf()));
  });

  test('npx finds the command in a checkout', () =>
    expectDemo(root, join(scratch, 'checkout-demo'), 'npx', 'factorlab'));

  test.for(Object.keys(LIBRARIES))('%s needs only its own siblings', async (name) => {
    const tarballs = await Promise.all([name, ...LIBRARIES[name]].map(tarballOf));
    // Only `@factorlab/core/arrow` needs this optional peer.
    const peers =
      name === 'core' ? [`apache-arrow@${readJson(root, 'package.json').dependencies['apache-arrow']}`] : [];
    const folder = await project(name, ...tarballs, ...peers);
    const installed = join(folder, 'node_modules/@factorlab', name);
    expectNoScripts(folder);
    expect(readFileSync(join(installed, 'LICENSE'), 'utf8')).toBe(
      readFileSync(join(root, 'LICENSE'), 'utf8'),
    );
    if (name === 'portfolio') expect(existsSync(join(folder, 'node_modules/apache-arrow'))).toBe(false);
    if (name === 'tensor') await expectWholeRuntime(installed);
    if (name === 'core' || name === 'portfolio')
      expect(filesIn(folder).filter((file) => /\.(node|so[.\d]*|dylib|dll)$/.test(file))).toEqual([]);

    const readme = readFileSync(join(installed, 'README.md'), 'utf8');
    const examples = [...readme.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
    expect(examples).not.toEqual([]);
    for (const code of examples) {
      writeFileSync(join(folder, 'example.js'), code);
      for (const node of nodes)
        expect(await run(folder, node, 'example.js')).toMatch(/^(?!.*(NaN|undefined)).*\d/s);
    }

    // Library checks are on, so a declaration that names a missing type is an error and not a silent `any`.
    const entries = Object.keys(readJson(installed, 'package.json').exports);
    const imports = entries.map(
      (entry, i) => `export * as m${i} from '@factorlab/${name}${entry.slice(1)}';`,
    );
    writeFileSync(join(folder, 'types.ts'), imports.join('\n'));
    const tsc = [join(root, 'node_modules/typescript/bin/tsc'), ...STRICT.split(' '), 'types.ts'];
    const printed = await run(folder, process.execPath, ...tsc).catch((error) => {
      expect(error.message).toContain('error TS');
      return error.message;
    });
    // TensorFlow.js's own declarations clash with this TypeScript's.
    const isTheirs = (line) =>
      ['tensor', 'diffusion', 'study'].includes(name) && /^node_modules\/(@tensorflow|@webgpu)\//.test(line);
    expect(printed.split('\n').filter((line) => line.includes('error TS') && !isTheirs(line))).toEqual([]);
  });
});

test('packing leaves the checkout on its own ONNX Runtime', () => {
  expect(existsSync(join(root, 'packages/tensor/dist/node_modules'))).toBe(false);
});

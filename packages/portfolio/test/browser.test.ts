import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import * as core from '@factorlab/core';
import * as portfolio from '@factorlab/portfolio';
import { build } from 'rolldown';
import { expect, test } from 'vitest';

const IMPORT = /import (\{[^}]*\}) from '@factorlab\/(\w+)';/g;

/** What a script logs, as JSON, when it is bundled for a browser and run with no global but `console`. */
async function inBrowser(script: string) {
  const entry = fileURLToPath(new URL('example.js', import.meta.url));
  const imports = (script.match(IMPORT) ?? []).join('\n');
  const source = `${imports}\nglobalThis.done = (async () => { ${script.replace(IMPORT, '')} })();`;
  const { output } = await build({
    input: entry,
    platform: 'browser',
    write: false,
    output: { format: 'iife' },
    plugins: [
      {
        name: 'example',
        resolveId: (id) => (id === entry ? id : null),
        load: (id) => (id === entry ? source : null),
      },
    ],
    onLog: (_, log) => expect.fail(log.message),
  });
  expect(output[0].code).not.toMatch(/["']node:|apache-arrow/);
  const logs: string[] = [];
  const context = {
    console: { log: (...values: unknown[]) => logs.push(JSON.stringify(values)) },
    done: undefined,
  };
  runInNewContext(output[0].code, context);
  await context.done;
  return logs;
}

async function onNode(script: string) {
  const logs: string[] = [];
  const console = { log: (...values: unknown[]) => logs.push(JSON.stringify(values)) };
  const body = `return (async () => { ${script.replace(IMPORT, 'const $1 = packages.$2;')} })();`;
  await new Function('packages', 'console', body)({ core, portfolio }, console);
  return logs;
}

const examples = ['../README.md', '../../core/README.md'].flatMap((path) =>
  [...readFileSync(new URL(path, import.meta.url), 'utf8').matchAll(/```js\n(.*?)```/gs)].map(
    ([, code]) => code,
  ),
);
const platformCode = `
  import { factorAlpha, Random } from '@factorlab/core';
  const random = new Random(7, 'größe 📈', 3);
  console.log(random.normals(5000), factorAlpha(random.normals(30), [random.normals(30)]));`;

test.each([...examples, platformCode])(
  'example %# gives the same output in a browser bundle',
  async (script) => {
    const expected = await onNode(script);
    expect(expected.length).toBeGreaterThan(0);
    expect(await inBrowser(script)).toEqual(expected);
  },
);

test('CVaR in a browser without HiGHS says how to supply it', async () => {
  const script = `import { minCvar } from '@factorlab/portfolio'; await minCvar({ ids: ['A'], scenarios: [0, 1] });`;
  await expect(inBrowser(script)).rejects.toThrow('import map');
});

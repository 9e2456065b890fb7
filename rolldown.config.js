// Node takes about half a millisecond to load each module, so a package's entries are bundles of what tsc has built.
// Its dependencies stay apart. tensor and study are left as they are, since they start processes by their files' paths.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { defineConfig } from 'rolldown';

const BUNDLED = ['core', 'data', 'portfolio', 'diffusion', 'sdf', 'forecast'];

function bundleOf(name) {
  const folder = join(import.meta.dirname, 'packages', name);
  const { exports } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const entries = Object.values(exports).map((entry) => [
    basename(entry.default, '.js'),
    join(folder, entry.types.replace(/\.d\.ts$/, '.js')),
  ]);
  return {
    input: Object.fromEntries(entries),
    external: /^[\w@#](?!:)/,
    output: { dir: join(folder, 'dist/bundle'), cleanDir: true },
  };
}

// Run in a package's folder, it bundles that package alone.
const here = BUNDLED.filter((name) => process.cwd() === join(import.meta.dirname, 'packages', name));

export default defineConfig((here.length > 0 ? here : BUNDLED).map(bundleOf));

import { configDefaults, defineConfig } from 'vitest/config';

/** The slowest suites, which `npm run check` leaves to `npm test`. */
const SLOW = [
  'apps/cli/test/{ablate,browser,doctor,faults,files,forecast-published,memory,repeat,resume,slurm}.test.ts',
  'packages/diffusion/test/{parity,recovery}.test.ts',
];

export default defineConfig(({ mode }) => ({
  test: {
    // Packing changes the built files for a while, so the tests of installing run apart from the rest.
    include: [mode === 'install' ? 'tools/test/install.test.ts' : '{packages,apps}/*/test/**/*.test.ts'],
    exclude: [...configDefaults.exclude, ...(mode === 'quick' ? SLOW : [])],
    maxConcurrency: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Sibling packages load from their built files, as they do for users, and at Node's own speed.
    server: { deps: { external: [/\/packages\/[^/]+\/dist\//] } },
  },
}));

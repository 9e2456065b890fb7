import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{packages,apps}/*/test/**/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Sibling packages load from their built files, as they do for users, and at Node's own speed.
    server: { deps: { external: [/\/packages\/[^/]+\/dist\//] } },
  },
});

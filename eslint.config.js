import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** What each library may import. The CLI, the tools and all tests may import any package. */
const mayImport = {
  core: [],
  data: ['core'],
  tensor: ['core'],
  portfolio: ['core'],
  diffusion: ['core', 'tensor'],
  sdf: ['core', 'tensor'],
  forecast: ['core', 'tensor'],
  study: ['core', 'data', 'tensor', 'diffusion', 'sdf', 'portfolio', 'forecast'],
  cli: ['*'],
  tools: ['*'],
};

const depConstraints = Object.entries(mayImport).map(([name, allowed]) => ({
  sourceTag: `scope:${name}`,
  onlyDependOnLibsWithTags: allowed.map((other) => `scope:${other}`),
  bannedExternalImports:
    name === 'tensor' ? [] : ['onnxruntime-*', '@tensorflow/*', ...(name === 'data' ? [] : ['@duckdb/*'])],
}));

export default defineConfig(
  { ignores: ['**/dist/', 'runs/'] },
  js.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  { files: ['**/test/**/*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['**/src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints, allow: ['#platform'], checkDynamicDependenciesExceptions: ['@factorlab/*'] },
      ],
    },
  },
  { files: ['packages/*/src/**/*.ts'], rules: { 'no-console': 'error' } },
);

#!/usr/bin/env node
// The root package's command. A checkout runs its own build, and an installed tarball the copy that pack.js made.
import { existsSync } from 'node:fs';

const workspace = new URL('../apps/cli/bin/factorlab.js', import.meta.url);
await import(existsSync(workspace) ? workspace : '../dist/node_modules/@factorlab/cli/bin/factorlab.js');

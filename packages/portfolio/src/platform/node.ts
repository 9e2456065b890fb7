// `#platform` on Node, where a solver loads on first use. The `imports` of package.json give others browser.ts.
import { createRequire } from 'node:module';

export { setImmediate as yieldToEventLoop } from 'node:timers/promises';
export const importHighs = (): Promise<{ default: unknown }> => import('highs');
export const loadQuadprog = (): unknown => createRequire(import.meta.url)('quadprog');

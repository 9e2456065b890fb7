// What node.ts exports, without Node.
// @ts-expect-error The package has no types. solvers/quadprog.ts declares them.
import quadprog from 'quadprog';

export const loadQuadprog = (): unknown => quadprog;

/** HiGHS's loader imports `node:module`, which bundlers refuse. So it is left out of the bundle, to an import map. */
export async function importHighs(specifier = 'highs'): Promise<{ default: unknown }> {
  try {
    return (await import(/* @vite-ignore */ /* webpackIgnore: true */ specifier)) as { default: unknown };
  } catch (cause) {
    const remedy =
      'Serve highs.mjs and highs.wasm from highs/build, and map "highs" to the first in an import map.';
    throw new Error(`CVaR needs HiGHS, which did not load. ${remedy}`, { cause });
  }
}

/** Browsers call 50 ms a long task. Yielding more often would be slow, since they delay a nested timer by 4 ms. */
const YIELD_INTERVAL_MS = 50;
let lastYield = 0;

export async function yieldToEventLoop(): Promise<void> {
  if (typeof setTimeout !== 'function' || Date.now() - lastYield < YIELD_INTERVAL_MS) return;
  await new Promise((resolve) => setTimeout(resolve));
  lastYield = Date.now();
}

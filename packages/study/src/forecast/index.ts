export * from './memory.js';
export { runTiming } from './timing.js';

export { fromGoyal } from './goyal.js';
export * from './memory.js';
export { runTiming } from './timing.js';

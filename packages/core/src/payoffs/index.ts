export * from './alpha.js';
export * from './dominance.js';
export * from './hac.js';
export * from './targeting.js';
export * from './utility.js';

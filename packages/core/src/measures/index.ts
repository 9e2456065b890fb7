export { compareSharpe, type SharpeComparison, type SharpeComparisonOptions } from './bootstrap.js';
export { maxDrawdown, performance, type Performance } from './performance.js';
export { expectedShortfall, valueAtRisk } from './tail.js';

export { csvCell } from './csv.js';
export * from './settings.js';
export { simulateMarket, type Market } from './simulate.js';

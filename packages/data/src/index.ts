export { csvCell } from './csv.js';
export { readPanel, type PanelSource } from './read.js';
export { readSettings, simulateSettings, tableSettings } from './settings.js';
export { simulateMarket, type Market } from './simulate.js';
export { readTable, type Table } from './table.js';

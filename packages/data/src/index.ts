export { csvCell } from './csv.js';
export { priceFeatures, writeFeatures, type Features } from './features.js';
export { inspectPanel, type Inspection } from './inspect.js';
export { readPanel, type PanelSource } from './read.js';
export { featureSettings, readSettings, simulateSettings, tableSettings } from './settings.js';
export { simulateMarket, writeMarket, type Market } from './simulate.js';
export { readTable, type Table } from './table.js';
export { writeTable, type Written } from './write.js';

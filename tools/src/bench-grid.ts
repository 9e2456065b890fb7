// The diffusion paper's grid through the command: 13 values of k, 150 months, 200 assets and the default model.
import { printTimings } from './bench.js';
import { commandMs, enterScratchFolder } from './shell.js';

enterScratchFolder();
commandMs('data simulate --assets 200 --months 150 --characteristics 350 --seed 51 --out panel.parquet');
const grid = 'ablate panel.parquet --factors 1,3,6,11,18,30,48,75,115,170,240,300,350';
printTimings([
  {
    work: "the paper's grid, with no validation, as in the paper",
    oursMs: commandMs(`${grid} --validation-months 0`),
  },
  { work: "the paper's grid, choosing k on validation months", oursMs: commandMs(grid) },
]);

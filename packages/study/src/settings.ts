export * from './ablation/settings.js';
export * from './backtest/settings.js';
export * from './common-settings.js';
export * from './executors/slurm/settings.js';
export * from './runs/settings.js';
export * from './runs/unused.js';

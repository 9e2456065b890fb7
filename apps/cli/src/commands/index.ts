// These modules hold settings and little else. Each loads its libraries when it runs, so that help starts fast.
import { dataCommands } from './data.js';
import { diffusionCommands } from './diffusion.js';
import { doctorCommand } from './doctor.js';
import { forecastCommands } from './forecast.js';
import { portfolioCommands } from './portfolio.js';
import { reportCommand } from './report.js';
import { sdfCommands } from './sdf.js';
import { slurmCommand } from './slurm.js';

export const groups: Record<string, string> = {
  data: 'Inspect, simulate and derive panels',
  diffusion: 'Train a diffusion model, and draw scenarios from it',
  portfolio: 'Optimise and backtest portfolios',
  sdf: 'Estimate sparse and dense stochastic discount factors',
  forecast: 'Test complex forecasts against small ones',
  slurm: 'Follow a study that was submitted with --slurm',
};

const studies = [
  ...diffusionCommands,
  ...dataCommands,
  ...portfolioCommands,
  ...sdfCommands,
  ...forecastCommands,
];

export const commands = [...studies, slurmCommand, reportCommand(studies), doctorCommand];

import type { RunFolder } from '@factorlab/study/runs';
import { defineCommand } from '../../shell/command.js';
import { ablateFlags, demoFlags, sampleFlags, trainFlags } from './settings.js';

const panel = 'A panel with characteristics, or prices or returns from which to make them';
const report = async (folder: RunFolder) =>
  (await import('../../reports/ablation/report.js')).ablationReport(folder);

export const diffusionCommands = [
  defineCommand({
    name: 'demo',
    description: 'Run the ablation on a simulated market, whose true moments are known',
    settings: demoFlags,
    run: async (call) => (await import('./ablate.js')).demo(call),
    report,
  }),
  defineCommand({
    name: 'ablate',
    description: 'Compare diffusion portfolios across the number of factors, and with baselines',
    arguments: { panel },
    settings: ablateFlags,
    run: async (call) => (await import('./ablate.js')).ablate(call),
    report,
  }),
  defineCommand({
    name: 'diffusion train',
    description: "Train a model of next period's returns",
    arguments: { panel },
    settings: trainFlags,
    run: async (call) => (await import('./train.js')).train(call),
  }),
  defineCommand({
    name: 'diffusion sample',
    description: "Draw scenarios of next period's returns, with their mean and covariance",
    arguments: { model: "A training run's folder, or a model file", panel },
    settings: sampleFlags,
    run: async (call) => (await import('./sample.js')).sample(call),
  }),
];

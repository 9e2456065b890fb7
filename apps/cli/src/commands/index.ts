// The first words of the commands. Only the one that was typed is loaded, so that the CLI starts fast.
import type { Command } from '../shell/command.js';

const diffusion = async () => (await import('./diffusion/index.js')).diffusionCommands;

export const topics: Record<string, { summary: string; load: () => Promise<Command[]> }> = {
  demo: { summary: 'Try it: an ablation on a simulated market', load: diffusion },
  ablate: { summary: 'Find how many factors a diffusion model of your panel needs', load: diffusion },
  diffusion: { summary: 'Train a diffusion model, and draw scenarios from it', load: diffusion },
  data: {
    summary: 'Inspect, simulate and derive panels',
    load: async () => (await import('./data.js')).dataCommands,
  },
  portfolio: {
    summary: 'Optimise and backtest portfolios',
    load: async () => (await import('./portfolio/index.js')).portfolioCommands,
  },
  sdf: {
    summary: 'Estimate sparse and dense stochastic discount factors',
    load: async () => (await import('./sdf/index.js')).sdfCommands,
  },
  forecast: {
    summary: 'Test complex forecasts against small ones',
    load: async () => (await import('./forecast/index.js')).forecastCommands,
  },
  slurm: {
    summary: 'Follow a study that was submitted with --slurm',
    load: async () => [(await import('./slurm.js')).slurmCommand],
  },
  report: {
    summary: "Redraw a run's report",
    load: async () => [(await import('./report.js')).reportCommand(commandsOf)],
  },
  doctor: {
    summary: 'Check the engines and devices',
    load: async () => [(await import('./doctor.js')).doctorCommand],
  },
};

/** The commands whose first word is `topic`. */
export async function commandsOf(topic: string): Promise<Command[]> {
  const commands = Object.hasOwn(topics, topic) ? await topics[topic].load() : [];
  return commands.filter(({ name }) => name.split(' ')[0] === topic);
}

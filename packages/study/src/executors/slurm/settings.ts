import { z } from 'zod';

const text = (pattern: RegExp, example: string) =>
  z.string().regex(pattern, `expected a value such as ${example}`).optional();

export const slurmSettings = z.object({
  slurm: z
    .boolean()
    .optional()
    .describe('Submit the unfinished cells as a Slurm job array; collect them once all are finished'),
  wait: z.boolean().optional().describe('With --slurm, wait for the cells and collect them'),
  partition: z.string().min(1).optional().describe('Slurm partition'),
  account: z.string().min(1).optional().describe('Slurm account to charge'),
  timeLimit: text(/^(\d+-)?\d+(:\d+){0,2}$/, '90, 2:00:00 or 1-12').describe(
    'Slurm time limit for a cell: minutes, hours:minutes:seconds or days-hours',
  ),
  memory: text(/^\d+[KMGT]?B?$/i, '16G').describe('Memory that Slurm gives a cell, such as 16G'),
  cpus: z.int().min(1).max(256).optional().describe('Cores that Slurm gives a cell (default: 1)'),
  gpus: text(/^([\w.-]+:)?\d+$/, '1 or a100:1').describe(
    'GPUs that Slurm gives a cell, such as 1 or a100:1 (default: 1 with --device cuda, else none)',
  ),
});

export type SlurmSettings = z.output<typeof slurmSettings>;

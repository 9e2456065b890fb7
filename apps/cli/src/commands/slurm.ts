import { InputError } from '@factorlab/core';
import { z } from 'zod';
import { defineCommand } from '../shell/command.js';

export const slurmCommand = defineCommand({
  name: 'slurm status',
  description: "Show each of a study's cells as finished, running, pending or failed",
  arguments: { dir: "The run's folder" },
  settings: z.object({}),
  async run({ args }) {
    const { describeStatus, RunFolder, statusOf } = await import('@factorlab/study/runs');
    const folder = new RunFolder(args.dir);
    await folder.record();
    const cells = await statusOf(folder);
    if (cells.length > 0) return describeStatus(folder, cells);
    throw new InputError(
      `The run in ${JSON.stringify(args.dir)} was never submitted. Add --slurm to its command to submit it.`,
    );
  },
});

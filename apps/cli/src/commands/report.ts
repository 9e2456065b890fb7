import { InputError } from '@factorlab/core';
import { RunFolder } from '@factorlab/study/runs';
import { z } from 'zod';
import { writeReport } from '../reports/page.js';
import { defineCommand, type Command } from '../shell/command.js';

export const reportCommand = (commandsOf: (topic: string) => Promise<Command[]>) =>
  defineCommand({
    name: 'report',
    description: "Redraw a finished run's report",
    arguments: { dir: "The run's folder" },
    settings: z.object({}),
    async run({ args }) {
      const folder = new RunFolder(args.dir);
      const { command } = await folder.record();
      const study = (await commandsOf(command.split(' ')[0])).find(({ name }) => name === command);
      const where = JSON.stringify(args.dir);
      if (!study?.report) throw new InputError(`${where} holds a run of "${command}", which has no report.`);
      if (!folder.has('summary.json')) {
        throw new InputError(`The run in ${where} is unfinished. Run its command again to finish it.`);
      }
      const report = await writeReport(folder, await study.report(folder));
      return {
        summary: { ...(await folder.readJson<object>('summary.json')), report },
        text: `Report: ${report}`,
      };
    },
  });

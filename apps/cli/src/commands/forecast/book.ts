import { mean, pickSettings } from '@factorlab/core';
import { readOrderBook } from '@factorlab/data';
import { readOrderBookSettings } from '@factorlab/data/settings';
import { bookStudy } from '@factorlab/forecast';
import { bookSettings } from '@factorlab/forecast/settings';
import { bookRowCheck } from '@factorlab/study/forecast';
import { writeColumns } from '@factorlab/study/runs';
import { unusedIf } from '@factorlab/study/settings';
import { directionTable, regressionTable, type Summary } from '../../reports/forecast/book.js';
import { errorSaved, lossVerdict, outcome, yours } from '../../reports/forecast/findings.js';
import { fixed, percent } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { inRunFolder } from '../../shell/run.js';
import { planOf } from './input.js';
import type { SettingsOf } from './settings.js';

const isoTime = (time: number) => new Date(time).toISOString();

export async function run(call: Call<SettingsOf<'book'>, 'file'>): Promise<Outcome> {
  const { args, settings } = call;
  const unused = unusedIf(!settings.orders, ['flowWindow'], 'without `orders`');
  const checkRows = bookRowCheck(settings.levels);
  const data = await readOrderBook(args.file, {
    ...pickSettings(readOrderBookSettings, settings),
    checkRows,
  });
  const { times, moves, models, inputs, ...result } = bookStudy(data, pickSettings(bookSettings, settings));
  const plan = { ...planOf(data, ['inputs.csv']), unused };

  return inRunFolder(call, plan, async ({ folder }) => {
    const dates = times.map(isoTime);
    const honest = models
      .filter(({ seesFuture }) => !seesFuture)
      .map(({ name, probabilities: probabilities }) => ({ name, values: probabilities }));
    await writeColumns(folder, 'forecasts.csv', dates, [{ name: 'actual', values: moves }, ...honest]);
    await writeColumns(folder, 'inputs.csv', inputs.times.map(isoTime), inputs.columns);
    const rose = moves.map((move) => (move === 0 ? NaN : Number(move > 0)));
    await folder.writeJson('paths.json', errorSaved(dates, rose, honest[0].values, honest.slice(1)));

    const [own, ...others] = result.comparisons;
    const small = `the small one (the top of the book${data.orders ? ' and the rejected side' : ''})`;
    const [{ meanSize, shareOverFee }] = result.fitted;
    const rises = mean(rose.filter(Number.isFinite));
    const summary: Summary = {
      verdict: [
        `${lossVerdict(own, 'Brier score', 'the complex model (every input)', small)} They called ${percent(models[1].accuracy, 1)} and ${percent(models[0].accuracy, 1)} of the moves, of which ${percent(rises, 1)} were rises.`,
        ...others.map((test) => lossVerdict(test, 'Brier score', yours(test), small)),
        `The small model's fitted move averages ${fixed(meanSize)} basis points in size, against a fee of ${settings.fee}. It is above the fee on ${percent(shareOverFee, 1)} of the test rows.`,
      ],
      ...{
        horizon: settings.horizon,
        fee: settings.fee,
        snapshots: data.book.times.length,
        testRows: times.length,
        ...result,
      },
      models: models.map((model) => ({ ...model, probabilities: undefined })),
    };
    return outcome(summary, directionTable(summary), regressionTable(summary));
  });
}

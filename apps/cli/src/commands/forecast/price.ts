import { resolve } from 'node:path';
import { priceForecasts, type PriceResult } from '@factorlab/forecast';
import type { Call, Outcome } from '../../shell/command.js';
import type { SettingsOf } from './index.js';
import type { Page } from '../../reports/page.js';
import type { RunFolder } from '../../run-folder.js';
import { inRunFolder } from '../../run.js';
import { percent, type Table } from '../../reports/table.js';
import {
  errorSaved,
  figures,
  linesFigure,
  lossVerdict,
  outcome,
  pText,
  writeColumns,
  yours,
  type Point,
} from '../../reports/forecast/findings.js';
import { loadPrices, planOf } from './input.js';
import { priceRoom } from '../../forecast/memory.js';

interface Summary extends Pick<PriceResult, 'comparisons' | 'againstAutoregression'> {
  verdict: string[];
  from: string;
  to: string;
  models: { name: string; rmse: number }[];
}

const errorTable = ({ comparisons }: Summary): Table => ({
  head: ['Model', 'Rows', 'RMSE', 'Random walk', 'p', 'Direction right'],
  rows: comparisons.map(({ name, rows, rmse, smallRmse, pValue, hitRate }) => [
    ...[name, String(rows), figures(rmse, 5), figures(smallRmse, 5), pText(pValue), percent(hitRate, 1)],
  ]),
});

export async function run(call: Call<SettingsOf<'price'>, 'file'>): Promise<Outcome> {
  const { args, settings } = call;
  const data = await loadPrices(args.file, { ...settings, checkRows: priceRoom(settings) });
  const { dates, actual, models, comparisons, againstAutoregression } = priceForecasts(data, settings);
  const plan = planOf(settings, data, [], { history: settings.history.map((path) => resolve(path)) });

  return inRunFolder(call, plan, async (folder) => {
    const [walk, ...rest] = models.map(({ name, forecasts }) => ({ name, values: forecasts }));
    await writeColumns(folder, 'forecasts.csv', dates, [{ name: 'actual', values: actual }, walk, ...rest]);
    const first = data.dates.indexOf(dates[0]);
    const own = (data.forecasts ?? []).map(({ name, values }) => ({
      name,
      values: Array.from(values).slice(first),
    }));
    await folder.writeJson('paths.json', errorSaved(dates, actual, walk.values, [...rest, ...own]));

    const [largest, ...others] = comparisons.slice(rest.length - 1);
    const small = 'the random walk';
    const summary: Summary = {
      verdict: [
        ...others.flatMap((test, m) => [
          lossVerdict(test, 'squared error', yours(test), small),
          lossVerdict(againstAutoregression[m], 'squared error', 'it', againstAutoregression[m].against),
        ]),
        lossVerdict(largest, 'squared error', `the largest autoregression (${largest.name})`, small),
        `Forecasting that the price stays where it is has a root mean square error (RMSE) of ${figures(largest.smallRmse, 5)}.`,
      ],
      ...{ from: dates[0], to: dates[dates.length - 1], comparisons, againstAutoregression },
      models: [
        { name: walk.name, rmse: largest.smallRmse },
        ...comparisons.map(({ name, rmse }) => ({ name, rmse })),
      ],
    };
    return outcome(summary, errorTable(summary));
  });
}

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<Summary>('summary.json');
  const heading = {
    id: 'errors',
    title: 'Squared error saved over the random walk',
    caption: 'A line rises where the model does better.',
  };
  return {
    title: 'Price forecasts',
    lead: summary.verdict,
    sections: [
      {
        heading: `Scores from ${summary.from} to ${summary.to}`,
        text: [
          'Each price is forecast one row ahead. The autoregressions are of log returns, on an expanding window, and forecast no change until they have 20 rows for each coefficient. Each p is from a Diebold-Mariano test against the random walk on the same rows.',
        ],
        tables: [errorTable(summary)],
        figures: [linesFigure(heading, await folder.readJson<Point[]>('paths.json'), 'Running sum', '~s')],
      },
    ],
  };
}

import { pickSettings } from '@factorlab/core';
import { priceForecasts } from '@factorlab/forecast';
import { priceSettings } from '@factorlab/forecast/settings';
import { priceRowCheck } from '@factorlab/study/forecast';
import { writeColumns } from '@factorlab/study/runs';
import { errorSaved, figures, lossVerdict, outcome, yours } from '../../reports/forecast/findings.js';
import { errorTable, type Summary } from '../../reports/forecast/price.js';
import type { Call, Outcome } from '../../shell/command.js';
import { inRunFolder } from '../../shell/run.js';
import { loadPrices, planOf } from './input.js';
import type { SettingsOf } from './settings.js';

export async function run(call: Call<SettingsOf<'price'>, 'file'>): Promise<Outcome> {
  const { settings } = call;
  const data = await loadPrices(call, priceRowCheck(settings.lags));
  const { dates, actual, models, comparisons, againstAutoregression } = priceForecasts(
    data,
    pickSettings(priceSettings, settings),
  );

  return inRunFolder(call, planOf(data), async ({ folder }) => {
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

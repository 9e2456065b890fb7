import { pickSettings } from '@factorlab/core';
import { fairValue } from '@factorlab/forecast';
import { fairValueSettings } from '@factorlab/forecast/settings';
import { fairRowCheck } from '@factorlab/study/forecast';
import { writeColumns, writeReturns } from '@factorlab/study/runs';
import { tradingTable, type Summary } from '../../reports/forecast/fair-value.js';
import { lossVerdict, outcome, runningSums, sharpeVerdict, yours } from '../../reports/forecast/findings.js';
import { fixed } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { inRunFolder } from '../../shell/run.js';
import { withProgress } from '../../shell/terminal.js';
import { loadPrices, onCpu, planOf } from './input.js';
import type { SettingsOf } from './settings.js';

const BARS_SHOWN = 200;

export async function run(call: Call<SettingsOf<'fair'>, 'file'>): Promise<Outcome> {
  const { settings } = call;
  const data = await loadPrices(call, fairRowCheck(settings.lookback));
  const { dates, prices, strategies, comparisons, periodsPerYear } = await withProgress((onProgress) =>
    fairValue(data, {
      ...pickSettings(fairValueSettings, settings),
      onProgress,
    }),
  );
  return inRunFolder(onCpu(call), planOf(data), async ({ folder }) => {
    const levels = [
      { name: 'actual', values: prices },
      ...strategies.map(({ name, fairValues }) => ({ name, values: fairValues })),
    ];
    await writeColumns(folder, 'forecasts.csv', dates, levels);
    await writeReturns(folder, dates, strategies);
    await folder.writeJson('paths.json', {
      earned: runningSums(
        dates,
        strategies.map(({ name, returns }) => ({ name, values: returns })),
      ),
      // The price goes last, so that a filter has one colour in both figures.
      levels: [...levels.slice(1), levels[0]].flatMap(({ name, values }) =>
        dates.slice(0, BARS_SHOWN).map((date, t) => ({ date, model: name, value: values[t] })),
      ),
    });

    const [network, , ...others] = comparisons;
    const small = 'the small one (the linear filter)';
    const verdictOf = (test: typeof network, model: string) => [
      lossVerdict(test, 'LAFO loss', model, small),
      sharpeVerdict(test.sharpe, 'Sharpe ratio after costs', 'it', 'the linear filter'),
    ];
    const winners = strategies.filter(({ mean }) => mean > 0).map(({ name }) => name);
    const summary: Summary = {
      verdict: [
        ...verdictOf(network, 'the complex model (the network)'),
        ...others.flatMap((test) => verdictOf(test, yours(test))),
        `After costs of ${settings.cost} basis points, ${winners.length > 0 ? winners.join(' and ') : 'no filter'} made money out of sample. Sharpe ratios are annualised by ${fixed(periodsPerYear, 0)}.`,
      ],
      ...{ from: dates[0], to: dates[dates.length - 1], cost: settings.cost, periodsPerYear, comparisons },
      strategies: strategies.map((strategy) => ({ ...strategy, fairValues: undefined, returns: undefined })),
    };
    return outcome(summary, tradingTable(summary));
  });
}

import { fairValue, type FairValueResult } from '@factorlab/forecast';
import type { Call, Outcome } from '../../shell/command.js';
import type { SettingsOf } from './index.js';
import type { Page } from '../../reports/page.js';
import type { RunFolder } from '../../run-folder.js';
import { inRunFolder } from '../../run.js';
import { writeReturns } from '../../results.js';
import { fixed, percent, withError, type Table } from '../../reports/table.js';
import { withProgress } from '../../shell/terminal.js';
import {
  comparisonTable,
  figures,
  linesFigure,
  lossVerdict,
  outcome,
  runningSums,
  sharpeVerdict,
  writeColumns,
  yours,
  type Point,
} from '../../reports/forecast/findings.js';
import { loadPrices, onCpu, planOf } from './input.js';
import { fairRoom } from '../../forecast/memory.js';

interface Summary extends Pick<FairValueResult, 'comparisons' | 'periodsPerYear'> {
  verdict: string[];
  from: string;
  to: string;
  cost: number;
  strategies: Omit<FairValueResult['strategies'][number], 'fairValues' | 'returns'>[];
}

const BARS_SHOWN = 200;

const tradingTable = ({ strategies }: Summary): Table => ({
  head: ['Filter', 'Sample', 'LAFO loss', 'Sharpe before costs', 'After costs', 'Turnover', 'Drawdown'],
  rows: strategies.flatMap(({ name, inSample, ...tested }) =>
    Object.entries({ ...(inSample && { in: inSample }), out: tested }).map(([sample, score]) => [
      name,
      sample,
      figures(score.loss),
      fixed(score.grossSharpe),
      withError(score.sharpe, score.sharpeStandardError),
      fixed(score.turnover, 3),
      percent(score.maxDrawdown, 1),
    ]),
  ),
});

export async function run(call: Call<SettingsOf<'fair'>, 'file'>): Promise<Outcome> {
  const { args, settings } = call;
  const data = await loadPrices(args.file, { ...settings, checkRows: fairRoom(settings) });
  const { dates, prices, strategies, comparisons, periodsPerYear } = await withProgress((onProgress) =>
    fairValue(data, { ...settings, onProgress }),
  );
  return inRunFolder(onCpu(call), planOf(settings, data, []), async (folder) => {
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

export async function report(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<Summary>('summary.json');
  const { earned, levels } = await folder.readJson<Record<'earned' | 'levels', Point[]>>('paths.json');
  return {
    title: 'Fair value',
    lead: summary.verdict,
    sections: [
      {
        heading: 'In sample and out',
        text: [
          `The filters are fitted on the earlier bars and tested from ${summary.from} to ${summary.to}. Each sells when the price is far above its fair value, buys when it is far below, and holds until the gap closes. Trades fill at the close of the bar that signals them.`,
          'The LAFO loss is in squared basis points, and turnover is the mean change of position in a bar. Each ± is one standard error.',
        ],
        tables: [tradingTable(summary), comparisonTable(summary.comparisons, 'LAFO loss')],
        figures: [
          linesFigure(
            { id: 'returns', title: 'Returns added up', caption: 'Out of sample, after costs.' },
            earned,
            'Running sum',
            '%',
          ),
          linesFigure(
            { id: 'levels', title: 'The price and its fair values', caption: 'The first test bars.' },
            levels,
            'Price',
            ',~f',
          ),
        ],
      },
    ],
  };
}

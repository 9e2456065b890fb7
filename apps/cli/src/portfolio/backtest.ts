import { compareSharpe, InputError, type Panel } from '@factorlab/core';
import { readLimits } from '@factorlab/data';
import { formationDates, summarise, withOpeningDate } from '@factorlab/portfolio';
import { BACKTEST_FILES, returnsOf, utilityOf, writeBacktests } from '../backtests.js';
import { runCells } from '../cells.js';
import type { Call, Outcome } from '../shell/command.js';
import { USUAL_ASSETS } from '../commands/diffusion/settings.js';
import { hashOf } from '../hash.js';
import { loadPanel, type DataSummary } from '../shell/panel.js';
import type { RunFolder } from '../run-folder.js';
import { inRunFolder } from '../run.js';
import { tableText } from '../reports/table.js';
import { note } from '../shell/terminal.js';
import type { CellData, CellResult, CellSettings } from './cell.js';
import { checkReturnsMatch, chooseLineup, type Lineup } from './lineup.js';
import { requireBacktestRoom } from './memory.js';
import { objectiveOf } from './objective.js';
import { ORDER_COLUMNS } from './orders.js';
import { findings, LATEST_FILE, measuresTable } from '../reports/portfolio/backtest.js';
import type { BacktestFlags } from '../commands/portfolio/settings.js';

type BacktestCall = Call<BacktestFlags, 'file'>;
export type RunSummary = Awaited<ReturnType<typeof runStudy>>;

/** The most history to wait for when the panel is shorter than the default window. */
const SHORT_WINDOW = 12;
const METHOD = 2;

/** The first date to score: after the models' training and, unless `from` says otherwise, after a window of returns. */
function firstScored(panel: Panel, { settings, given }: BacktestCall, { models, estimates }: Lineup) {
  const trainedTo =
    models
      .map(({ model }) => model.training.to)
      .sort()
      .at(-1) ?? '';
  const all = formationDates(panel, settings);
  const formed = all.filter((t) => panel.dates[t] >= trainedTo);
  if (formed.length === 0 || (settings.from !== undefined && formed.length < all.length)) {
    throw new InputError(
      `The model was trained on returns up to ${trainedTo}, so scoring it on ${panel.dates[all[0] + 1]} would use the future. ` +
        'Score only later dates with `from`, or train it with an earlier `to`.',
    );
  }
  if (settings.from !== undefined || !(estimates || given.window)) return panel.dates[formed[0] + 1];

  const firstReturn = panel.returns.findIndex((row) => !row.every(Number.isNaN));
  const history = (t: number) => t + 1 - firstReturn;
  const longest = history(formed[formed.length - 1]);
  const shorter = Math.max(2, Math.min(SHORT_WINDOW, Math.ceil(longest / 2)));
  const wait = given.window || longest >= settings.window ? settings.window : shorter;
  const start = formed.find((t) => history(t) >= wait);
  if (start !== undefined) return panel.dates[start + 1];
  throw new InputError(
    `Too few dates: an estimate waits for ${wait} periods of returns, and only ${longest} come before the last one to score. ` +
      'Lower `window`, give a longer file, or set `from` to start with the history that there is.',
  );
}

/** Only equal weights on all the assets can earn the file's first returns, as nothing is known before them. */
function fromFirstRow(panel: Panel, whole: Panel, { strategies, estimates }: Lineup, from?: string): Panel {
  const opened = withOpeningDate(panel, from);
  const isCut = panel.sections[0].members.length < whole.sections[0].members.length;
  if (
    opened === panel ||
    (!isCut && !estimates && strategies.every(({ strategy }) => strategy === 'equal-weight'))
  )
    return opened;
  note(
    `The returns of ${panel.dates[0]} cannot be scored: the file has no earlier date on which to choose a portfolio.`,
  );
  return panel;
}

async function runStudy(folder: RunFolder, study: CellData, { strategies }: Lineup, data: DataSummary) {
  const { panel, options } = study;
  const cells = strategies.map(({ label, strategy }) => ({ label, settings: { strategy, method: METHOD } }));
  const module = new URL('./cell.js', import.meta.url);
  const finished = await runCells<CellData, CellSettings, CellResult>(folder, {
    ...options,
    module,
    data: study,
    cells,
  });
  const results = finished.map(({ result }, i) => ({ name: cells[i].label, ...result }));
  await writeBacktests(
    folder,
    results.map(({ name, backtest }) => ({ name, ...backtest })),
  );
  const orders = results.flatMap(({ name, latest }) =>
    latest.orders.map((order) => [latest.date, name, ...order]),
  );
  await folder.writeCsv(LATEST_FILE, ['date', 'strategy', ...ORDER_COLUMNS], orders);

  const [first, ...others] = results;
  const { periods } = first.backtest;
  const { gamma, window, buyCost, sellCost, delistingReturn, seed } = options;
  return {
    ...data,
    test: { from: periods[0].earned, to: periods[periods.length - 1].earned, periods: periods.length },
    assets: Math.max(...formationDates(panel, options).map((t) => panel.sections[t].members.length)),
    ...objectiveOf(options),
    ...{ window, buyCost, sellCost, delistingReturn },
    latestDate: first.latest.date,
    strategies: results.map(({ name, backtest }, i) => ({
      name,
      ...summarise(backtest),
      utility: utilityOf(summarise(backtest), gamma),
      cell: finished[i].file,
    })),
    comparisons: others.map((other) => ({
      strategy: other.name,
      baseline: first.name,
      ...compareSharpe(returnsOf(other.backtest), returnsOf(first.backtest), data.periodsPerYear, { seed }),
    })),
  };
}

export async function runBacktests(call: BacktestCall): Promise<Outcome> {
  const { settings } = call;
  const lineup = await chooseLineup(call);
  const { models } = lineup;
  const limits = await readLimits(settings, settings);
  const { whole, dataHash, data, ...loaded } = await loadPanel(call, call.args.file, {
    usualAssets: USUAL_ASSETS,
    ...lineup.reading,
  });
  checkReturnsMatch(call, models, data.returns);
  const panel = fromFirstRow(loaded.panel, whole, lineup, settings.from);
  const from = firstScored(panel, call, lineup);

  const study = { panel, models, options: { ...settings, from, ...limits } };
  const draws = Math.max(0, ...models.map(({ sampling }) => sampling.draws ?? 0));
  requireBacktestRoom(
    panel,
    formationDates(panel, study.options),
    lineup.strategies.map(({ label }) => label),
    { ...settings, draws },
  );
  const plan = {
    dataHash: hashOf(
      dataHash,
      ...(models.length > 0 ? models.map(({ model }) => model.weights) : [undefined]),
      limits,
    ),
    files: [...BACKTEST_FILES, LATEST_FILE],
  };
  // Only a model has a device to find.
  const placed = models.length > 0 ? call : { ...call, settings: { ...settings, device: undefined } };
  return inRunFolder(placed, plan, async (folder) => {
    const summary = await runStudy(folder, study, lineup, data);
    return { summary, text: [tableText(measuresTable(summary)), '', ...findings(summary)].join('\n') };
  });
}

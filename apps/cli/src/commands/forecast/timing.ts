import {
  scoreTiming,
  timingProblem,
  type DrawBatch,
  type TimingProblem,
  type TimingResult,
} from '@factorlab/forecast';
import { runCells } from '../../cells.js';
import type { Call, Outcome } from '../../shell/command.js';
import type { SettingsOf } from './index.js';
import { inRunFolder } from '../../run.js';
import { writeReturns, writeWeightRows } from '../../results.js';
import { fixed } from '../../reports/table.js';
import { lossVerdict, outcome, runningSums, sharpeVerdict, writeColumns, yours } from '../../reports/forecast/findings.js';
import { refuseUnused } from '../../shell/unused.js';
import { loadPredictors, onCpu, planOf } from './input.js';
import { requireTimingRoom } from '../../forecast/memory.js';
import type { DrawRange } from '../../forecast/timing-cell.js';
import { pooledTable, scoreTable, type TimingSummary } from '../../reports/forecast/timing.js';

/** A cell's file holds every forecast on the grid, so draws share one. The split does not depend on the machine. */
function cellsOf(draws: number) {
  const size = Math.ceil(draws / (draws > 200 ? 64 : 16));
  return Array.from({ length: Math.ceil(draws / size) }, (_, i) => {
    const range = { first: i * size, end: Math.min(draws, (i + 1) * size) };
    return { label: `draws-${range.first + 1}-${range.end}`, settings: range };
  });
}

function verdictOf(
  { settings }: TimingProblem,
  { strategies, comparisons: [own, ...others] }: TimingResult,
): string[] {
  const model =
    settings.model === 'rff'
      ? `the complex model (${settings.features} random features)`
      : 'the linear model as set';
  const sharpe = (wanted: string) => fixed(strategies.find(({ name }) => name === wanted)?.sharpe, 4);
  const small = 'the small ridge';
  return [
    `${sharpeVerdict(own.sharpe, 'Sharpe ratio', model, small)} It scored ${sharpe('timing')}, against ${sharpe('small-ridge')} for the small ridge and ${sharpe('buy-and-hold')} for buy-and-hold.`,
    lossVerdict(own, 'squared error', 'it', small),
    ...others.map(
      (test) =>
        `${lossVerdict(test, 'squared error', yours(test), small)} ${sharpeVerdict(test.sharpe, 'Sharpe ratio', 'it', small)}`,
    ),
  ];
}

export async function run(call: Call<SettingsOf<'timing'>, 'file'>): Promise<Outcome> {
  const { settings, given } = call;
  if (settings.model === 'linear') {
    const draws = settings.draws > 1 ? (['draws'] as const) : [];
    refuseUnused(call, ['features', 'featureGrid', 'bandwidth', ...draws], 'on the linear model');
  }
  const { data, scale, lagInflation } = await loadPredictors(call);
  const problem = timingProblem(data, { ...given, units: 'decimal' });
  const { model, features, window, expanding, shrinkage, intercept, draws, cost } = problem.settings;
  const resolved = {
    ...problem.settings,
    units: settings.units,
    lagInflation,
    features: model === 'rff' ? features : undefined,
  };
  // On a cluster, this process only gathers the cells.
  requireTimingRoom(problem, cellsOf(draws).length, settings.slurm ? 0 : settings.threads);

  return inRunFolder(onCpu(call), planOf(settings, data, [], resolved), async (folder) => {
    const cells = await runCells<TimingProblem, DrawRange, DrawBatch>(folder, {
      module: new URL('../../forecast/timing-cell.js', import.meta.url),
      data: problem,
      cells: cellsOf(draws),
      threads: settings.threads,
    });
    const result = await scoreTiming(
      problem,
      cells.map((cell) => cell.result),
    );
    const { dates, strategies, ...tests } = result;
    const { rows, volatility, target } = problem;

    await writeReturns(folder, dates, strategies);
    const held = rows.flatMap((t, i) =>
      strategies.map(({ name, positions }) => [problem.dates[t - 1], name, 'market', positions[i]]),
    );
    await writeWeightRows(folder, held);
    const unscaled = (name: string, scaled: number[]) => ({
      name,
      values: rows.map((t, i) => scale * scaled[i] * volatility[t]),
    });
    await writeColumns(folder, 'forecasts.csv', dates, [
      unscaled(
        'actual',
        rows.map((t) => target[t]),
      ),
      ...strategies
        .filter(({ rSquared }) => rSquared !== null)
        .map(({ name, positions }) => unscaled(name, positions)),
    ]);
    const drawn = strategies
      .filter(({ name }) => ['timing', 'small-ridge', 'buy-and-hold', 'momentum'].includes(name))
      .map(({ name, returns, volatility }) => ({
        name,
        values: returns.map((value) => value / (volatility ?? 0)),
      }));
    await folder.writeJson('paths.json', runningSums(dates, drawn));

    const summary: TimingSummary = {
      verdict: verdictOf(problem, result),
      reading: data.reading,
      predictors: data.predictors.map(({ name }) => name),
      ...{ model, features, window, expanding, shrinkage, intercept, draws, cost },
      ...{ from: dates[0], to: dates[dates.length - 1], periodsPerYear: problem.periodsPerYear },
      strategies: strategies.map((strategy) => ({ ...strategy, positions: undefined, returns: undefined })),
      ...tests,
    };
    const { text } = outcome(summary, scoreTable(summary), ...(draws > 1 ? [pooledTable(summary)] : []));
    return {
      summary,
      text: `${text}\n\n${data.reading} Sharpe ratios are annualised by ${fixed(problem.periodsPerYear, 0)}.`,
    };
  });
}

import { pickSettings } from '@factorlab/core';
import { timingProblem, type TimingProblem, type TimingResult } from '@factorlab/forecast';
import { timingSettings } from '@factorlab/forecast/settings';
import { requireTimingMemory, runTiming } from '@factorlab/study/forecast';
import { writeColumns, writeReturns, writeWeightRows } from '@factorlab/study/runs';
import { unusedIf } from '@factorlab/study/settings';
import { lossVerdict, outcome, runningSums, sharpeVerdict, yours } from '../../reports/forecast/findings.js';
import { pooledTable, scoreTable, type TimingSummary } from '../../reports/forecast/timing.js';
import { fixed } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { inRunFolder } from '../../shell/run.js';
import { loadPredictors, onCpu, planOf } from './input.js';
import type { SettingsOf } from './settings.js';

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
  const several = settings.draws > 1 ? ['draws'] : [];
  const unused = unusedIf(
    settings.model === 'linear',
    ['features', 'featureGrid', 'bandwidth', ...several],
    'on the linear model',
  );
  const { data, scale, lagInflation } = await loadPredictors(call);
  const problem = timingProblem(data, { ...pickSettings(timingSettings, given), units: 'decimal' });
  const { model, features, window, expanding, shrinkage, intercept, draws, cost } = problem.settings;
  const plan = {
    ...planOf(data),
    unused,
    settings: { ...problem.settings, units: settings.units, lagInflation },
  };
  // On a cluster, this process only gathers the cells.
  requireTimingMemory(problem, settings.slurm ? 0 : settings.threads);

  return inRunFolder(onCpu(call), plan, async (run) => {
    const result = await runTiming(run, problem, plan.dataHash);
    if (!result) return undefined;
    const { folder } = run;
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

import { pickSettings } from '@factorlab/core';
import { simulateWeakSignals, weakSignals } from '@factorlab/forecast';
import { simulationSettings, weakSignalSettings } from '@factorlab/forecast/settings';
import { requireWeakMemory } from '@factorlab/study/forecast';
import { writeColumns } from '@factorlab/study/runs';
import { errorSaved, lossVerdict, outcome, yours } from '../../reports/forecast/findings.js';
import { fitTable, type Summary } from '../../reports/forecast/weak-signals.js';
import { percent } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { inRunFolder } from '../../shell/run.js';
import { withProgress } from '../../shell/terminal.js';
import { loadPredictors, planOf } from './input.js';
import type { SettingsOf } from './settings.js';

export async function run(call: Call<SettingsOf<'weak'>, 'file'>): Promise<Outcome> {
  const { settings } = call;
  const { data, scale, lagInflation } = await loadPredictors(call, { anyScale: true, mayBeUndated: true });
  requireWeakMemory(data, settings);
  const { dates, actual, models, againstZero, comparisons } = await withProgress((onProgress) =>
    weakSignals(data, { ...pickSettings(weakSignalSettings, settings), onProgress }),
  );
  return inRunFolder(
    call,
    { ...planOf(data), settings: { lagInflation } },
    async ({ folder, onProgress }) => {
      const simulation = await simulateWeakSignals({
        ...pickSettings(simulationSettings, settings),
        onProgress,
      });
      const columns = models.map(({ name, forecasts }) => ({ name, values: forecasts }));
      const [, shrunk, sparse, zero] = columns;
      const written = [{ name: 'actual', values: actual }, ...columns].map(({ name, values }) => ({
        name,
        values: values.map((value) => scale * value),
      }));
      await writeColumns(folder, 'forecasts.csv', dates, written);
      await folder.writeJson('paths.json', errorSaved(dates, actual, zero.values, [shrunk, sparse]));

      const [lasso, leastSquares, ...others] = comparisons;
      const summary: Summary = {
        verdict: [
          lossVerdict(lasso, 'squared error', 'the complex model (the lasso)', 'the small one (ridge)'),
          lossVerdict(leastSquares, 'squared error', 'least squares', 'ridge'),
          lossVerdict(againstZero[1], 'squared error', 'ridge', 'the zero forecast'),
          ...others.map((test) => lossVerdict(test, 'squared error', yours(test), 'ridge')),
        ],
        reading: data.reading,
        predictors: data.predictors.map(({ name }) => name),
        ...{ from: dates[0], to: dates[dates.length - 1], againstZero, comparisons },
        models: models.map(({ name, rSquared }) => ({ name, rSquared })),
        simulation: {
          description: `${settings.simulations} samples of ${settings.simulatedRows} rows and ${settings.simulatedPredictors} predictors, with a true R² of ${percent(settings.signalShare, 1)} spread over ${percent(settings.density, 0)} of the slopes`,
          ...simulation,
        },
      };
      const { text } = outcome(summary, fitTable(summary));
      return { summary, text: `${text}\n\n${data.reading}` };
    },
  );
}

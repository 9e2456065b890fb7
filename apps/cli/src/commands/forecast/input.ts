// From files to the arrays that the studies take.
import { pickSettings } from '@factorlab/core';
import { readPredictors, readPriceSeries } from '@factorlab/data';
import { readPredictorsSettings, readPriceSeriesSettings } from '@factorlab/data/settings';
import { type PredictionData } from '@factorlab/forecast';
import { fromGoyal } from '@factorlab/study/forecast';
import { hashColumns } from '@factorlab/study/runs';
import { unusedIf } from '@factorlab/study/settings';
import type { Call } from '../../shell/command.js';
import type { RunPlan } from '../../shell/run.js';
import { note } from '../../shell/terminal.js';
import { refuseUnusedFlags } from '../../shell/unused.js';
import type { PredictorSettings } from './settings.js';

/** `reading` says in words how the file was understood, and `scale` turns a decimal return back into its units. */
export async function loadPredictors(
  call: Call<PredictorSettings, 'file'>,
  options: { anyScale?: boolean; mayBeUndated?: boolean } = {},
): Promise<{ data: PredictionData & { reading: string }; scale: number; lagInflation: boolean }> {
  const { args, settings, given } = call;
  const lagInflation = given.lagInflation ?? settings.preset !== 'paper';
  const read = await readPredictors(args.file, {
    ...pickSettings(readPredictorsSettings, settings),
    ...options,
    lagInflation,
  });
  const { dates, forecasts } = read;
  if (read.layout === 'goyal') {
    const data = { dates, ...fromGoyal(args.file, read, settings.predictors, lagInflation), forecasts };
    return { data, scale: 1, lagInflation };
  }
  refuseUnusedFlags(
    call,
    unusedIf(read.layout === 'table', ['lagInflation'], "on a file that is not Goyal's"),
  );
  const { target, predictors, targetName, lagged, units } = read;
  const reading = `The target is ${JSON.stringify(targetName)}, and each row's predictors forecast ${lagged ? 'that same row' : 'the next row'}.`;
  return {
    data: { dates, target, predictors, reading, forecasts },
    scale: units === 'percent' ? 100 : 1,
    lagInflation,
  };
}

export async function loadPrices(
  { args, settings }: Call<object, 'file'>,
  checkRows: (rows: number) => void,
) {
  const options = { ...pickSettings(readPriceSeriesSettings, settings), checkRows };
  const { column, badTicks, ...data } = await readPriceSeries(args.file, options);
  note(`Prices are ${JSON.stringify(column)}${badTicks > 0 ? `, less ${badTicks} bad ticks` : ''}.`);
  return data;
}

/** These studies never take a GPU, even if `device` is auto. */
export const onCpu = <Settings>(call: Call<Settings>) => ({
  ...call,
  settings: { ...call.settings, device: 'cpu' as const },
});

/** A run is named after the data as read. */
export function planOf(data: unknown, files: string[] = []): RunPlan {
  return { dataHash: hashColumns(data), files: ['forecasts.csv', 'paths.json', ...files] };
}

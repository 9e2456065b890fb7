import { stat } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { InputError, parseSettings, type Job, type Panel } from '@factorlab/core';
import type { z } from 'zod';
import { readBars, type Bars } from './bars.js';
import { FEATURES, type Need, type Past } from './catalogue.js';
import { isoDate } from './dates.js';
import { openSource } from './open.js';
import { featureSettings } from './settings.js';
import { place } from './source.js';
import { fitMarket } from './windows.js';
import { checkOutput, writePanel, type Written } from './write.js';

type Options = z.input<typeof featureSettings> & Job;

export interface Features extends Panel {
  /** The column of returns or prices that was read, and the names that returns and size take in a file. */
  source: { file: string; returnsFrom: string; return: 'ret' | 'ret_exc'; size?: 'me' | 'dollar_volume' };
}

/** A market of fewer stocks is mostly the stock itself. */
const FEWEST_IN_MARKET = 3;

/** A monthly panel of price and volume characteristics, from a file of monthly or daily rows. */
export async function priceFeatures(file: string, options: Options = {}): Promise<Features> {
  const settings = parseSettings(featureSettings, options);
  const bars = await readBars(await openSource(file, { ...options, ...settings }), settings);
  const { assets, days, stocks } = bars;
  const market = marketReturns(bars);
  const seriesOf = ({ first, series }: Bars['stocks'][number]) => ({
    ...series,
    size: series.marketValue ?? series.dollarVolume,
    market: bars.hasIds ? market.subarray(first) : undefined,
  });
  const available = seriesOf(stocks[0]);
  const features = FEATURES.filter(({ needs }) => needs.every((need) => available[need]));

  const counts = days.map((_, t) => stocks.filter(({ first, listed }) => listed[t - first]).length);
  const sections = counts.map((count) => ({
    members: new Int32Array(count),
    values: new Float32Array(count * features.length),
    ...(available.size && { size: new Float64Array(count) }),
  }));
  const returns = days.map(() => new Float64Array(assets.length).fill(NaN));
  const filled = new Int32Array(days.length);
  for (const [asset, stock] of stocks.entries()) {
    const series = Object.entries(seriesOf(stock)).filter(([, values]) => values) as [Need, Float64Array][];
    stock.listed.forEach((listed, age) => {
      if (!listed) return;
      const t = stock.first + age;
      const past = {} as Past;
      for (const [need, values] of series) past[need] = values.subarray(0, age + 1);
      if (past.market) past.fit = fitMarket(past.return, past.market, 60);
      const { members, values, size } = sections[t];
      const row = filled[t]++;
      members[row] = asset;
      returns[t][asset] = past.return[age];
      if (size) size[row] = past.size[age];
      features.forEach(({ compute }, j) => {
        const value = Math.fround(compute(past));
        values[row * features.length + j] = Number.isFinite(value) ? value : NaN;
      });
    });
    options.onProgress?.({ stage: 'features', done: asset + 1, total: stocks.length });
    await setImmediate();
    options.signal?.throwIfAborted();
  }
  return {
    dates: days.map(isoDate),
    assets,
    characteristics: features.map(({ name }) => name),
    sections,
    returns,
    source: {
      file,
      returnsFrom: bars.returnsFrom,
      return: bars.excess ? 'ret_exc' : 'ret',
      size: available.marketValue ? 'me' : available.size && 'dollar_volume',
    },
  };
}

/** Writes `priceFeatures(file)` to `out`, as CSV, gzipped CSV or Parquet by its extension. */
export async function writeFeatures(
  file: string,
  out: string,
  options: Options = {},
): Promise<Written & { source: Features['source'] }> {
  checkOutput(out);
  const [input, output] = await Promise.all(
    [file, out].map((path) => stat(path, { bigint: true }).catch(() => undefined)),
  );
  if (input && input.ino === output?.ino && input.dev === output.dev) {
    throw new InputError(
      `${place(out)} is the file being read, and its prices would be lost. Set \`out\` to another.`,
    );
  }
  const panel = await priceFeatures(file, options);
  const { source } = panel;
  return {
    ...(await writePanel(panel, out, { date: 'date', return: source.return, size: source.size }, options)),
    source,
  };
}

/** The equal-weighted mean return in each month. */
function marketReturns({ days, stocks }: Bars): Float64Array {
  const totals = new Float64Array(days.length);
  const counts = new Int32Array(days.length);
  for (const { first, series } of stocks) {
    series.return!.forEach((value, age) => {
      if (Number.isNaN(value)) return;
      totals[first + age] += value;
      counts[first + age]++;
    });
  }
  return totals.map((total, t) => (counts[t] >= FEWEST_IN_MARKET ? total / counts[t] : NaN));
}

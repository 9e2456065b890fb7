import { stat } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { InputError, isoDate, monthOf, parseOptions, type Job, type Panel } from '@factorlab/core';
import type { z } from 'zod';
import { place } from '../formats/source.js';
import { checkOutput, writePanel, type Written } from '../formats/write.js';
import type { Provenance } from '../panel/observations.js';
import type { Reading } from '../panel/reading.js';
import { findShape, openStacked, type Long, type Settings } from '../panel/shape.js';
import { featureSettings } from '../settings.js';
import { readBars, type Bars } from './bars.js';
import { FEATURES, type Feature, type Need, type Past } from './catalogue.js';
import { fitMarket, lagged } from './rolling.js';

type Options = z.input<typeof featureSettings> & Job;

export interface Features extends Panel {
  /** The column of returns or prices that was read, unless the file is wide, and the names that returns and size take in a file. */
  source: Omit<Provenance, 'columns'> & {
    file: string;
    returnsFrom?: string;
    return: 'ret' | 'ret_exc';
    size?: 'me' | 'dollar_volume';
  };
}

/** A market of fewer stocks is mostly the stock itself. */
const MIN_MARKET_ASSETS = 3;

const sizeName = ({ stocks: [{ series }] }: Bars) =>
  series.marketValue ? 'me' : series.dollarVolume && 'dollar_volume';

/** A monthly panel of price and volume characteristics, from a file of monthly, weekly or daily prices or returns. */
export async function priceFeatures(file: string, options: Options = {}): Promise<Features> {
  const settings = { ...options, ...parseOptions(featureSettings, options) };
  const bars = await readBars((await findShape(await openStacked(file, settings), settings)).long());
  const { columns, ...provenance } = bars.observed.provenance;
  if (settings.dropNano && !('size_grp' in provenance.dropped))
    throw new InputError('`dropNano` has no effect on a file with no column "size_grp". Leave it out.');
  return {
    ...(await buildPanel(bars, FEATURES, options)),
    source: {
      file,
      returnsFrom: columns.return ?? columns.price,
      return: bars.observed.excess ? 'ret_exc' : 'ret',
      size: sizeName(bars),
      ...provenance,
    },
  };
}

/** The panel that reading back the file of `writeFeatures` gives, in which size is the last characteristic. */
export async function deriveCharacteristics(rows: Long<Settings>, catalogue = FEATURES): Promise<Reading> {
  const bars = await readBars(rows);
  const { provenance, excess, columns } = bars.observed;
  const size = sizeName(bars);
  const sizes: Feature[] = size ? [{ name: size, needs: [], compute: (past) => lagged(past.size, 0) }] : [];
  return {
    panel: await buildPanel(bars, [...catalogue, ...sizes], rows.settings),
    periods: { months: 1, perYear: 12, keyOf: monthOf },
    excess,
    how: {
      ...provenance,
      columns: { ...provenance.columns, size: provenance.columns.size ?? size },
      shape: rows.source.stacked ? 'wide' : 'long',
      rows: columns.rows,
      ignored: rows.source.ignored ?? {},
      derived: true,
    },
  };
}

/** The panel of those features for which the bars have the inputs. */
async function buildPanel(bars: Bars, catalogue: Feature[], options: Job): Promise<Panel> {
  const { days, stocks } = bars;
  const assets = stocks.map(({ id }) => id);
  const market = marketReturns(bars);
  const hasMarket = assets.length > 1 || bars.observed.provenance.columns.id !== undefined;
  const seriesOf = ({ first, series }: Bars['stocks'][number]) => ({
    ...series,
    size: series.marketValue ?? series.dollarVolume,
    market: hasMarket ? market.subarray(first) : undefined,
  });
  const available = seriesOf(stocks[0]);
  const features = catalogue.filter(({ needs }) => needs.every((need) => available[need]));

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
      const t = stock.first + age;
      returns[t][asset] = stock.series.return![age];
      if (!listed) return;
      const past = {} as Past;
      for (const [need, values] of series) past[need] = values.subarray(0, age + 1);
      if (past.market) past.fit = fitMarket(past.return, past.market, 60);
      const { members, values, size } = sections[t];
      const row = filled[t]++;
      members[row] = asset;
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
  return totals.map((total, t) => (counts[t] >= MIN_MARKET_ASSETS ? total / counts[t] : NaN));
}

// Figures that several studies draw.
import { colourScale, type Figure, type Heading } from './figure.js';

export interface ReturnSeries {
  name: string;
  /** The date on which the first portfolio was formed. */
  start: string;
  periods: readonly { date: string; return: number }[];
}

/** Compounded returns. The first series is drawn boldest. */
export function cumulativeFigure(heading: Heading, series: readonly ReturnSeries[]): Figure {
  const data = series.flatMap(({ name, start, periods }) => {
    let wealth = 1;
    return [{ date: start, return: 0 }, ...periods].map((period) => ({
      date: period.date,
      strategy: name,
      cumulativeReturn: (wealth *= Math.max(0, 1 + period.return)) - 1,
    }));
  });
  const names = series.map(({ name }) => name);
  return {
    ...heading,
    data,
    spec: {
      mark: 'line',
      encoding: {
        x: {
          field: 'date',
          type: 'temporal',
          scale: { type: 'utc' },
          title: null,
          axis: { tickCount: 5 },
        },
        y: {
          field: 'cumulativeReturn',
          type: 'quantitative',
          title: 'Cumulative return',
          axis: { format: '%' },
        },
        color: { field: 'strategy', scale: colourScale(names.slice(0, 1), names.slice(1)) },
        strokeWidth: { condition: { test: { field: 'strategy', equal: names[0] }, value: 3 }, value: 1.4 },
      },
    },
  };
}

export interface Holdings {
  date: string;
  ids: readonly string[];
  weights: readonly number[];
}

/** The 25 assets with the largest mean position, long or short, through time. */
export function weightsFigure(heading: Heading, holdings: readonly Holdings[]): Figure {
  const byDate = holdings.map(({ ids, weights }) => new Map(ids.map((id, i) => [id, weights[i]])));
  const totals = new Map<string, number>();
  for (const [id, weight] of byDate.flatMap((held) => [...held]))
    totals.set(id, (totals.get(id) ?? 0) + Math.abs(weight));
  const top = [...totals].sort((a, b) => b[1] - a[1]).slice(0, 25);
  const data = holdings.flatMap(({ date }, t) =>
    top.map(([id]) => ({ date, id, weight: byDate[t].get(id) ?? 0 })),
  );
  const largest = data.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 0);
  const labelled = holdings
    .filter((_, t) => t % Math.ceil(holdings.length / 3) === 0)
    .map(({ date }) => date);
  return {
    ...heading,
    data,
    spec: {
      mark: 'rect',
      height: 14 * top.length,
      encoding: {
        x: {
          field: 'date',
          type: 'ordinal',
          title: 'Date formed',
          axis: { values: labelled, labelAngle: 0, labelOverlap: 'greedy' },
        },
        y: { field: 'id', type: 'nominal', sort: null, title: null, axis: { labelLimit: 90, ticks: false } },
        color: {
          field: 'weight',
          type: 'quantitative',
          scale: data.some(({ weight }) => weight < 0)
            ? { range: ['#a63603', '#f7fafd', '#08306b'], domain: [-largest, 0, largest], interpolate: 'rgb' }
            : { range: ['#f7fafd', '#6baed6', '#08306b'], domainMin: 0 },
          legend: { orient: 'right', format: '.1~%', title: 'Weight' },
        },
      },
    },
  };
}

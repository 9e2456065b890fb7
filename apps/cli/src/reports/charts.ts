// Figures that several studies draw.
import type { NamedBacktest } from '@factorlab/study';
import { COLOURS, colourScale, type Figure, type Heading } from './figure.js';

export type Point = { date: string; model: string; value: number };

interface LineAxis {
  title?: string;
  format?: string;
  /** The name of the column of lines in the figure's data. */
  series?: string;
  colours?: string[];
}

/** Each model's values, added up in the order given. A missing one adds nothing. */
export function runningSum(points: readonly Point[]): Point[] {
  const totals = new Map<string, number>();
  return points.map(({ date, model, value }) => {
    totals.set(model, (totals.get(model) ?? 0) + (value || 0));
    return { date, model, value: totals.get(model)! };
  });
}

/** Compounded returns. The first series is drawn boldest. */
export function cumulativeFigure(heading: Heading, series: readonly NamedBacktest[]): Figure {
  const data = series.flatMap(({ name, periods }) => {
    let wealth = 1;
    return [{ earned: periods[0].formed, return: 0 }, ...periods].map((period) => ({
      date: period.earned,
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

/** The 25 assets with the largest mean position, long or short, through time. */
export function weightsFigure(heading: Heading, holdings: NamedBacktest['periods']): Figure {
  const byDate = holdings.map(({ weights }) => new Map(Object.entries(weights)));
  const totals = new Map<string, number>();
  for (const [id, weight] of byDate.flatMap((held) => [...held]))
    totals.set(id, (totals.get(id) ?? 0) + Math.abs(weight));
  const top = [...totals].sort((a, b) => b[1] - a[1]).slice(0, 25);
  const data = holdings.flatMap(({ formed: date }, t) =>
    top.map(([id]) => ({ date, id, weight: byDate[t].get(id) ?? 0 })),
  );
  const largest = data.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 0);
  const labelled = holdings
    .filter((_, t) => t % Math.ceil(holdings.length / 3) === 0)
    .map(({ formed }) => formed);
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

/** A line for each `series`, against dates or against row numbers. */
export function linesFigure(heading: Heading, data: Point[], axis: LineAxis = {}): Figure {
  const { title = null, format, series = 'model', colours = COLOURS } = axis;
  const isDated = /^\d/.test(data[0].date);
  return {
    ...heading,
    data: data.map(({ date, model, value }) => ({ date, [series]: model, value })),
    spec: {
      mark: { type: 'line', strokeWidth: 1.4 },
      encoding: {
        x: isDated
          ? { field: 'date', type: 'temporal', scale: { type: 'utc' }, title: null, axis: { tickCount: 6 } }
          : { field: 'date', type: 'ordinal', title: 'Test rows', axis: { labels: false, ticks: false } },
        y: { field: 'value', type: 'quantitative', title, axis: { format }, scale: { zero: false } },
        color: { field: series, sort: null, scale: { range: colours } },
      },
    },
  };
}

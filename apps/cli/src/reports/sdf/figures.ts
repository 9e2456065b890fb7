import { readTable } from '@factorlab/data';
import type { DrawMeasure } from '@factorlab/sdf';
import { DENSE, SPARSE } from '@factorlab/sdf/settings';
import type { RunFolder } from '@factorlab/study/runs';
import type { CurveSummary } from '@factorlab/study/sdf';
import { linesFigure, runningSum, type Point } from '../charts.js';
import { COLOURS, type Figure, type Heading } from '../figure.js';

type Strategies = CurveSummary['strategies'];

/** Green for sparse and blue for dense, as in the paper. */
const PALETTE = [COLOURS[2], COLOURS[0], COLOURS[1], ...COLOURS.slice(3)];
const colours = (domain: string[]) => ({ field: 'series', scale: { domain, range: PALETTE } });

const NUMBER = ',.6~r';

function complexityAxis(strategies: Strategies) {
  const grid = [...new Set(strategies.map(({ complexity }) => complexity))];
  const powers = [0.01, 0.1, 1, 10, 100, 1000, 10_000].filter(
    (c) => c >= grid[0] && c <= grid[grid.length - 1],
  );
  return {
    field: 'complexity',
    type: 'quantitative',
    title: 'Complexity (features per period of the window)',
    scale: { type: 'log', nice: false, padding: 10 },
    axis: { values: powers.length > 2 ? powers : grid, format: NUMBER, labelOverlap: 'greedy' },
  } as const;
}

export interface Line {
  series: string;
  estimator: string;
  measure: DrawMeasure;
}

export const bothOf = (measure: DrawMeasure): Line[] =>
  [SPARSE, DENSE].map((estimator) => ({ series: estimator, estimator, measure }));

/** Measures against complexity: the mean over draws, in a band. There is no figure if none is defined. */
export function bandFigure(
  heading: Heading,
  strategies: Strategies,
  lines: Line[],
  axis: { format?: string; log?: boolean } = {},
): Figure[] {
  const data = lines.flatMap(({ series, estimator, measure }) =>
    strategies
      .filter((strategy) => strategy.estimator === estimator)
      .map(({ complexity, overDraws }) => ({
        complexity,
        series,
        mean: null,
        low: null,
        high: null,
        ...overDraws[measure],
      })),
  );
  if (data.every(({ mean }) => mean === null)) return [];
  const ends = data.flatMap(({ low, high }) => [low, high]).filter((end) => end !== null);
  const isLog = axis.log && Math.min(...ends) > 0 && Math.max(...ends) > 10 * Math.min(...ends);
  const y = {
    type: 'quantitative',
    title: null,
    scale: isLog ? ({ type: 'log', nice: false, padding: 8 } as const) : { zero: false },
    axis: { format: axis.format ?? NUMBER, tickCount: 6 },
  } as const;
  const spec: Figure['spec'] = {
    encoding: { x: complexityAxis(strategies), color: colours(lines.map(({ series }) => series)) },
    layer: [
      {
        mark: { type: 'area', fillOpacity: 0.15 },
        encoding: { y: { ...y, field: 'low' }, y2: { field: 'high' } },
      },
      { mark: { type: 'line', point: { size: 18 } }, encoding: { y: { ...y, field: 'mean' } } },
    ],
  };
  return [{ ...heading, data, spec }];
}

/** A line for each percentile and estimator. A spike, as at a complexity of 1, compresses the scale. */
export function tailFigure(heading: Heading, strategies: Strategies, measures: DrawMeasure[]): Figure {
  const data = strategies
    .filter(({ estimator }) => estimator === SPARSE || estimator === DENSE)
    .flatMap(({ complexity, estimator, overDraws }) =>
      measures.map((measure) => ({
        complexity,
        series: estimator,
        percentile: `${measure.replace(/\D/g, '')}%`,
        ...overDraws[measure],
      })),
    );
  const top = strategies[strategies.length - 1].complexity;
  const ticks = [0.5, 1, 2, 5, 10, 30, 100, 1000].flatMap((tick) => [-tick, tick]);
  const spiked = data.some(({ mean = 0 }) => Math.abs(mean) > 8);
  const compressed = {
    scale: { type: 'symlog', nice: false },
    axis: { values: [0, ...ticks].sort((a, b) => a - b), format: NUMBER },
  } as const;
  const y = { type: 'quantitative', title: null, ...(spiked && compressed) } as const;
  return {
    ...heading,
    data,
    spec: {
      height: 320,
      encoding: { x: complexityAxis(strategies), detail: { field: 'percentile' } },
      layer: [
        {
          mark: { type: 'area', fillOpacity: 0.1 },
          encoding: { y: { ...y, field: 'low' }, y2: { field: 'high' }, color: colours([SPARSE, DENSE]) },
        },
        {
          mark: { type: 'line', point: { size: 10 }, strokeWidth: 1.4 },
          encoding: { y: { ...y, field: 'mean' }, color: colours([SPARSE, DENSE]) },
        },
        {
          transform: [
            {
              filter: {
                and: [
                  { field: 'complexity', equal: top },
                  { field: 'series', equal: DENSE },
                ],
              },
            },
          ],
          mark: { type: 'text', align: 'left', dx: 8, fontSize: 12 },
          encoding: { y: { ...y, field: 'mean' }, text: { field: 'percentile' } },
        },
      ],
    },
  };
}

/** The bootstrap interval of the difference in Sharpe ratio. */
export function differenceFigure(heading: Heading, { strategies, comparisons }: CurveSummary): Figure {
  const y = { type: 'quantitative', title: null } as const;
  return {
    ...heading,
    data: comparisons.map(({ complexity, sharpe: { difference, interval } }) => ({
      complexity,
      difference,
      low: interval?.[0],
      high: interval?.[1],
    })),
    spec: {
      layer: [
        { mark: { type: 'rule', color: '#8793a1' }, encoding: { y: { datum: 0 } } },
        {
          mark: { type: 'rule', color: PALETTE[0], strokeWidth: 2 },
          encoding: { x: complexityAxis(strategies), y: { ...y, field: 'low' }, y2: { field: 'high' } },
        },
        {
          mark: { type: 'circle', color: PALETTE[0], size: 45, opacity: 1 },
          encoding: { x: complexityAxis(strategies), y: { ...y, field: 'difference' } },
        },
      ],
    },
  };
}

/** The rows of one of the run's files, for the named strategies. */
export async function readSeries(
  folder: RunFolder,
  file: string,
  column: string,
  names: string[],
): Promise<Point[]> {
  const table = await readTable(folder.file(file));
  const [dates, series, values] = [table.text('date'), table.text('strategy'), table.numbers(column)];
  return dates
    .map((date, i) => ({ date, model: series[i], value: values[i] }))
    .filter((row) => names.includes(row.model));
}

export const timeFigure = (heading: Heading, rows: Point[]) =>
  linesFigure(heading, rows, { series: 'series', colours: PALETTE });

/** Realised returns, date by date and added up. They are not compounded, since they can be below -100%. */
export async function returnFigures(folder: RunFolder, names: string[], title: string): Promise<Figure[]> {
  const rows = await readSeries(folder, 'returns.csv', 'return', names);
  return [
    timeFigure({ id: 'returns', title }, rows),
    timeFigure({ id: 'running-sum', title: 'Running sum of returns' }, runningSum(rows)),
  ];
}
